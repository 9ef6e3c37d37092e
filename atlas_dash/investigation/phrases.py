"""Figures in the words of the page. One that hidden counts leave open is given as a range."""

import math

from atlas_dash.report.numbers import cases, fixed, significant
from model.clusters.scan import REPLICATES
from model.inquiry.excess import Excess


def _between(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def observed(excess: Excess) -> str:
    if math.isinf(excess.most):
        return f"{cases(excess.least)} or more"
    return _between(cases(excess.least), cases(excess.most))


def expected(excess: Excess) -> str:
    return significant(excess.expected) if excess.expected < 1 else fixed(excess.expected, 1)


def ratios(ends: tuple[float, float]) -> str:
    low, high = ends
    return f"{fixed(low, 2)} or more" if math.isinf(high) else _between(fixed(low, 2), fixed(high, 2))


def _odds(p: float) -> str:
    if p >= 0.995:
        return "nearly every time"
    if p <= 1 / (REPLICATES + 1):
        return f"1 time in {REPLICATES + 1:,} or less"
    times, of = (round(100 * p), 100) if p >= 0.095 else (round(1000 * p), 1000)
    return f"{times} time{'s' * (times != 1)} in {of:,}"


def how_often(chances: tuple[float, float]) -> str:
    """For the chances at the least count and at the most."""
    often, seldom = map(_odds, chances)
    return often if often == seldom else f"{often} at the lowest possible count, and {seldom} at the highest"
