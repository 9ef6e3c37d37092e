"""The dashboard as files. `atlas publish` writes them all, and `atlas serve` makes them on demand."""
