"""Age groups as intervals of completed years [lower, upper), and the bands that tables have in common."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from model.core.errors import AtlasError
from model.core.series import Floats
from model.core.text import spelling_key
from model.tables.dates import MONTHS
from model.tables.rows import Rows

Band = tuple[float, float]

ALL_AGES: Band = (0, np.inf)
UNKNOWN_AGE: Band = (-1, -1)

_TOTAL = re.compile(r"(total|all)(ages?|agegroups|males|females|persons|population)?")
_FILLER = re.compile(r"\b(aged?|ages|years?|yrs?|old|y)\b|^(age|y)(?=\d)|(?<=\d)(years?|yrs?|y)\b")


@cache
def _as_dates() -> dict[str, str]:
    """Spreadsheets turn 1-4, 5-9 and 10-14 into dates, with the day or the month first."""
    bands = {"2014-10-01": "10-14"}
    for band in ((1, 4), (5, 9), (10, 14)):
        for day, month in (band, band[::-1]):
            if month <= 12:
                name = MONTHS[month - 1]
                forms = (f"{day}-{name}", f"{day:02}-{name}", f"{name}-{day:02}", f"{month:02}-{day:02}")
                bands |= dict.fromkeys(forms, "{}-{}".format(*band))
    return bands


def band_of(text: str) -> Band | None:
    """`5 - 9`, `10 to 14`, `Y15-19`, `85 and over`, `under 1`, `Total`; a lone number is one year."""
    if _TOTAL.fullmatch(spelling_key(text)):
        return ALL_AGES
    if spelling_key(text) in ("unknown", "unk", "notstated", "ns", "notknown", "missing"):
        return UNKNOWN_AGE
    text = _FILLER.sub("", text.lower().removesuffix(".0").replace("_", " "))
    text = re.sub(r"\s*([-‐–—−]|to)\s*|(?<=\d)\s+(?=\d)", "-", text.strip(" .")).replace(" ", "")
    text = _as_dates().get(re.sub(r"^\d{4}-(?!10-01)", "", text), text)
    if found := re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", text):
        lower, upper = int(found[1]), int(found[2] or found[1]) + 1
        return (lower, upper if upper < 120 else np.inf) if lower < min(upper, 130) else None
    if found := re.fullmatch(
        r"(\d{1,3})(?:\+|plus|(?:and|or|&)(?:over|older|above|more|up))|(?:>=|≥|ge)(\d+)", text
    ):
        return int(found[1] or found[2]), np.inf
    if found := re.fullmatch(r"(?:<|under|lt|lessthan)(\d{1,3})", text):
        return 0, int(found[1])
    return None


def band_name(band: Band) -> str:
    lower, upper = band
    return f"{lower:g}+" if upper == np.inf else f"{lower:g}" + f"-{upper - 1:g}" * bool(upper > lower + 1)


def age_bands(rows: Rows, column: str = "age_group", *, of_cases: bool = False) -> tuple[Floats, Floats]:
    """Each row's interval. A total is ALL_AGES; an age that is not known, or was refused, is UNKNOWN_AGE."""
    labels, codes = rows.distinct(column)
    texts = [text.removesuffix(".0") for text in labels]
    if rows.section.confidential:  # a person's age may be unknown
        texts = ["unknown" if text in ("", "999") else text for text in texts]
    own = {code.lstrip("0"): band for code, band in rows.section.codes("age_codes", texts).items()}
    bands = [band_of(own.get(text.lstrip("0"), text) if text else text) for text in texts]
    remedy = "Write them like `15-19` and `85+`, or give their bands in `age_codes`."
    unread = np.array([band is None for band in bands], bool)
    rows.refuse(unread[codes], "These are not age groups.", remedy, quote=column)

    # Lone numbers are years of age only where they run on as no coding of groups would.
    lone = np.array([text.isdecimal() and text.lstrip("0") not in own for text in texts], bool)
    ages = sorted({int(text) for text, single in zip(texts, lone, strict=True) if single})
    spans = [band for band in bands if band and band not in (ALL_AGES, UNKNOWN_AGE) and band[1] > band[0] + 1]
    years = len(ages) > 25 or (
        bool(ages) and ages[-1] > 25 and ages[-1] < 99 and any(age % 5 for age in ages[2:])
    )
    if not (spans or own) and len(ages) > 10 and ages[0] == 0 and _in_fives(ages):
        ends = dict(pairwise([*ages, np.inf]))
        bands = [(int(text), ends[int(text)]) if lone[at] else bands[at] for at, text in enumerate(texts)]
        rows.note(f"each `{column}` is read as the age at which its group starts, up to {ages[-1]}+.")
        years = False
    elif ages and not years and not (spans and not own):
        example = [f'{code} = "{5 * code - 5}-{5 * code - 1}"' for code in range(1, 18)] + ['18 = "85+"']
        remedy = f"Give each code's band. A common scheme is `age_codes = {{ {', '.join(example)} }}`."
        rows.refuse(lone[codes], "These age groups are codes, and their bands are not known.", remedy)
        bands = [None] * len(bands)
    lower, upper = np.array([band or UNKNOWN_AGE for band in bands], float).reshape(-1, 2).T
    if years and ages[-1] >= 85 and not spans and not of_cases:  # whose oldest is only the oldest seen
        upper[lower == ages[-1]] = np.inf
        rows.note(f"the oldest age, {ages[-1]}, is taken to include everyone older.")
    return lower[codes], upper[codes]


