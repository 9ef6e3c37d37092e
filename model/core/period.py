"""A run of calendar years."""

import re
from typing import NamedTuple


class Period(NamedTuple):
    first: int
    last: int

    def __str__(self) -> str:
        return "-".join(map(str, dict.fromkeys(self))) if self.first else ""

    @classmethod
    def parse(cls, text: str) -> "Period | None":
        """`2012`, `2012-2016`, `2012-16` or `2012 to 2016`."""
        if found := re.fullmatch(r"(\d{4})(?:\.0|-\d\d-\d\d|\s*(?:[-–—_]|to)\s*(\d\d|\d{4}))?", text):
            first = last = int(found[1])
            if found[2]:
                last = int(found[2]) if len(found[2]) == 4 else first + (int(found[2]) - first) % 100
            if 1750 <= first <= last <= min(first + 60, 2200):
                return cls(first, last)
        return None

    @property
    def years(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2

    def overlaps(self, other: "Period") -> bool:
        return self.first <= other.last and other.first <= self.last

    def holds(self, other: "Period") -> bool:
        return self.first <= other.first and other.last <= self.last


ALL_YEARS = Period(0, 0)  # a total, or data that names no years
