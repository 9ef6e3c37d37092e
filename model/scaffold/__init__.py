"""`atlas init`: a config for the files in a folder."""
