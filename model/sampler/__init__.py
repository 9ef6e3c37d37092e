"""Exact MCMC for a Leroux field plus fixed effects, under any likelihood that is a sum over rows.

Read in this order: `problem` (what is sampled), `target` and `part` (the whitened posterior), `chains`
(the two moves), `warmup` and `run` (the entry point). The rest is linear algebra, and their pieces.
"""

# Part of every cache key. Raise it whenever the same input and seed would give other draws.
VERSION = 4
