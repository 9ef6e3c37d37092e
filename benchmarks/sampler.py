"""CPU seconds to a bulk ESS of 1,000 on the variance, rho and every area, against nutpie in the same run.

    python -m benchmarks.sampler [--cases FOLDER] [--peer-python PYTHON] [--only NAME ...]

Set-up and warm-up are counted on both sides, and compilation on neither. The peer is benchmarks/peers.py.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from model.sampler import field
from tests.validation import simulate
from tests.validation.agreement import REFERENCE_MODEL
from tests.validation.cases import PEER, Case, Row, read_cases

PEER_DRAWS = 2000
ROUGH_ESS = 100  # a peer's run with a smaller ESS gives only a rough figure


def generated() -> list[Case]:
    rng, areas = np.random.default_rng(1), simulate.NATIONAL
    cases = [simulate.incidence(name, areas, expected, rng) for name, expected in simulate.EXPECTED.items()]
    cases += [simulate.survival(cancer, areas, rng) for cancer in (simulate.LUNG, simulate.PROSTATE)]
    return [*cases, simulate.proportion(0.5, areas, 300, rng)]


def seconds_to_ess_1000(case: Case, seed: int) -> tuple[float, float]:
    """For the sampler alone, and for the whole call with its diagnostics. Warm-up is not scaled."""
    field._kept_field.cache_clear()
    start = time.process_time()
    fit = case.fit(seed=seed, **REFERENCE_MODEL)
    whole = time.process_time() - start
    bulk, run = fit["diagnostics"].to_dataset().sel(diagnostic="ess_bulk"), fit["posterior"].attrs
    ess = min(bulk["by_area"].min(), bulk["by_parameter"].sel(parameter=["variance", "rho"]).min())
    warm_up, share = run["warmup_seconds"], 1000 / float(ess)
    return warm_up + run["sampling_seconds"] * share, warm_up + (whole - warm_up) * share


def rows(
    folder: Path | None = None,
    peer_python: Path | None = None,
    only: Sequence[str] = (),
    other_peer: Path | None = None,
) -> Iterator[Row]:
    """One for each case: `case`, `areas`, and `seconds` and `call_seconds`, the medians of three seeds.

    With a peer there are also `peer_seconds`, `peer_ess`, `ratio` and `rough`. `other_peer` is a second
    script with the command line of benchmarks/peers.py; it is run on counts, and its keys start `other_`.
    """
    for case in read_cases(folder) if folder else generated():
        if only and case.name not in only:
            continue
        seconds, call = np.median([seconds_to_ess_1000(case, seed) for seed in (1, 2, 3)], axis=0)
        row = {"case": case.name, "areas": len(np.unique(case.neighbours))}
        row |= {"seconds": seconds, "call_seconds": call}
        for prefix, script in (("", PEER), ("other_", None if case.is_survival else other_peer)):
            if peer_python and script:
                run = case.time_peer(peer_python, PEER_DRAWS, script)
                peer, ess = run["cpu_to_ess1000"], run["lowest_ess"]
                figures = {
                    "peer_seconds": peer,
                    "peer_ess": ess,
                    "ratio": peer / seconds,
                    "rough": ess < ROUGH_ESS,
                }
                row |= {prefix + name: value for name, value in figures.items()}
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=Path, metavar="FOLDER", help="in place of the generated maps")
    parser.add_argument(
        "--peer-python", type=Path, metavar="PYTHON", help="an interpreter with pymc and nutpie"
    )
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME")
    parser.add_argument("--other-peer", type=Path, metavar="SCRIPT", help="a second peer to time")
    options = parser.parse_args()
    table = pd.DataFrame(rows(options.cases, options.peer_python, options.only, options.other_peer))
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""))


if __name__ == "__main__":
    main()