def _in_fives(ages: list[int]) -> bool:
    """0, 5, 10 and so on without a gap, perhaps with infants apart."""
    return [age for age in ages if age != 1] == list(range(0, ages[-1] + 1, 5))


def straddling(bands: Iterable[Band]) -> tuple[Band, Band] | None:
    """Two bands that overlap although neither lies within the other."""
    pairs = combinations(sorted(set(bands)), 2)
    return next(((a, b) for a, b in pairs if a[0] < b[0] < a[1] < b[1]), None)


def common_edges(
    tables: list[set[Band]], wanted: tuple[str, ...] | None, youngest: float = 15, oldest: float = np.inf
) -> Floats:
    """The edges of the groups to standardise by, over the ages of the first table, the population.

    No edge falls inside a table's band, so the default groups are merged as far as the tables need,
    and start lower where a band spans the youngest age. Groups from `oldest` up are dropped.
    """
    bands = set().union(*tables)
    start, end = min(tables[0])[0], max(upper for _, upper in tables[0])
    place = "standardisation.age_groups"

    def cut(edge: float) -> list[Band]:
        return sorted(band for band in bands if band[0] < edge < band[1])

    if wanted in (None, ("all",)):
        shared = {edge for band in bands for edge in band if start <= edge <= end and not cut(edge)}
        if (pair := straddling(bands)) or len(shared) < 2:
            first, second = map(band_name, pair or (min(bands), max(bands)))
            what = f"The tables' age groups {first} and {second} {'straddle' if pair else 'miss'} each other."
            raise AtlasError.of(what, "Regroup one table, or give wider groups that fit both.", place=place)
        end = min((edge for edge in shared if oldest <= edge < 85), default=max(shared))
        start = max((edge for edge in shared if edge <= youngest < end), default=min(shared))
        single_years = {edge for edge in shared if edge % 5 and shared & {edge - 1, edge + 1}}
        inner = [edge for edge in shared - single_years if start < edge < end]
        inner = [edge for edge in inner if edge <= 85 or 85 not in shared]
        return np.unique([start, *inner, end]).astype(float)

    groups = sorted(band_of(text) or UNKNOWN_AGE for text in wanted or ())
    edges = [groups[0][0], *(upper for _, upper in groups)]
    if UNKNOWN_AGE in groups or edges[:-1] != [lower for lower, _ in groups]:
        remedy = 'Write bands with no gap or overlap, such as ["0-39", "40-64", "65+"].'
        raise AtlasError.of("These are not a run of age groups.", remedy, place=place)
    for edge in edges:
        if inside := cut(edge):
            what = f"A table's age group {band_name(inside[0])} straddles the edge at {edge:g}."
            raise AtlasError.of(what, "Choose groups that are unions of the tables' own.", place=place)
    return np.array(edges, float)
