"""Who is followed up, from when to when, and why anyone is left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.config.survival import Survival
from model.core.errors import AtlasError, Findings
from model.core.series import Floats, Mask, Positions
from model.geography.ids import OFF_MAP
from model.sources.cancers import SHIPPED, in_ranges
from model.sources.cases import CaseList
from model.sources.coverage import NOT_COVERED
from model.survival.person_time import YEARS, Lives, decimal_years
from model.tables.dates import Dates

TYPE_LEAST_PATIENTS = 100
MOST_TYPES = 24
OTHER = "Other"
# Those left out for these reasons belong in the analysis, but lack something.
LOST = (
    "no date of diagnosis",
    "sex not known",
    "age not known",
    "not known whether alive or dead",
    "no date of death",
    "end date before diagnosis",
    "alive with no follow-up",
)
TELLING = 100  # patients, from which a pattern in their dates is no accident


@dataclass(frozen=True)
class Patients:
    """An entry for every row of the case list."""

    lives: Lives  # `table` is left at 0
    closes: float  # the end of the last day of follow-up
    unusable: dict[str, Mask]  # by reason; the first that applies is the one reported


def follow(cases: CaseList, settings: Survival, findings: Findings) -> Patients:
    def note(text: str) -> None:
        findings.note(f"{cases.section.file.name}: {text}")

    end_date, status = _outcomes(cases)
    last_day = cases.section.follow_up_end
    open_ended = (status == 0) & np.isnat(end_date)
    if last_day is None and (open_ended.any() or np.isnat(end_date).all()):
        remedy = (
            "Give the last day on which a death would have been recorded, as `follow_up_end` under [cases]."
        )
        raise AtlasError.of("Some living patients have no `end_date`.", remedy, file=cases.section.file)
    closing = np.nanmax(end_date) if last_day is None else np.datetime64(last_day, "D")
    if last_day is None:
        note("follow-up ends at the latest `end_date`. Set `follow_up_end` to end it earlier.")
    if open_ended.any():
        _refuse_silent_years(cases, end_date[status == 1], open_ended, closing)
        note(f"living patients without an `end_date` are followed to {closing}.")
    if (late := end_date > closing).any():
        note(f"patients whose `end_date` is after {closing} count as alive on that day.")

    died = (status == 1) & ~late
    diagnosis = decimal_years(cases.diagnosis_date)
    end = decimal_years(np.where(late | open_ended, closing, end_date))
    youngest, too_old = settings.age_breaks[0], settings.age_breaks[-1]
    certificate_only = cases.death_certificate_only
    unusable = {
        "not invasive": cases.not_invasive,
        NOT_COVERED: cases.uncovered,
        "no date of diagnosis": np.isnan(diagnosis),
        **{reason: cases.area == code for code, reason in OFF_MAP.items()},
        "sex not known": cases.sex < 0,
        "age not known": np.isnan(cases.age),
        f"not aged {youngest}-{too_old - 1} at diagnosis": (cases.age < youngest) | (cases.age >= too_old),
        "known only from a death certificate": np.zeros_like(died)
        if certificate_only is None
        else certificate_only,
        "not known whether alive or dead": np.isnan(status),
        "no date of death": np.isnan(end),
        "diagnosed after follow-up ended": cases.diagnosis_date > closing,
        "end date before diagnosis": end < diagnosis,
        "alive with no follow-up": (end == diagnosis) & ~died,
    }
    if (died & (end == diagnosis)).any():
        note(
            "a death on the day of diagnosis counts, with half a day at risk."
            + " A `death_certificate_only` column would leave out cases of that kind."
            * (certificate_only is None)
        )
    if cases.patient is None:
        note("there is no `patient_id`, so for survival each row counts as a different patient.")
    birth = diagnosis - _exact_ages(cases, diagnosis, findings)
    lives = Lives(birth, diagnosis, end, died, np.zeros(len(died), np.int64))
    return Patients(lives, decimal_years(np.array([closing + np.timedelta64(1, "D")]))[0], unusable)


def _refuse_silent_years(cases: CaseList, deaths: Dates, open_ended: Mask, closing: np.datetime64) -> None:
    """Following the living beyond the last linkage to deaths would make them immortal."""
    deaths = deaths[deaths <= closing]
    if len(deaths) < TELLING:
        return
    year = np.timedelta64(366, "D")
    quiet = deaths.max() + year
    if closing > quiet and (cases.diagnosis_date[open_ended] + YEARS * year > quiet).sum() >= TELLING:
        raise AtlasError.of(
            f"No death is recorded after {deaths.max().astype('datetime64[Y]')}, yet the living would be "
            f"followed to {closing}.",
            "Set `follow_up_end` under [cases] to the last day on which a death would have been recorded.",
            file=cases.section.file,
        )


def _outcomes(cases: CaseList) -> tuple[np.ndarray, Floats]:
    def refusal(what: str, remedy: str) -> AtlasError:
        return AtlasError.of(what, remedy, file=cases.section.file)

    if cases.section.event == "deaths":
        raise refusal("A list of deaths cannot give survival.", "Remove [life_table].")
    if cases.end_date is None or cases.died is None:
        raise refusal(
            "Excess deaths need the column `death_date`, or the columns `end_date` (of death, or last seen "
            "alive) and `died` (1 or 0).",
            "Add them or name them in `columns`; or remove [life_table] to map diagnoses alone.",
        )
    if cases.age_group is not None:
        raise refusal(
            "Excess deaths need each patient's age, not an age group.", "Add `birth_date` or `age`."
        )
    days = cases.diagnosis_date - cases.diagnosis_date.astype("datetime64[Y]")
    mid_year = np.isin(days.astype(np.int64), (182, 183))  # where a date without a month is put
    if len(days) >= TELLING and mid_year.mean() > 0.5:
        raise refusal(
            "Excess deaths need at least the month of diagnosis, and most cases have only the year.",
            "Give fuller dates, or remove [life_table] to map diagnoses alone.",
        )
    if np.isnan(cases.died).any() and not (cases.died == 0).any():
        raise refusal("`died` is blank in some rows and never 0.", "Write 0 for each patient who is alive.")
    return cases.end_date, cases.died


def _exact_ages(cases: CaseList, diagnosis: Floats, findings: Findings) -> Floats:
    exact = (
        np.full(len(diagnosis), np.nan)
        if cases.birth_date is None
        else diagnosis - decimal_years(cases.birth_date)
    )
    stated = ~(np.abs(exact - cases.age - 0.5) < 0.6) & ~np.isnan(cases.age)
    completed = stated.any() and not (cases.age[stated] % 1).any()
    if completed:
        findings.note(
            f"{cases.section.file.name}: for survival, a whole `age` is put halfway through that year."
        )
    return np.where(stated, cases.age + 0.5 * completed, exact)


def later_tumours(cases: CaseList, lives: Lives, rows: Positions) -> Mask:
    """Which of these rows come after the same patient's first invasive one. Their own values settle a tie."""
    later = np.zeros(len(rows), bool)
    if cases.patient is not None:
        patient = np.where(cases.not_invasive[rows], -1, cases.patient[rows])
        repeated = np.flatnonzero((patient >= 0) & (np.bincount(patient + 1)[patient + 1] > 1))
        keys = (
            lives.birth,
            cases.sex,
            ~lives.died,
            -lives.end,
            cases.code,
            -cases.area,
            cases.death_certificate_only,
            lives.diagnosis,
            cases.patient,
        )
        order = repeated[np.lexsort([key[rows[repeated]] for key in keys if key is not None])]
        later[order[1:]] = patient[order[1:]] == patient[order[:-1]]
    return later


def cancer_types(codes: tuple[str, ...], code: Positions, died: Mask) -> pd.Categorical:
    """Each patient's type within a group, with the type that has most deaths first and rare ones pooled.

    A type is a shipped group, or else a three-character code or a name. A group such as bowel is one type;
    head and neck by itself is split by code.
    """
    sites = np.array(codes, object)
    if (is_code := in_ranges(codes, ["A00-Z99"])).any():
        sites[is_code] = [text[:3] for text in sites[is_code]]
        present = np.bincount(code, minlength=len(codes)) > 0
        for name, definition in SHIPPED.items():
            members = in_ranges(codes, definition.icd10)
            if name != "All cancers" and (name != "Head and neck" or (present & ~members).any()):
                sites[members] = name
    names, site = np.unique(sites, return_inverse=True)
    patients, deaths = (np.bincount(site[code], weights, len(names)) for weights in (None, died))
    own = [
        at
        for at in np.argsort(-deaths, kind="stable")
        if patients[at] >= TYPE_LEAST_PATIENTS and names[at] != OTHER
    ]
    own = own[:MOST_TYPES]
    level = np.full(len(names), len(own))
    level[own] = np.arange(len(own))
    return pd.Categorical.from_codes(level[site[code]], [*names[own], OTHER])
