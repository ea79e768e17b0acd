"""The sections that pages are laid out from."""
