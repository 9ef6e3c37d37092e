"""Whether files that were read without a fault make sense as a whole. docs/plausibility.md states each rule.

A rule stops a run only where the map would be wrong, and only on evidence far beyond chance.
"""
