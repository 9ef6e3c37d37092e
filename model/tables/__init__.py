"""From a file's bytes to columns. It knows nothing of cancer."""
