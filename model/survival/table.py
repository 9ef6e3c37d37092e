"""Follow-up that is already summed by area and stratum, from a [follow_up] file or a DataFrame."""

from pathlib import Path

import numpy as np
import pandas as pd

from model.config.file import Config
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.core.series import FollowUp, Mask, Series, SeriesName, Sex
from model.core.text import listed
from model.geography.ids import OFF_MAP, area_positions
from model.geography.map import Geography
from model.sources.ages import UNKNOWN_AGE, age_bands, band_name
from model.sources.coverage import NOT_COVERED, read_coverage
from model.sources.ledger import Account
from model.sources.sexes import FEMALE, MALE, PERSONS, SEXES, sexes
from model.survival.person_time import YEARS
from model.survival.summaries import FOLLOW_UP_YEAR, SUMS, TERMS, as_follow_up, as_series
from model.survival.totals import total_rows
from model.tables import labels
from model.tables.dates import year_spans
from model.tables.read import read_table
from model.tables.rows import Rows
from model.tables.settings import TableFile
from model.tables.values import numbers

REQUIRED = ("area_id", FOLLOW_UP_YEAR, *SUMS)


def follow_up_from_frame(table: pd.DataFrame, ids: pd.Index) -> FollowUp:
    """`table` has the REQUIRED columns. Each of `age_group`, `sex` and `cancer_type` that it has is a term.

    Rows of one stratum are added up, and areas are given as positions in `ids`.
    """
    if "area_id" not in table and "area_id" in table.index.names:
        table = table.reset_index()
    if lacking := [name for name in REQUIRED if name not in table]:
        raise AtlasError.of(f"The follow-up table lacks {listed(lacking)}.", f"It needs {listed(REQUIRED)}.")
    findings, terms = Findings(), [name for name in TERMS if name in table]
    sums = _sums(Rows(TableFile(file=Path("follow_up")), table[list(SUMS)].reset_index(drop=True), findings))
    area = ids.astype(str).get_indexer(table["area_id"].astype(str))
    if (area < 0).any():
        unknown = listed(table["area_id"][area < 0].unique())
        findings.refuse(f"These areas are not among the neighbours: {unknown}.", "Use the same ids in both.")
    for name in terms:
        if table[name].isna().any():
            findings.refuse(f"`{name}` has missing values.", "Give them a level, or leave the rows out.")
    for name in ("cancer", "period"):
        if name in table and table[name].nunique() > 1:
            findings.refuse(f"The table has more than one `{name}`.", "Fit each by itself.")
    if "sex" in table and table["sex"].nunique() > 1 and (table["sex"] == "persons").any():
        findings.refuse("Rows for persons stand beside rows for each sex.", "Keep one or the other.")
    findings.raise_problems()
    table = table[terms].assign(area=area, **{name: sums[name].to_numpy() for name in SUMS})
    if total_rows(table).any():
        raise AtlasError.of("Totals over ages or types stand beside their parts.", "Keep one or the other.")
    return as_follow_up(table)


def table_series(
    config: Config, geography: Geography, findings: Findings
) -> tuple[list[Series], list[Account]]:
    """A series for each cancer, period and sex of the [follow_up] table, or those that [[cancer]] names."""
    assert config.follow_up
    rows = read_table(config.follow_up, findings, REQUIRED, ("cancer", "period", *TERMS[1:]))
    table = _parse(rows, geography)
    rows.findings.raise_problems()

    cancers = config.cancers("diagnoses")
    wanted = {labels.name_key(cancer.name): cancer for cancer in cancers}
    if "cancer" not in rows:
        if len(cancers) > 1:
            rows.refuse_table("Nothing says which cancer this is.", "Add a `cancer` column.")
            return [], []
        table["cancer"] = cancers[0].name if cancers else "Cancer"
    coverage = read_coverage(config.coverage, geography, Findings())  # `prepare` reports its problems
    series, accounts = [], []
    for (name, first, last), part in table.groupby(["cancer", "first", "last"]):
        cancer = wanted.get(labels.name_key(name))
        period = Period(int(first), int(last))
        if cancer and "period" not in rows and len(cancer.periods) == 1:
            period = cancer.periods[0]
        elif wanted and (not cancer or (cancer.periods and period not in cancer.periods)):
            rows.note(f"{name} {period}".strip() + " is left out, as no [[cancer]] names it.")
            continue
        years = len(period.years) if period.first else None
        uncovered = np.flatnonzero(coverage.shares([period], len(geography.areas))[0] == 0)
        asked = cancer.sexes if cancer else ()
        if "sex" not in rows and len(asked) == 1:
            part = part.assign(sex=SEXES.index(asked[0]))
        by_sex = _by_sex(part, asked)
        if lacking := [sex for sex in asked if sex not in by_sex]:
            rows.note(f"{name} has no rows whose `sex` is {listed(lacking)}, so those maps are not made.")
        for sex, members in by_sex.items():
            label = SeriesName("ehr", cancer.name if cancer else name, sex, str(period))
            reasons = _reasons(members, np.isin(members["area"], uncovered), rows.section.file)
            used = members[reasons == ""].drop(columns=["cancer", "first", "last"])
            series.append(as_series(label, used, years, config.survival))
            left_out = members["deaths"].groupby(reasons).sum().drop("", errors="ignore").to_dict()
            modelled = float(used["deaths"].sum())
            accounts.append(
                Account(f"Deaths in {label}", modelled + sum(left_out.values()), modelled, left_out)
            )
    if not series:
        remedy = "Use the same names, sexes and periods in the table and under [[cancer]]."
        findings.refuse("No row matches a [[cancer]].", remedy, file=rows.section.file)
    return series, accounts


