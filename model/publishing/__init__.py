"""Review the exact fits, fit the bands, and put the public bundle in place."""
