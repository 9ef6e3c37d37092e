"""The SIR, EHR and binomial models, written for PyMC and sampled by nutpie's NUTS.

    python -m venv peer && peer/bin/pip install pymc nutpie arviz
    peer/bin/python benchmarks/peers.py CASE [--out FOLDER]

CASE is a folder as described in tests/validation/cases.py, with a connected graph. This prints one
line of JSON with the timing, and `--out` writes the reference tables. It imports nothing from `model`,
so that it is an independent check and can run in an environment of its own.
"""

import argparse
import json
import os
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")})

import arviz
import numpy as np
import nutpie
import pandas as pd
import pymc
import pytensor.tensor as pt
import xarray as xr
from numpy.polynomial import chebyshev
from scipy import linalg, sparse
from scipy.sparse import csgraph

TYPICAL = 0.015  # a guess at an area's variance given its neighbours; it changes only the speed


@dataclass(frozen=True)
class Data:
    """Rows with mean background + exposure * exp(S[area] + design[stratum] @ beta)."""

    ids: pd.Index
    area: np.ndarray
    stratum: np.ndarray
    events: np.ndarray
    background: np.ndarray | None  # None for the SIR model
    exposure: np.ndarray
    design: pd.DataFrame
    units: np.ndarray  # what each column of the design was divided by
    level: np.ndarray  # design @ level is 1 in every stratum
    prior_mean: np.ndarray
    prior_sd: np.ndarray
    binomial: bool = False  # the exposures are trials, and the link is the logit


def read_counts(path: Path) -> Data:
    table = pd.read_csv(path, dtype={"area_id": str}).set_index("area_id")
    binomial = "trials" in table
    table = table.rename(columns={"events": "observed", "trials": "expected"})
    covariates = table.drop(columns=["observed", "expected"])
    design = (covariates - covariates.mean()) / covariates.std(ddof=0)
    design.insert(0, "intercept", 1.0)
    rows, effects = np.arange(len(table)), design.shape[1]
    observed, expected = table[["observed", "expected"]].to_numpy(float).T
    units, level = np.append(1, covariates.std(ddof=0)), np.eye(effects)[0]
    prior = np.zeros(effects), np.full(effects, 100_000**0.5)
    return Data(table.index, rows, rows, observed, None, expected, design, units, level, *prior, binomial)


def read_follow_up(path: Path, linked: np.ndarray) -> Data:
    table = pd.read_csv(path, dtype={"area_id": str})
    sums = ["deaths", "expected_deaths", "person_years"]
    terms = table.drop(columns=["area_id", *sums])
    stratum, strata = pd.MultiIndex.from_frame(terms).factorize(sort=True)
    columns = {}
    for position, name in enumerate(terms):
        values = strata.get_level_values(position)
        levels = sorted(set(values), key=lambda value: (value != "male", value))
        columns |= {f"{name} {value}": values == value for value in levels[name != "follow_up_year" :]}
    design = pd.DataFrame(columns, dtype=float)
    baseline = design.columns.str.startswith("follow_up_year")
    ids = pd.Index(np.unique(linked))
    rows = ids.get_indexer(table["area_id"]), stratum, *table[sums].to_numpy(float).T
    prior = np.where(baseline, -2.0, 0), np.where(baseline, 3.0, 2)
    return Data(ids, *rows, design, np.ones(len(baseline)), baseline.astype(float), *prior)


def spectrum(laplacian: sparse.csr_matrix) -> np.ndarray:
    """The positive eigenvalues. A map can be renumbered into a narrow band, which makes them cheap."""
    order = csgraph.reverse_cuthill_mckee(laplacian, symmetric_mode=True)
    banded = laplacian[order][:, order]
    diagonals = (banded.diagonal(k) for k in range(np.abs(np.subtract(*banded.nonzero())).max() + 1))
    return linalg.eigvals_banded([np.pad(d, (len(order) - len(d), 0)) for d in diagonals][::-1])[1:]


def condense(eigenvalues: np.ndarray, count: int = 48) -> tuple[np.ndarray, np.ndarray]:
    """A few values, with weights that give the same sum of any smooth function of log eigenvalue."""
    logs, nodes = np.log(eigenvalues), chebyshev.chebpts1(count)
    middle, reach = (logs.max() + logs.min()) / 2, np.ptp(logs) / 2 + 0.1
    moments = chebyshev.chebvander((logs - middle) / reach, count - 1).sum(axis=0)
    return np.exp(middle + reach * nodes), np.linalg.solve(chebyshev.chebvander(nodes, count - 1).T, moments)


