"""What needs a person's attention in a series, and what to do. docs/checking-a-fit.md lists the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.bundle.format import Entry
from model.checks.assess import Checks
from model.checks.goodness import Goodness
from model.checks.verdicts import Alternative
from model.core.series import Floats, Mask, Positions
from model.measures import MEASURES

SMALL_P = 0.01  # an atlas makes many checks, so 0.05 would cry wolf
SENSITIVE_SHARE = 0.05  # of the areas, beyond those that another seed would change
OFF_LEVEL = 0.05
MISSING_SHARE = 0.1
FEW_CASES = 50
TOWERING = 10  # times the median area's ratio
FAR = 1.5  # times, or one over, the ratio that the rest of the map predicts
NAMED = 5  # areas in one concern


@dataclass(frozen=True)
class Concern:
    what: str
    action: str = ""

    def __str__(self) -> str:
        return f"{self.what} {self.action}".strip()


def of_the_data(entry: Entry, goodness: Goodness, ids: pd.Index, labels: Sequence[str]) -> Iterator[Concern]:
    """The serious ones, which may mean a fault in the files. `ids` and `labels` cover the whole map."""
    missing = np.setdiff1d(np.arange(len(ids)), goodness.areas)
    if len(missing) > MISSING_SHARE * len(ids):
        yield Concern(
            f"{len(missing):,} of {len(ids):,} areas have no data, and so no estimate: "
            f"{first_few([labels[area] for area in missing[:NAMED]], len(missing))}.",
            "Read the notes of `atlas check` on how the files were read.",
        )
    if goodness.count.sum() < FEW_CASES:
        what = f"With a count under {FEW_CASES} in all, a flat map is no sign that the areas are alike."
        yield Concern(what, "Pool more years with `periods` under [[cancer]].")
    if not entry.age_standardised:
        what = "The ratios are not age-standardised, so they partly show where older people live."
        yield Concern(what, "Supply the tables by age group.")
    count, national = goodness.count.sum(), goodness.national.sum()
    level = count / national - 1
    if abs(level) > max(OFF_LEVEL, 3 / np.sqrt(national)):
        yield Concern(
            f"The whole map is {abs(level):.0%} {'above' if level > 0 else 'below'} its expected count "
            f"({count:,.0f} observed, {national:,.0f} expected), so an area can differ from 1 without "
            "differing from the other areas.",
            "Check that the expected counts or reference rates are the ones you meant.",
        )
    if goodness.predictive_p < SMALL_P:
        what = "The counts scatter more than the model allows, so the intervals may be too narrow."
        yield Concern(what, "Look for cases that are listed twice, or for rounded counts.")
    elif goodness.predictive_p > 1 - SMALL_P:
        what = "The counts scatter less than chance would make them."
        yield Concern(what, "If they were shared out or smoothed, map the areas that they were counted in.")

    ratio, apart = goodness.ratio(goodness.fitted), ids[goodness.areas].isin(entry.apart)
    check = (
        "Check the population or follow-up, and the geocoding. Record what you find in an [[outlier]] block."
    )
    for areas, what, action in (
        (apart, "Set apart from the neighbours, and estimated from the area's own count", check),
        (
            (ratio > TOWERING * np.median(ratio)) & ~apart,
            f"Over {TOWERING} times the median area's ratio, which weakens the smoothing everywhere",
            "Look for cases that were coded to a hospital or a default address.",
        ),
        (is_extreme(goodness), "Smoothing hides an extreme count", check),
    ):
        if areas.any():
            yield Concern(f"{what}: {_named(entry, goodness, labels, areas)}.", action)


def of_the_verdicts(
    entry: Entry, checks: Checks, called: pd.Series, labels: Sequence[str]
) -> Iterator[Concern]:
    """`called` marks the areas with data that are called different, by id."""
    goodness, smoothed = checks.goodness, (called & ~called.index.isin(entry.apart)).to_numpy()
    if entry.evidence == "none" and smoothed.any():
        yield Concern(
            "There is no evidence that the map varies, so the areas that are called different may not differ "
            f"from the rest: {_named(entry, goodness, labels, smoothed)}.",
            "Do not act on these areas alone.",
        )
    if is_sensitive(checks):
        worst = most_changed(checks)
        yield Concern(
            f"The prior matters: under {worst.prior}, {worst.changed:,} of {len(called):,} areas change "
            f"verdict, and {worst.above + worst.below:,} are called different in place of {called.sum():,}.",
            "Pool more years, or report both maps.",
        )
    for other in checks.alternatives:
        if other.failure:
            what = f"The map could not be compared with one under {other.prior}, whose fit failed."
            yield Concern(what, "Judge it by the other priors.")
    if goodness.moran_after and goodness.moran_after.p < SMALL_P:
        what = "Neighbours' residuals are alike: the model has left some of the pattern off the map."
        fixed = " Take `rho` out of [model], so that it is estimated." * (checks.rho is None)
        yield Concern(what, f"Check the neighbour graph.{fixed}")


def far_apart(goodness: Goodness, predicted: Floats) -> Mask:
    """The areas with data that are FAR from `predicted`, which covers the whole map or is NaN."""
    factor = goodness.ratio(goodness.count) / predicted[goodness.areas]
    return (factor > FAR) | (factor < 1 / FAR)


def described(entry: Entry, goodness: Goodness, labels: Sequence[str], at: int) -> str:
    """`at` is a position in `goodness.areas`."""
    about, expected = "about " * bool(goodness.hidden[at]), goodness.national[at]
    counted = MEASURES[entry.name.measure].terms(entry.event).counted or "observed"
    return (
        f"{labels[goodness.areas[at]]}, with {about}{goodness.count[at]:,.0f} {counted} and "
        f"{expected:,.{2 if expected < 1 else 1 if expected < 100 else 0}f} expected"
    )


def _named(entry: Entry, goodness: Goodness, labels: Sequence[str], areas: Mask) -> str:
    """The furthest from their expected counts first."""
    order = np.argsort(-np.abs(np.sqrt(goodness.count) - np.sqrt(goodness.national)))
    return first_few(
        [described(entry, goodness, labels, at) for at in order[areas[order]][:NAMED]], areas.sum()
    )


def first_few(first: list[str], total: int) -> str:
    return "; ".join(first) + f"; and {total - len(first):,} more" * bool(total > len(first))


def most_changed(checks: Checks) -> Alternative:
    return max(checks.alternatives, key=lambda other: other.changed)


def is_sensitive(checks: Checks) -> bool:
    """Many areas change verdict, or most of the few findings do."""
    reliability = checks.reliability
    changed = most_changed(checks).changed - reliability.rerun_changes
    limit = min(SENSITIVE_SHARE * len(checks.goodness.areas), (reliability.above + reliability.below) / 2)
    return changed > max(limit, 3)


def extreme_p(goodness: Goodness) -> float:
    """Bonferroni's limit for the areas' predictive p-values."""
    return 0.05 / len(goodness.areas)


def is_extreme(goodness: Goodness) -> np.ndarray:
    return goodness.tail < extreme_p(goodness)


def furthest(goodness: Goodness) -> Positions:
    """Where in `goodness.areas` the extreme counts are, or failing those a few that are poorly predicted."""
    order = np.argsort(goodness.tail)[: np.clip(is_extreme(goodness).sum(), 3, 20)]
    return order[goodness.tail[order] < max(SMALL_P, extreme_p(goodness))]
