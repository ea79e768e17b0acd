"""The Data page: choosing a source, saying how to read it, and seeing what was read."""
