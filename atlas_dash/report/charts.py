"""The charts of one series."""

import numpy as np
from markupsafe import Markup
from scipy.special import betainc

from atlas_dash.report.svg import Axis, Chart
from model.checks.goodness import BANDS, Goodness
from model.checks.verdicts import variance_shares
from model.config.fitting import VariancePrior
from model.core.series import Floats

TRACE_DRAWS, TRACE_CHAINS = 200, 4  # at most; more would only add ink and bytes
BINS = 50


def trace(draws: Floats, name: str, *, log: bool = False) -> Markup:
    """For draws of shape (chain, draw)."""
    shown = np.arange(0, draws.shape[1], -(-draws.shape[1] // TRACE_DRAWS))
    values = np.clip(draws[:TRACE_CHAINS, shown].astype(float), 1e-30, 1e30)
    chart = Chart(Axis(0, draws.shape[1], "Draw"), Axis(values.min(), values.max() * 1.0001, log=log), 270)
    for chain, row in enumerate(values):
        chart.line(shown, row, f"trace chain{chain}")
    return chart.svg(f"Trace of {name}")


def variance_against_prior(draws: Floats, prior: VariancePrior) -> Markup:
    low, high = np.quantile(draws, [0.001, 0.999])
    edges = np.geomspace(low / 8, high * 8, 2 * BINS + 1)
    axis = Axis(edges[0], edges[-1], "Variance (log scale)", log=True)
    return _against_prior(axis, edges, draws, variance_shares(prior, edges))


def rho_against_prior(draws: Floats, shapes: tuple[float, float]) -> Markup:
    edges = np.linspace(0, 1, BINS + 1)
    return _against_prior(Axis(0, 1, "Rho"), edges, draws, np.diff(betainc(*shapes, edges)))


def _against_prior(axis: Axis, edges: Floats, draws: Floats, prior: Floats) -> Markup:
    posterior = np.histogram(draws, edges)[0] / len(draws)
    chart = Chart(axis, Axis(0, 1.05 * max(posterior.max(), prior.max()), "Density", labels={}))
    chart.histogram(edges, posterior, "posterior")
    chart.line((edges[1:] + edges[:-1]) / 2, prior, "prior")
    return chart.svg(f"{axis.title}: posterior and prior")


def raw_against_smoothed(raw: Floats, smoothed: Floats, sides: np.ndarray) -> Markup | None:
    """None if every count is hidden. A few wild raw ratios lie on the edge, to leave room for the rest."""
    known = np.isfinite(raw)
    if not known.any():
        return None
    raw, smoothed, sides = raw[known], smoothed[known], sides[known]
    bottom, top = min(smoothed.min(), 0.9), max(smoothed.max(), 1.1)
    bottom, top = bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom)
    left = min(np.quantile(raw, 0.005, method="lower"), bottom)
    right = max(np.quantile(raw, 0.995, method="higher"), top)
    chart = Chart(Axis(left, right, "Raw ratio"), Axis(bottom, top, "Smoothed ratio"))
    size = "dot" if len(raw) < 300 else "speck"
    for side, style in ((0, "uncertain"), (-1, "below"), (1, "above")):
        chart.dots(raw[sides == side], smoothed[sides == side], f"{size} {style}")
    chart.line([bottom, top], [bottom, top], "prior")
    return chart.svg("Smoothed against raw ratios")


def distances(goodness: Goodness) -> Markup:
    heights, edges = np.histogram(goodness.further, BINS // 2)
    axis = Axis(min(edges[0], 0.98), max(edges[-1], 1.02), "Distance from the fit: drawn / real")
    chart = Chart(axis, Axis(0, 1.05 * heights.max(), "Drawn maps"))
    chart.histogram(edges, heights, "posterior")
    chart.line([1, 1], [0, chart.y.high], "range")
    return chart.svg("How far the replicates lie from the fit, against the data")


def bands(goodness: Goodness) -> Markup:
    names = ["0", *(f"≤{high:g}" for high in BANDS[1:-1]), f">{BANDS[-2]:g}"]
    top = 1.05 * max(goodness.band_areas.max(), goodness.band_replicates.max(), 4)
    chart = Chart(
        Axis(-0.5, len(names) - 0.5, "Observed / expected", labels=dict(enumerate(names))),
        Axis(0, top, "Areas"),
    )
    for band, areas in enumerate(goodness.band_areas):
        chart.histogram(band + np.array([-0.38, 0.38]), np.array([areas]), "posterior")
        low, high = goodness.band_replicates[:, band]
        chart.line(band + np.array([-0.12, 0.12, 0, 0, -0.12, 0.12]), np.repeat([low, high], 3), "range")
    return chart.svg("Areas by observed over expected, in the data and in replicates")