def _sums(rows: Rows) -> pd.DataFrame:
    sums = pd.DataFrame({name: numbers(rows, name) for name in SUMS})
    no_time = ((sums["person_years"] == 0) & (sums["deaths"] > 0)).to_numpy()
    remedy = "Give a patient who died on the day of diagnosis half a day."
    rows.refuse(no_time, "These rows have deaths but no time at risk.", remedy)
    if (sums["person_years"] == 0).all() and not no_time.any():
        rows.refuse_table("The follow-up table has no time at risk.", "Check `person_years`.")
    return sums


def _parse(rows: Rows, geography: Geography) -> pd.DataFrame:
    table = _sums(rows).assign(**{FOLLOW_UP_YEAR: numbers(rows, FOLLOW_UP_YEAR)})
    table["area"] = area_positions(rows, geography, cases=table["deaths"].to_numpy())
    year = table[FOLLOW_UP_YEAR]
    what, remedy = "Follow-up years are whole numbers from 1.", "Number the first year after diagnosis 1."
    rows.refuse(((year == 0) | (year % 1 > 0)).to_numpy(), what, remedy, quote=FOLLOW_UP_YEAR)
    if table["deaths"].sum() > 100 and table["deaths"].sum() < 0.001 * table["person_years"].sum():
        what = "There are so few deaths for this much time that `person_years` seems to be in days."
        rows.refuse_table(what, "Divide it by 365.25.")

    table["sex"] = sexes(rows) if "sex" in rows else PERSONS
    table["first"], table["last"] = year_spans(rows, "period") if "period" in rows else (0, 0)
    if "age_group" in rows:
        codes, bands = pd.MultiIndex.from_arrays(age_bands(rows)).factorize(sort=True)
        names = ["unknown" if band == UNKNOWN_AGE else band_name(band) for band in bands]
        table["age_group"] = pd.Categorical.from_codes(codes, names)
    for name in ("cancer", "cancer_type"):
        if name in rows:
            table[name] = labels.names(rows, name)
    keys = {name: table[name].to_numpy() for name in (*TERMS, "cancer") if name in rows}
    keys |= {"period": (table["first"] * 10_000 + table["last"]).to_numpy()} if "period" in rows else {}
    if not rows.findings.problems:  # values that were refused would look alike
        area = table["area"].to_numpy()
        rows.refuse_repeats(area_id=np.where(area < 0, -1 - rows.distinct("area_id")[1], area), **keys)
    return table


def _by_sex(table: pd.DataFrame, wanted: tuple[Sex, ...]) -> dict[Sex, pd.DataFrame]:
    """Persons are the two sexes together where both are given, so that nobody is counted twice."""
    parts = {SEXES[sex]: part for sex, part in table.groupby("sex")}
    if "male" in parts and "female" in parts:
        parts["persons"] = table[table["sex"].isin([MALE, FEMALE])]
    return {
        sex: part.assign(sex=pd.Categorical.from_codes(part["sex"], SEXES))
        for sex, part in parts.items()
        if sex in wanted or not wanted
    }


def _reasons(table: pd.DataFrame, uncovered: Mask, file: Path) -> np.ndarray:
    """Why each row is left out, or "" where it is used."""
    rules = {
        NOT_COVERED: uncovered,
        **{reason: table["area"] == code for code, reason in OFF_MAP.items()},
        "more than five years after diagnosis": table[FOLLOW_UP_YEAR] > YEARS,
    }
    reasons = np.select(list(rules.values()), list(rules), "")
    used = reasons == ""
    reasons[used] = np.where(total_rows(table[used], file), "in a total of other rows", "")
    return reasons