class Peer:
    """NUTS is helped in four ways, none of which changes the posterior.

    Only the sum of the field's mean and the level of beta is sampled. Each area is non-centred as far as
    its data are weak. The scale is an area's variance given its neighbours, which hardly depends on rho.
    And the design is centred where the information is.
    """

    def __init__(self, data: Data, laplacian: sparse.csr_matrix) -> None:
        self.data, self.laplacian, n = data, laplacian, len(data.ids)
        background = 0 if data.background is None else data.background
        self.start = np.log((data.events - background).sum() / data.exposure.sum())
        excess = data.exposure * np.exp(self.start)
        information = excess**2 / (excess + background)
        if data.binomial:
            information *= 1 - np.exp(self.start)
            self.start -= np.log1p(-np.exp(self.start))
        self.power = 0.5 / (1 + TYPICAL * np.bincount(data.area, information, n))
        others = data.design.to_numpy()[:, 1:]
        self.centre = np.average(others, 0, np.bincount(data.stratum, data.events))
        self.others = others - self.centre
        self.exposure = sparse.coo_array((excess, (data.area, data.stratum)))
        self.exposure.resize(n, len(others))

    def compile(self, eigenvalues: np.ndarray) -> Any:
        data, n, contrasts = self.data, len(self.power), self.others.shape[1]
        with pymc.Model() as model:
            scale, rho = pymc.Flat("scale"), pymc.Uniform("rho")
            raw = pymc.Flat("raw", shape=n)
            contrast = pymc.Flat("contrast", shape=contrasts) if contrasts else pt.zeros(0)
            x, level = raw * pt.exp(self.power * scale), pymc.Flat("level")
            mean, degree = x.mean(), self.laplacian.diagonal().mean()
            # Nothing else depends on the mean of x, so any proper density will do. This one suits the rest.
            log_sd = self.power.mean() * scale + np.log(2 * TYPICAL * self.power.mean() / n) / 2
            spare = -log_sd - (mean * pt.exp(-log_sd)) ** 2 / 2
            variance = pymc.Deterministic("variance", TYPICAL * pt.exp(scale) * (1 - rho + rho * degree))

            one, other = sparse.triu(self.laplacian, 1).nonzero()
            roughness = pt.sqr(x[one] - x[other]).sum()
            form = rho * roughness + (1 - rho) * ((x * x).sum() - n * mean * mean)
            values, weights = condense(eigenvalues)
            field = (
                (weights * pt.log(1 - rho + rho * values)).sum()
                - (n - 1) * pt.log(variance)
                - form / variance
            )

            # beta + level * (the field's mean) is normal, with a covariance that is diagonal plus rank one.
            first = level + self.start - (self.centre * contrast).sum()
            shifted = first * data.level + pt.concatenate([[0.0], contrast])
            score, unit = (shifted - data.prior_mean) / data.prior_sd, data.level / data.prior_sd
            spread = variance / (n * (1 - rho))
            widening = 1 + spread * (unit @ unit)
            fixed = spread * (score * unit).sum() ** 2 / widening - (score * score).sum() - pt.log(widening)

            if data.background is None:
                prior = -pt.log(variance) - 0.01 / variance  # inverse-gamma(1, 0.01), on log variance
            else:
                prior = pt.log(variance) / 2 - variance / (2 * 0.5**2)  # half-normal(0.5), likewise
            likelihood, jacobian = self._likelihood(x + (level - mean), contrast), self.power.sum() * scale
            pymc.Potential("rest", likelihood + (field + fixed) / 2 + prior + spare + jacobian)
        start = {raw: np.random.default_rng(1).normal(0, 0.1, n)}
        return nutpie.compile_pymc_model(model, initial_points=start, jitter_rvs={scale, rho})

    def _likelihood(self, x: Any, contrast: Any) -> Any:
        data = self.data
        if data.binomial:
            return (data.events * x - data.exposure * pt.softplus(x + self.start)).sum()
        if data.background is None:
            eta = x + self.others @ contrast if self.others.size else x
            return (data.events * eta - self.exposure.diagonal() * pt.exp(eta)).sum()
        # The mean is a product of an area's part and a stratum's, and only rows with deaths need a log.
        by_area, by_stratum, died = pt.exp(x), pt.exp(self.others @ contrast), data.events > 0
        excess = self.exposure.data[died] * by_area[data.area[died]] * by_stratum[data.stratum[died]]
        total = by_area @ (self.exposure.toarray() @ by_stratum)
        return (data.events[died] * pt.log(data.background[died] + excess)).sum() - total

    def reported(self, draws: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Log ratios as (chain, draw, area), and the other parameters by name."""
        data = self.data
        x = draws["raw"].to_numpy() * np.exp(self.power * draws["scale"].to_numpy()[..., None])
        x += draws["level"].to_numpy()[..., None] - x.mean(axis=2, keepdims=True)
        contrast = draws["contrast"].to_numpy() if self.others.size else x[..., :0]
        parameters = {name: draws[name].to_numpy() for name in ("variance", "rho")}
        for k, name in enumerate(data.design.columns[1:]):
            if not data.level[k + 1]:
                parameters[name] = contrast[..., k] / data.units[k + 1]
        if data.binomial:
            p = 1 / (1 + np.exp(-x - self.start))
            return np.log(p / np.average(p, 2, data.exposure, keepdims=True)), parameters
        if data.background is None:
            return x + self.start + contrast @ self.others.T, parameters
        national = np.exp(contrast @ self.others.T + x.mean(axis=2, keepdims=True)).mean(axis=(0, 1))
        weights = self.exposure @ national
        return x - np.log(np.exp(x) @ weights / weights.sum())[..., None], parameters


def describe(draws: np.ndarray, names: Any, label: str) -> pd.DataFrame:
    ess = arviz.ess(xr.Dataset({"x": (("chain", "draw", "name"), draws)}))["x"].to_numpy()
    columns = {"mean": draws.mean(axis=(0, 1)), "sd": draws.std(axis=(0, 1)), "ess_bulk": ess.round()}
    return pd.DataFrame(columns, pd.Index(names, name=label))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", type=Path)
    parser.add_argument("--chains", type=int, default=1)
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--accept", type=float, default=0.8, help="the acceptance rate that NUTS aims at")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "PyTensor could not link")  # to BLAS, which numba brings itself

    pairs = pd.read_csv(options.case / "edges.csv", dtype=str).to_numpy(str)
    counts = options.case / "counts.csv"
    data = read_counts(counts) if counts.exists() else read_follow_up(options.case / "follow_up.csv", pairs)
    ends, n = data.ids.get_indexer(pairs.ravel()).reshape(-1, 2).T, len(data.ids)
    links = sparse.csr_matrix((np.ones(len(pairs)), tuple(ends)), shape=(n, n))
    laplacian = sparse.csr_matrix(csgraph.laplacian(links + links.T))

    started = time.process_time()
    peer, eigenvalues = Peer(data, laplacian), spectrum(laplacian)
    set_up = time.process_time() - started
    compiled = peer.compile(eigenvalues)
    started = time.process_time()
    run = {"chains": options.chains, "draws": options.draws, "target_accept": options.accept}
    trace = nutpie.sample(compiled, tune=500, cores=1, seed=1, progress_bar=False, **run)
    seconds = time.process_time() - started

    log_ratio, parameters = peer.reported(trace.posterior)
    areas = describe(log_ratio, data.ids, "area_id").rename(columns={"mean": "mean_log", "sd": "sd_log"})
    others = describe(np.stack(list(parameters.values()), axis=-1), list(parameters), "parameter")
    if options.out:
        areas.to_csv(options.out / "reference.csv", float_format="%.6g")
        others.to_csv(options.out / "reference_hyper.csv", float_format="%.6g")
    warm, kept = (float(stats["n_steps"].sum()) for stats in (trace.warmup_sample_stats, trace.sample_stats))
    ess = min(areas["ess_bulk"].min(), others["ess_bulk"][["variance", "rho"]].min())
    result = {
        "lowest_ess": ess,
        "cpu_to_ess1000": set_up + seconds * (warm + kept * 1000 / ess) / (warm + kept),
        "steps_a_draw": kept / (options.chains * options.draws),
        "seconds_a_step": seconds / (warm + kept),
        "divergences": int(trace.sample_stats["diverging"].sum()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
