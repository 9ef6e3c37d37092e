"""The answer to "is there a cluster here?", from exact counts. `answer.py` puts the parts together."""
