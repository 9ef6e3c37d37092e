"""Users' tables, read and checked one at a time."""
