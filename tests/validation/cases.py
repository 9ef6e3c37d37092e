"""A case is one data set with its neighbours, which can be fitted here or handed to a peer.

As a folder it has `edges.csv` (area_a, area_b) and one of `counts.csv` (area_id, observed, expected and any
covariates) and `follow_up.csv` (the table of `model.fit_survival`). A known posterior is `reference.csv`
(area_id, mean_log, sd_log) with `reference_hyper.csv` (parameter, mean, sd).
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import xarray as xr

import model

PEER = Path(__file__).parents[2] / "benchmarks" / "peers.py"
Row = dict[str, Any]


class Reference(NamedTuple):
    areas: pd.DataFrame
    parameters: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> Self:
        areas = pd.read_csv(folder / "reference.csv", dtype={"area_id": str}, index_col="area_id")
        return cls(areas, pd.read_csv(folder / "reference_hyper.csv", index_col="parameter"))


@dataclass(frozen=True)
class Case:
    name: str
    table: pd.DataFrame
    neighbours: pd.DataFrame
    truth: pd.Series | None = None  # the ratios by area id, where they were simulated
    reference: Reference | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        name = "counts.csv" if (folder / "counts.csv").exists() else "follow_up.csv"
        table = pd.read_csv(folder / name, dtype={"area_id": str})
        reference = Reference.read(folder) if (folder / "reference.csv").exists() else None
        return cls(folder.name, table, pd.read_csv(folder / "edges.csv", dtype=str), reference=reference)

    @property
    def is_survival(self) -> bool:
        return "deaths" in self.table

    def write(self, folder: Path) -> None:
        self.table.to_csv(folder / ("follow_up.csv" if self.is_survival else "counts.csv"), index=False)
        self.neighbours.to_csv(folder / "edges.csv", index=False)

    def fit(self, **settings: Any) -> xr.DataTree:
        if self.is_survival:
            return model.fit_survival(self.table, self.neighbours, **settings)
        table = self.table.set_index("area_id")
        if "trials" in table:
            return model.fit_proportion(table["events"], table["trials"], self.neighbours, **settings)
        observed, expected = table.pop("observed"), table.pop("expected")
        at_most = table.pop("at_most") if "at_most" in table else None
        return model.fit_incidence(
            observed, expected, self.neighbours, at_most=at_most, covariates=table, **settings
        )

    def time_peer(self, python: Path, draws: int, script: Path = PEER) -> Row:
        with tempfile.TemporaryDirectory() as folder:
            return self._run_peer(python, script, Path(folder), f"--draws={draws}")

    def peer_reference(self, python: Path, draws: int) -> tuple[Reference, Row]:
        """Four NUTS chains with careful steps."""
        with tempfile.TemporaryDirectory() as folder:
            options = (f"--draws={draws}", "--chains=4", "--accept=0.9", f"--out={folder}")
            run = self._run_peer(python, PEER, Path(folder), *options)
            return Reference.read(Path(folder)), run

    def _run_peer(self, python: Path, script: Path, folder: Path, *options: str) -> Row:
        self.write(folder)
        done = subprocess.run([python, script, folder, *options], stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout.splitlines()[-1])


def read_cases(folder: Path) -> list[Case]:
    """Every case that is a subfolder of `folder`."""
    cases = [Case.read(path.parent) for path in sorted(folder.glob("*/edges.csv"))]
    if not cases:
        raise SystemExit(f"No subfolder of {folder} has an edges.csv.")
    return cases
