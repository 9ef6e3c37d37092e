"""Fits against NUTS fits of the same model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from tests.validation import simulate
from tests.validation.cases import Case, Reference, Row, read_cases

ROOT = Path(__file__).parents[2]
REFERENCES = ROOT / "tests" / "references"

# Means are in posterior standard deviations, and spreads are a ratio.
AREA_MEANS, SPREADS, PARAMETER_MEANS = 0.04, 0.02, 0.15
# The model that the references are of.
REFERENCE_MODEL: Row = {
    "sir_prior": {"inverse_gamma": (1, 0.01)},
    "ehr_prior": {"half_normal": 0.5},
    "proportion_prior": {"inverse_gamma": (1, 0.01)},
    "outliers": "smooth",
}
# Where the data are weak, a usual run's spreads have a Monte Carlo error as large as their pass mark.
LONGER = {simulate.PROSTATE.name: 12_000}


def shipped() -> list[Case]:
    data = ROOT / "data" / "germany"
    counts = pd.read_csv(data / "counts.csv", dtype={"area_id": str})
    neighbours = pd.read_csv(data / "neighbours.csv", dtype=str)
    reference = Reference.read(REFERENCES / "germany_oral")
    return [Case("germany_oral", counts, neighbours, reference=reference), *read_cases(REFERENCES)]


def compare(fit: xr.DataTree, reference: Reference) -> Row:
    """The intercept is left out: near rho = 1 its tails are too heavy for a mean to be compared."""
    posterior = fit["posterior"].to_dataset()
    areas = reference.areas.loc[posterior["area"].to_numpy()]
    log_ratio = np.log(posterior["ratio"].to_numpy())
    errors = (log_ratio.mean(axis=(0, 1), dtype=float) - areas["mean_log"]) / areas["sd_log"]
    spread = np.median(log_ratio.std(axis=(0, 1), dtype=float) / areas["sd_log"])

    means = {name: float(posterior[name].mean()) for name in ("variance", "rho")}
    if "coefficient" in posterior:
        means |= posterior["coefficient"].mean(["chain", "draw"]).to_series().to_dict()
    known = reference.parameters.drop("intercept", errors="ignore")
    shifts = (pd.Series(means)[known.index] - known["mean"]) / known["sd"]
    row = {"area means": np.sqrt((errors**2).mean()), "sd ratio": spread, **shifts[["variance", "rho"]]}
    passed = (
        row["area means"] < AREA_MEANS and abs(spread - 1) < SPREADS and shifts.abs().max() < PARAMETER_MEANS
    )
    return row | {"worst effect": shifts.drop(["variance", "rho"]).abs().max(), "passed": bool(passed)}


def rows(quick: bool, folder: Path | None, python: Path | None) -> Iterator[Row]:
    """Cases without a stored reference are fitted by the peer, if there is one."""
    cases = {case.name: case for case in shipped() + (read_cases(folder) if folder else [])}
    if not quick:
        for cancer, areas in ((simulate.LUNG, 500), (simulate.PROSTATE, 300)):
            cases[cancer.name] = simulate.survival(cancer, areas, np.random.default_rng(1))
    for case in cases.values():
        reference, run = case.reference, {}
        if reference is None:
            if python is None:
                continue
            reference, run = case.peer_reference(python, LONGER.get(case.name, 2500))
        ess = min(reference.areas["ess_bulk"].min(), reference.parameters["ess_bulk"].min())
        about = {"case": case.name, "areas": len(reference.areas), "NUTS ESS": int(ess)}
        yield (
            about
            | {"divergences": run.get("divergences", 0)}
            | compare(case.fit(draws=LONGER.get(case.name, 1000), **REFERENCE_MODEL), reference)
        )
