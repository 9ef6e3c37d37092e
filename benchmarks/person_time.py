"""Time the splitting of simulated patients, against loading the same patients with `pandas.read_csv`.

python benchmarks/person_time.py
"""

import io
import time

import numpy as np
import pandas as pd

from model.simulation import patients
from model.survival.person_time import DeathRates, Lives, decimal_years, split

CELLS = 2148 * 4 * 2  # areas, age groups and sexes


def main() -> None:
    rng = np.random.default_rng(1)
    rates = np.array([patients.death_rates(sex) for sex in ("male", "female")])
    table = DeathRates(np.repeat(rates[:, None], 10, axis=1), 2010)
    print("patients  split (CPU s)  read_csv (CPU s)  ratio")
    for size in (100_000, 1_000_000, 3_000_000):
        sex, age = rng.integers(2, size=size), rng.uniform(15, 90, size)
        cases = patients.case_list(age, patients.years_to_other_death(rates, sex, age, rng), 2010, 2019, rng)
        text = cases.to_csv(index=False)

        started = time.process_time()
        pd.read_csv(io.StringIO(text))
        loading = time.process_time() - started

        started = time.process_time()
        birth, diagnosis, end = (
            decimal_years(cases[name]) for name in ("birth_date", "diagnosis_date", "end_date")
        )
        lives = Lives(birth, diagnosis, end, cases["died"].to_numpy(bool), sex)
        split(lives, table, rng.integers(CELLS, size=size), CELLS, (2010, 2020))
        splitting = time.process_time() - started
        print(f"{size:9,} {splitting:13.2f} {loading:17.2f} {splitting / loading:6.2f}")


if __name__ == "__main__":
    main()
