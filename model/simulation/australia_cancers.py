"""The simulated cancers: how common and how deadly each is, and what shapes its map.

The sizes are near Australia's. The patterns are made up, in directions that registries commonly report.
"""

from dataclasses import dataclass

FIRST_YEAR, LAST_YEAR = 2005, 2019  # survival in a period needs the five years of diagnoses before it
DECADE = ("2010-2019",)
LATEST = ("2015-2019",)
HALVES = ("2010-2014", "2015-2019")
EVERYONE = ("persons", "male", "female")


@dataclass(frozen=True)
class Pattern:
    """Changes in log ratio for one standard deviation of each trait, and the sd of a Leroux field on top."""

    field: float
    disadvantage: float = 0
    remoteness: float = 0
    sun: float = 0


@dataclass(frozen=True)
class SimulatedCancer:
    name: str
    icd10: str  # the group in the config
    codes: tuple[str, ...]  # what the case list holds
    sexes: tuple[str, ...]
    periods: tuple[str, ...]
    # The name of its national counts by age and sex; or else male and female cases a year, with the
    # mean and sd of the age at diagnosis.
    ages: str | tuple[int, int, int, int]
    excess_hazard: tuple[float, ...]  # in each year since diagnosis, at age 65
    incidence: Pattern
    mortality: Pattern


# fmt: off
CANCERS = (
    SimulatedCancer(
        "Melanoma", "C43", ("C43.3", "C43.5", "C43.6", "C43.7"), EVERYONE, HALVES, "Melanoma of the skin",
        (0.024, 0.024, 0.02, 0.016, 0.012), Pattern(0.25, -0.05, 0.04, 0.31), Pattern(0.12, 0.08, 0.04),
    ),
    SimulatedCancer(
        "Lung", "C33-C34", ("C34.1", "C34.3", "C34.9"), EVERYONE, HALVES, "Lung cancer",
        (0.78, 0.42, 0.26, 0.17, 0.13), Pattern(0.12, 0.16, 0.04), Pattern(0.07, 0.06, 0.04),
    ),
    SimulatedCancer(
        "Bowel", "C18-C20", ("C18.0", "C18.2", "C18.7", "C19", "C20"), EVERYONE, LATEST, "Bowel cancer",
        (0.13, 0.08, 0.06, 0.045, 0.03), Pattern(0.08, 0.04, 0.03, -0.02), Pattern(0.1, 0.07, 0.05),
    ),
    SimulatedCancer(
        "Breast", "C50", ("C50.2", "C50.4", "C50.9"), ("female",), HALVES, "Breast cancer",
        (0.022, 0.024, 0.024, 0.021, 0.018), Pattern(0.06, -0.06, -0.03), Pattern(0.12, 0.1, 0.05),
    ),
    SimulatedCancer(
        "Prostate", "C61", ("C61",), ("male",), HALVES, "Prostate cancer",
        (0.013, 0.012, 0.011, 0.01, 0.009), Pattern(0.14, -0.08, -0.02), Pattern(0.15, 0.1, 0.1),
    ),
    SimulatedCancer(
        "Head and neck", "C00-C14", ("C00.1", "C02.1", "C09.9"), ("persons",), DECADE, (2700, 950, 63, 13),
        (0.14, 0.1, 0.06, 0.04, 0.035), Pattern(0.14, 0.11, 0.15), Pattern(0.1, 0.1, 0.06),
    ),
    SimulatedCancer(
        "Pancreatic", "C25", ("C25.0", "C25.9"), ("persons",), DECADE, (1550, 1400, 72, 12),
        (1.15, 0.7, 0.4, 0.22, 0.14), Pattern(0.04, 0.03), Pattern(0.06, 0.06, 0.04),
    ),
    SimulatedCancer(
        "Thyroid", "C73", ("C73",), ("persons",), DECADE, (700, 1900, 52, 15),
        (0.016, 0.005, 0.004, 0.004, 0.004), Pattern(0.35, -0.03, -0.1), Pattern(0.1, 0.05),
    ),
    SimulatedCancer(
        "Liver", "C22", ("C22.0", "C22.1"), ("persons",), DECADE, (1400, 530, 67, 12),
        (0.8, 0.36, 0.26, 0.18, 0.15), Pattern(0.25, 0.17, -0.06), Pattern(0.08, 0.05, 0.07),
    ),
    SimulatedCancer(
        "Brain", "C71", ("C71.1", "C71.2", "C71.9"), ("persons",), DECADE, (1000, 700, 60, 17),
        (0.75, 0.62, 0.3, 0.16, 0.1), Pattern(0.08, -0.03), Pattern(0.05, 0.03),
    ),
    SimulatedCancer(
        "Ovarian", "C56", ("C56",), ("female",), DECADE, (0, 1350, 64, 14),
        (0.24, 0.18, 0.16, 0.13, 0.11), Pattern(0.04, -0.01), Pattern(0.08, 0.04, 0.04),
    ),
    SimulatedCancer(
        "Cervical", "C53", ("C53.0", "C53.9"), ("female",), DECADE, (0, 850, 47, 16),
        (0.17, 0.13, 0.08, 0.05, 0.04), Pattern(0.14, 0.12, 0.07), Pattern(0.1, 0.1, 0.05),
    ),
)
# fmt: on

# For those that change: what the national rate is multiplied by in ten years, and the pattern of change.
# Lung cancer falls, but least where people are poorest. Melanoma rises, except where the sun is strongest.
TRENDS = {
    "Lung": (0.85, Pattern(0.05, disadvantage=0.1)),
    "Melanoma": (1.15, Pattern(0.06, sun=-0.13)),
    "Thyroid": (1.7, Pattern(0.12, disadvantage=-0.1, remoteness=-0.05)),
}
