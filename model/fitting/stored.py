"""Draws as they are stored. The large ones are 16-bit whole numbers, which xarray scales back by itself."""

import numpy as np
import xarray as xr

from model.core.packing import FIRST, STEP, packed, round_ratios
from model.measures.trend import change_of

FOLLOWING = ("change", "proportion")  # these follow from the others, and are not stored


def rounded(fit: xr.DataTree) -> xr.DataTree:
    if "ratio" in fit["posterior"]:
        ratio = fit["posterior"]["ratio"].variable
        ratio.attrs |= round_ratios(ratio.to_numpy())
    return completed(fit)


def for_storing(fit: xr.DataTree) -> xr.DataTree:
    stored, posterior = fit.copy(), fit["posterior"].to_dataset().drop_vars(FOLLOWING, errors="ignore")
    for name, draws in list(posterior.data_vars.items()):
        if step := float(draws.attrs.get(STEP, 0)):
            scale = {"scale_factor": np.float32(step), "add_offset": np.float32(draws.attrs[FIRST])}
            posterior[name] = (
                draws.dims,
                packed(draws.to_numpy(), step, float(draws.attrs[FIRST])),
                draws.attrs | scale,
            )
    stored["posterior"] = posterior
    return stored


def completed(fit: xr.DataTree) -> xr.DataTree:
    posterior, by_area = fit["posterior"], ("chain", "draw", "area")
    if "modes" in posterior and "change" not in posterior:
        change = change_of(posterior["modes"].to_numpy(), fit["constant_data"]["slope"].to_numpy())
        posterior["change"] = xr.DataArray(change, dims=by_area)
    if "average" in posterior:
        proportion = posterior["ratio"].to_numpy() * posterior["average"].to_numpy()[..., None]
        posterior["proportion"] = xr.DataArray(proportion.clip(max=1), dims=by_area)
    return fit
