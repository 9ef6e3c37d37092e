"""Standard populations, and the age-standardised rate of the whole map."""

import numpy as np

from model.core.language import phrase
from model.core.series import Floats, National
from model.sources.ages import band_name

# Eighteen groups, from 0-4 to 85+.
STANDARDS = {
    "world": (
        phrase("WHO World Standard Population"),
        "8860 8690 8600 8470 8220 7930 7610 7150 6590 6040 5370 4550 3720 2960 2210 1520 910 635",
    ),
    "segi": (
        phrase("Segi World Standard Population"),
        "12000 10000 9000 9000 8000 8000 6000 6000 6000 6000 5000 4000 4000 3000 2000 1000 500 500",
    ),
    "europe": (
        phrase("European Standard Population 2013"),
        "5000 5500 5500 5500 6000 6000 6500 7000 7000 7000 7000 6500 6000 5500 5000 4000 2500 2500",
    ),
    "australia": (
        phrase("Australian Standard Population 2001"),
        "1282357 1351664 1353177 1352745 1302412 1407081 1466615 1492204 1479257 1358594 1300777 1008799 "
        "822024 682513 638380 519356 330050 265235",
    ),
    "usa": (
        phrase("US Standard Population 2000"),
        "69135 72533 73032 72169 66478 64529 71044 80762 81851 72118 62716 48454 38793 34264 31773 26999 "
        "17842 15508",
    ),
}


def standard_weights(standard: str, edges: Floats) -> Floats:
    """The standard's people in each age group, taken as even within its own groups and from 85 to 100."""
    below = np.cumsum([0, *map(int, STANDARDS[standard][1].split())])
    return np.diff(np.interp(edges, [*range(0, 90, 5), 100], below))


def standardised_rate(standard: str, edges: Floats, cases: Floats, person_years: Floats) -> National:
    """The rate per 100,000 over the ages that the groups cover."""
    rates = np.divide(cases, person_years, out=np.zeros(len(cases)), where=person_years > 0)
    ages = (edges[0], edges[-1])
    rate = float(np.average(rates, weights=standard_weights(standard, edges)) * 100_000)
    return National(
        rate=rate, standard=STANDARDS[standard][0], ages=None if ages == (0, np.inf) else band_name(ages)
    )
