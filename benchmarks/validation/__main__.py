"""Rerun the checks in docs/validation.md. The exit status is 1 if a check with a pass mark fails."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.validation import clusters, coverage, groups, trends
from tests.validation import agreement, calibration

CHECKS = {
    "agreement": agreement.rows,
    "calibration": calibration.rows,
    "incidence": coverage.incidence_rows,
    "hidden": coverage.hidden_rows,
    "groups": groups.simulated_rows,
    "demo": groups.demo_rows,
    "outliers": coverage.outlier_rows,
    "verdicts": coverage.verdict_rows,
    "survival": coverage.survival_rows,
    "background": coverage.background_rows,
    "trends": trends.trend_rows,
    "jump": trends.jump_rows,
    "proportions": trends.proportion_rows,
    "cluster_size": clusters.size_rows,
    "cluster_power": clusters.power_rows,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
    parser.add_argument("--cases", type=Path, metavar="FOLDER", help="more cases, one in each subfolder")
    parser.add_argument(
        "--peer-python", type=Path, metavar="PYTHON", help="an interpreter with pymc and nutpie"
    )
    parser.add_argument("--quick", action="store_true", help="few data sets, so the figures are rough")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    options = parser.parse_args()

    checks = CHECKS | {"agreement": partial(agreement.rows, folder=options.cases, python=options.peer_python)}
    failed = False
    for name in options.only:
        started = time.process_time()
        table = pd.DataFrame(checks[name](options.quick))
        print(f"{name} ({time.process_time() - started:.0f} CPU s)")
        print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), end="\n\n", flush=True)
        failed |= "passed" in table and not table["passed"].all()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
