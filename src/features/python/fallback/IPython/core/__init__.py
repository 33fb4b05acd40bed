"""The modules that notebooks import from."""
