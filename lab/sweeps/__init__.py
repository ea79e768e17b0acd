"""Searching over an experiment's settings."""
