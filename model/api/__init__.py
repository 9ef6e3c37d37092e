"""The Python calls that take pandas objects."""
