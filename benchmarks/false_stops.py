"""Count the clean simulated registries that the plausibility rules stop.

    python -m benchmarks.false_stops [--registries 500]

They vary in size and form, and have real trends, hot spots, cold spots and a little missing data.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from model.config.file import load_config
from model.core.errors import AtlasError
from model.study.prepare import prepare
from tests.model.registry import AGES, write

SITES = {"C34.9": (0, 1), "C18.0": (0, 1), "C61": (0,), "C50.9": (1,), "C43.5": (0, 1), "C91.1": (0, 1)}
SEXES = np.array(["male", "female"])
LIFE = pd.DataFrame(
    [(sex, age, 4e-5 * 1.09**age) for sex in SEXES for age in range(101)],
    columns=["sex", "age", "death_rate"],
)


def registry(rng: np.random.Generator) -> tuple[list[str], dict[str, pd.DataFrame]]:
    areas, years = int(np.exp(rng.uniform(np.log(5), np.log(300)))), int(rng.integers(1, 16))
    total = np.exp(rng.uniform(np.log(150), np.log(60_000)))
    ids, age, time = [f"a{n:03}" for n in range(areas)], np.arange(18), np.arange(years) - years / 2
    people = (
        rng.lognormal(7, rng.uniform(0.2, 1.2), (areas, 1, 1))
        * np.exp(-((age / 15) ** 4) - rng.normal(0, 0.04, (areas, 1, 1)) * age)
        * np.ones((1, 2, 1))
    )
    ratio = rng.lognormal(0, rng.uniform(0, 0.4), areas)
    spots = rng.choice(areas, rng.integers(0, 4))
    ratio[spots] *= rng.choice([0.4, 2, 3, 5], len(spots))
    # The whole map drifts by up to 6% a year, and each area by about 2% more.
    trend = np.exp((rng.uniform(-0.06, 0.06) + rng.normal(0, 0.02, (areas, 1))) * time)
    mean = (people * (age + 0.5) ** 4)[..., None] * (ratio[:, None] * trend)[:, None, None]
    observed = rng.poisson(mean * total / mean.sum())
    strata = pd.MultiIndex.from_product([ids, SEXES, AGES], names=["area_id", "sex", "age_group"])
    population = pd.DataFrame({"population": people.ravel().round() + 1}, strata).reset_index()

    form = rng.choice(["cases", "survival", "counts", "expected"])
    if form == "expected":
        expected = (people * (age + 0.5) ** 4).sum(axis=(1, 2))
        table = {
            "observed": observed.sum(axis=(1, 2, 3)),
            "expected": expected * observed.sum() / expected.sum(),
        }
        return ids, {"counts": pd.DataFrame({"area_id": ids} | table)}
    area, sex, group, year = np.repeat(np.nonzero(observed), observed[observed > 0], axis=1)
    rows = pd.DataFrame({"area_id": np.array(ids)[area], "sex": SEXES[sex]})
    if form == "counts":
        counts = rows.assign(age_group=np.array(AGES)[group], year=2005 + year).value_counts()
        return ids, {"counts": counts.rename("observed").reset_index(), "population": population}

    diagnosed = (2005 - 1970 + year).astype("datetime64[Y]") + rng.integers(0, 365, len(rows)).astype("m8[D]")
    sites = [rng.choice([code for code, has in SITES.items() if one in has], len(rows)) for one in (0, 1)]
    oldest = rng.geometric(0.25, len(rows)).clip(max=22) - 1
    exact = 5 * group + np.where(group == 17, oldest, rng.integers(0, 5, len(rows)))
    rows = rows.assign(age=exact, icd10=np.where(sex, sites[1], sites[0]))
    rows["diagnosis_date"] = diagnosed.astype(
        f"datetime64[{rng.choice(['D', 'D', 'M', 'Y']) if form == 'cases' else 'D'}]"
    ).astype(str)
    rows.loc[rng.random(len(rows)) < rng.uniform(0, 0.04), "area_id"] = ""
    if form == "cases":
        return ids, {"cases": rows, "population": population}
    hazard = 4e-5 * 1.09**exact + np.exp(rng.uniform(np.log(0.01), np.log(0.8)))
    death = diagnosed + rng.exponential(365 / hazard).clip(max=40_000).astype("m8[D]")
    closing = np.datetime64(f"{2004 + years + rng.integers(0, 3)}-12-31")
    rows = rows.assign(died=(death <= closing).astype(int), end_date=np.minimum(death, closing))
    return ids, {"cases": rows, "population": population, "life_table": LIFE}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--registries", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options, stops = parser.parse_args(), Counter[bool]()
    for number in range(options.registries):
        ids, tables = registry(np.random.default_rng([options.seed, number]))
        with tempfile.TemporaryDirectory() as folder:
            try:
                prepare(load_config(write(Path(folder), "simulated = true", ids, **tables)))
            except AtlasError as error:
                stops["[plausibility]" in str(error)] += 1
                print(number, str(error).replace(folder, "")[:240], flush=True)
    print(f"Of {options.registries}, the rules stopped {stops[True]} and other checks {stops[False]}.")


if __name__ == "__main__":
    main()
