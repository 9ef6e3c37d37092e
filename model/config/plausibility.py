"""Settings for the checks that the files make sense."""

from typing import Literal

from model.core.section import Section

Rule = Literal[
    "status",
    "sexes",
    "ages",
    "behaviour",
    "placeholders",
    "coverage",
    "repeats",
    "nested_areas",
    "left_out",
    "suppression",
    "expected",
    "neighbours",
    "settings",
]


class Plausibility(Section):
    confirmed: tuple[Rule, ...] = ()
    """[Rules](plausibility.md) that stopped the run although the files are right. Each becomes a note."""
