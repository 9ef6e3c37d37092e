"""What is reported, all of it from the draws: percentiles, confidence, waves and covariates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import ndimage

from model.bundle.format import PERCENTILES, SUMMARY_COLUMNS
from model.bundle.table import above_column
from model.core.cores import side_by_side
from model.core.errors import AtlasError
from model.core.series import Floats
from model.core.wave import WAVE_POINTS, encode_waves
from model.fitting.threads import one_thread

BLOCK = 128  # areas at a time, so that memory stays flat
STEPS_BLOCK = 6
WAVE_SAMPLE = 500  # evenly spaced quantiles stand for all the draws


def mapped(fit: xr.DataTree) -> str:
    """The posterior's variable that has one value for each area."""
    return "change" if "change" in fit["posterior"] else "ratio"


def summarise(fit: xr.DataTree, *, waves: bool = False, above: float | None = None) -> pd.DataFrame:
    """Percentiles, `prob_above` and `confidence` by area id; missing for an area without data.

    A trend's are by area id and period. Otherwise `waves` adds the densities, as a bundle stores them.
    `above` adds the share of the draws that exceed it.
    """
    return _by_step(fit, above) if mapped(fit) == "change" else summarise_map(fit, waves=waves, above=above)


def summarise_change(fit: xr.DataTree, *, above: float | None = None) -> pd.DataFrame:
    """What each area's ratio is multiplied by in ten years, with the columns of `summarise`."""
    if mapped(fit) != "change":
        raise AtlasError.of("This fit has no change.", "Give the result of `fit_trends`.")
    return summarise_map(fit, above=above)


def prob_rising(fit: xr.DataTree, national: float, error: float, rng: np.random.Generator) -> Floats:
    """By area, given the ten-year slope of the whole map's log rate and its standard error."""
    change = all_draws(fit, mapped(fit))
    return (change > np.exp(-rng.normal(national, error, (len(change), 1))).astype(np.float32)).mean(axis=0)


@one_thread
def _by_step(fit: xr.DataTree, above: float | None) -> pd.DataFrame:
    constants, modes = fit["constant_data"], all_draws(fit, "modes")
    basis = constants["basis"].to_numpy().astype(np.float32)

    def summarise_block(first: int) -> dict[str, np.ndarray]:
        few = modes[..., first : first + STEPS_BLOCK].copy()  # into the cache, where turning it is quick
        block = (basis @ few.T.copy()).reshape(-1, len(modes))
        block.sort()
        return summarise_sorted(np.exp(block, out=block), above)

    blocks = side_by_side(summarise_block, range(0, modes.shape[2], STEPS_BLOCK))
    index = [constants["area"].to_numpy(), constants["period"].to_numpy()]
    table = _joined(blocks, pd.MultiIndex.from_product(index, names=["area_id", "period"]))
    table.loc[constants["expected_by_period"].to_numpy().ravel() == 0] = np.nan
    return table


def _joined(blocks: list[dict[str, np.ndarray]], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(
        {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}, index
    )


def summarise_map(fit: xr.DataTree, *, waves: bool = False, above: float | None = None) -> pd.DataFrame:
    draws = all_draws(fit, mapped(fit))

    def summarise_block(first: int) -> dict[str, np.ndarray]:
        ordered = draws[:, first : first + BLOCK].T.copy()
        ordered.sort()
        return summarise_sorted(ordered, above) | (_waves(ordered) if waves else {})

    blocks = side_by_side(summarise_block, range(0, draws.shape[1], BLOCK))
    table = _joined(blocks, pd.Index(fit["posterior"]["area"].to_numpy(), name="area_id"))
    table.loc[fit["constant_data"]["expected"].to_numpy() == 0] = np.nan
    return table


def readable_step(values: pd.Series) -> float:
    """1, 2 or 5 times a power of ten, near the gap between a low area and a high one."""
    low, high = values.quantile([0.25, 0.75])
    gap = np.ptp(values) if values.nunique() == 2 or low == high else high - low
    steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(gap))
    return float(f"{steps[np.abs(np.log(steps / gap)).argmin()]:.1g}")


def summarise_covariates(fit: xr.DataTree, per: Sequence[float] | float = 1) -> pd.DataFrame:
    """The rate ratio for `per` more of each covariate, with the columns of `summarise`."""
    posterior = fit["posterior"]
    if "covariate" not in posterior.coords:
        return pd.DataFrame(columns=SUMMARY_COLUMNS)
    names = pd.Index(posterior["covariate"].to_numpy(), name="covariate")
    effects = posterior["coefficient"].to_numpy().reshape(-1, len(names)) * per
    return pd.DataFrame(summarise_sorted(np.sort(np.exp(np.clip(effects.T, -300, 300)))), names)


def all_draws(fit: xr.DataTree, name: str) -> np.ndarray:
    """A posterior variable with its chains end to end."""
    values = fit["posterior"][name].to_numpy()
    return values.reshape(-1, *values.shape[2:])


def _quantiles(ordered: NDArray[np.floating], levels: Floats) -> Floats:
    position = levels * (ordered.shape[1] - 1)
    below, share = position.astype(int), position % 1
    return ordered[:, below] * (1 - share) + ordered[:, below + 1] * share


def summarise_sorted(ordered: NDArray[np.floating], threshold: float | None = None) -> dict[str, np.ndarray]:
    """For sorted draws of shape (quantity, draw)."""
    above, draws = np.count_nonzero(ordered > 1, axis=1), ordered.shape[1]
    percentiles = _quantiles(ordered, np.array(list(PERCENTILES.values())))
    # In whole numbers until the last step, so that a confidence of exactly 0.6 is not rounded below it.
    shares = {"prob_above": above / draws, "confidence": np.abs(2 * above - draws) / draws}
    if threshold is not None:
        shares[above_column(threshold)] = np.count_nonzero(ordered > threshold, axis=1) / draws
    return dict(zip(PERCENTILES, percentiles.T, strict=True)) | shares


def _waves(ordered: NDArray[np.float32]) -> dict[str, np.ndarray]:
    """A binned Gaussian kernel density of log ratio. One bin is about Silverman's bandwidth."""
    values = np.log(np.maximum(_quantiles(ordered, (np.arange(WAVE_SAMPLE) + 0.5) / WAVE_SAMPLE), 1e-30))
    margin = 0.06 * (values[:, -1:] - values[:, :1]) + 1e-6
    low, high = values[:, :1] - margin, values[:, -1:] + margin
    position = (values - low) / (high - low) * (WAVE_POINTS - 1) + WAVE_POINTS * np.arange(len(values))[
        :, None
    ]
    below, size = position.astype(int).ravel(), len(values) * WAVE_POINTS
    share = position.ravel() - below
    binned = np.bincount(below, 1 - share, size) + np.bincount(below + 1, share, size)
    density = ndimage.gaussian_filter1d(binned.reshape(-1, WAVE_POINTS), 1.0, mode="constant")
    return {"wave_from": low[:, 0], "wave_to": high[:, 0], "wave": encode_waves(density)}
