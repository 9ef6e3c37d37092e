"""Estimates made elsewhere: percentiles in the layout of our export or of the Australian Cancer Atlas."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from model.bundle.format import AREA_COLUMNS, GROUP_COLUMNS, PERCENTILES, Entry, Estimates
from model.bundle.table import CRUDE, PRIVATE, SIMULATED
from model.config.file import Config
from model.config.geography import ImportedEstimates
from model.core.errors import AtlasError, Findings
from model.core.series import CHANGE, STEP, Basis, Floats, National, SeriesName, measure_of
from model.core.text import listed
from model.core.wave import WAVE_POINTS, encode_waves
from model.geography.ids import BLANK, area_positions, match_ids
from model.geography.map import Geography
from model.measures import MEASURES
from model.sources.sexes import SEXES, sexes
from model.tables import labels
from model.tables.dates import years_of
from model.tables.read import read_table
from model.tables.rows import Rows
from model.tables.values import numbers

REQUIRED = ("p10", "p50", "p90")
# Ours, and the Australian Cancer Atlas's name for the same column.
ATLAS_NAMES = {
    "area_id": "SA2_code",
    "cancer": "Cancer_name",
    "sex": "Sex_name",
    "period": "Year",
    "confidence": "Prob",
}
RATES = {"lower": "p025", "rate": "p50", "upper": "p975"}
OPTIONAL = (
    *REQUIRED,
    *RATES,
    "p025",
    "p20",
    "p80",
    "p975",
    "prob_above",
    "measure",
    "notice",
    *ATLAS_NAMES,
    *ATLAS_NAMES.values(),
)

Z = ndtri(list(PERCENTILES.values()))  # each percentile's normal score
P10, P50, P90 = (list(PERCENTILES).index(name) for name in REQUIRED)
SMALLEST = 0.005  # stands in for a ratio that was rounded to 0.00
WAVE_REACH = 3.3  # normal scores on each side
FAR, FAR_RATE = 4, 2  # times the average, which the middle area never is
MOST_SKEW = 0.25


def read_imported(config: Config, geography: Geography, findings: Findings) -> tuple[Estimates, ...]:
    """One `Estimates` for each series, sorted by name, or none where the table has problems."""
    section = config.estimates
    assert section, "only a config with [estimates] has anything to import"
    rows = _read(section, findings)
    if not config.simulated:
        what = "These estimates are marked as simulated."
        rows.refuse(_marked(rows, SIMULATED), what, "Put `simulated = true` first in the config.")
    if config.privacy.counts_are_public:
        what = "These estimates are marked as private."
        rows.refuse(_marked(rows, PRIVATE), what, "Remove `counts_are_public` from the config.")
    rows, averages = _averages(rows, geography)
    area = area_positions(rows, geography)
    rows.refuse(area == BLANK, "These rows name no area.", "Give each an id, or delete it.")
    rows, area = rows.keep(area >= 0), area[area >= 0]
    names = _series_names(rows, section)
    rows.refuse_repeats(area_id=area, **{name: column.to_numpy() for name, column in names.items()})
    reference = np.full(len(rows), section.reference or 1.0)
    if section.reference not in (None, 1, 100) and len(names.drop_duplicates()) > 1:
        remedy = "Give each series a row for its average, and that row's id as `reference_id`."
        rows.refuse_table("One `reference` cannot be the average of several series.", remedy)
    if section.reference_id:
        reference = names.merge(averages, how="left")["average"].to_numpy()
        rows.refuse(~(reference > 0), "These series have no rate in the row `reference_id`.", "Add it.")
    given = _percentiles(rows, reference, names)
    stated = {name: _share(rows, name) for name in ("prob_above", "confidence")}
    rows.findings.raise_problems()

    shown = ~np.isnan(given[:, P50])
    table = _complete(given[shown], *(values[shown] for values in stated.values()))
    _refuse_wrong_confidence(rows.keep(shown), table)
    rows.note(
        "waves, and any percentiles that the table lacks, are rebuilt from those given and are approximate."
    )
    ids = geography.areas.index
    table.index = ids[area[shown]]
    estimates, crude = [], _marked(rows, CRUDE)[shown]
    for parts, members in sorted(names[shown].groupby(list(names)).indices.items()):
        name = SeriesName(*parts)
        if (turnable := bool(MEASURES[name.measure].terms(section.event).turned)) and not section.higher_is:
            what = f"It is not known whether more of {name.cancer} is better or worse."
            findings.refuse(
                what, 'Set `higher_is = "better"` or `"worse"` under [estimates].', file=section.file
            )
        entry = Entry(
            name=name,
            event="deaths" if name.base == measure_of("deaths") else section.event,
            age_standardised=section.age_standardised and not crude[members].any(),
            approximate=True,
            basis=Basis(imported=True, higher_is_better=turnable and section.higher_is == "better"),
            national=National(
                proportion=_whole_proportion(reference[shown][members[0]]) if turnable else None
            ),
            years=len(name.span.years) if name.span.first else None,
        )
        estimates.append(
            Estimates(entry, table.iloc[members].reindex(ids), pd.DataFrame(columns=GROUP_COLUMNS))
        )
    if not estimates:
        findings.refuse("No area on the map has an estimate.", "Check the `p50` column.", file=section.file)
    return tuple(estimates)


def _whole_proportion(reference: float) -> float | None:
    """An average that was given as a share or a percentage. 1 and 100 mean that the table holds ratios."""
    return reference if reference < 1 else reference / 100 if 1 < reference < 100 else None


def _read(section: ImportedEstimates, findings: Findings) -> Rows:
    rows = read_table(section, findings, (), OPTIONAL, cancer_columns=("cancer", ATLAS_NAMES["cancer"]))
    theirs = {name: ours for ours, name in ATLAS_NAMES.items() if name in rows and ours not in rows}
    rows = replace(rows, frame=rows.frame.rename(columns=theirs | ({} if "p50" in rows else RATES)))
    if not any(set(needed) <= set(rows.frame) for needed in (REQUIRED, RATES.values())):
        what = "This needs the columns `p10`, `p50` and `p90`; or `rate` with its 95% `lower` and `upper`."
        remedy = f"Name them in `columns`. The others are: {listed(rows.unused, 20) or 'none'}."
        raise AtlasError.of(what, remedy, file=section.file)
    if "Prob" in theirs:
        rows.note("`Prob` is read as the confidence of a difference, as in the Australian Cancer Atlas.")
    if "area_id" not in rows:
        remedy = f'Name it with `columns = {{ area_id = "..." }}`. The file has: {listed(rows.unused, 20)}.'
        raise AtlasError.of("There is no column `area_id`.", remedy, file=section.file)
    if section.file.suffix.lower() in (".xlsx", ".parquet"):
        return rows
    # Our CSV guards a leading formula sign with an apostrophe.
    guarded = (name for name in ("area_id", "cancer", "period") if name in rows)
    plain = {name: rows.text(name).str.replace(r"^'('*[-=+@])", r"\1", regex=True) for name in guarded}
    return replace(rows, frame=rows.frame.assign(**plain))


def _averages(rows: Rows, geography: Geography) -> tuple[Rows, pd.DataFrame | None]:
    """The rows but for the reference's, and its `average` for each series."""
    wanted = rows.section.reference_id
    if not wanted:
        return rows, None
    own = match_ids(rows.text("area_id"), [wanted]) == 0
    if not own.any():
        what, remedy = (
            f"No row has the id `{wanted}`.",
            "Correct `reference_id`, or give the rate as `reference`.",
        )
        raise AtlasError.of(what, remedy, file=rows.section.file)
    averages = _series_names(rows.keep(own), rows.section)
    rows.keep(own).refuse_repeats(**{name: column.to_numpy() for name, column in averages.items()})
    averages = averages.assign(average=numbers(rows.keep(own), "p50")).loc[~averages.duplicated()]
    rows.note(f"the rates are compared with those of `{wanted}`: {listed(averages['average'])}.")
    return rows if match_ids([wanted], list(geography.areas.index))[0] >= 0 else rows.keep(~own), averages


def _marked(rows: Rows, words: str) -> np.ndarray:
    """The rows that our export gave a notice with these words."""
    if "notice" not in rows:
        return np.zeros(len(rows), bool)
    return rows.text("notice").str.contains(words, case=False, regex=False).to_numpy(bool)


def _series_names(rows: Rows, section: ImportedEstimates) -> pd.DataFrame:
    """The fields of SeriesName, for each row."""
    names = pd.DataFrame(
        {"measure": "", "cancer": "Cancer", "sex": "persons", "period": ""}, rows.frame.index
    )
    if "measure" in rows:
        names["measure"] = rows.text("measure").str.lower()
    else:
        names["measure"] = section.measure or _assumed_measure(rows)
    known = list(
        dict.fromkeys(
            [
                *(code for code in MEASURES if not code.endswith(CHANGE)),
                *map(measure_of, ("deaths", section.event)),
            ]
        )
    )
    remedy = f"Write one of {listed(known)}, or name what is counted in `event`."
    unread = ~names["measure"].str.replace(f"({CHANGE}|{STEP})$", "", regex=True).isin(known).to_numpy()
    rows.refuse(unread, "These are not measures.", remedy, quote="measure" if "measure" in rows else None)
    names["measure"] = names["measure"].replace("sir", measure_of(section.event))
    if "cancer" in rows:
        names["cancer"] = labels.names(rows, "cancer")
    if "sex" in rows:
        names["sex"] = pd.Index(SEXES)[sexes(rows)]
    if "period" in rows:
        periods, codes = rows.distinct("period")
        names["period"] = pd.Index([str(years) if (years := years_of(text)) else text for text in periods])[
            codes
        ]
    return names


def _assumed_measure(rows: Rows) -> str:
    if re.search(r"(?i)(?<![a-z])ehr|excess|survival", rows.section.file.stem):
        remedy = 'Set `measure = "ehr"` or `measure = "sir"` under [estimates].'
        raise AtlasError.of("No column says what the ratios are.", remedy, file=rows.section.file)
    rows.note(
        f'the ratios are taken to be of {rows.section.event}. For excess deaths, set `measure = "ehr"`.'
    )
    return "sir"


def _percentiles(rows: Rows, reference: Floats, names: pd.DataFrame) -> Floats:
    """(row, percentile), NaN where not given. A row without any is an area with no estimate."""
    absent = np.full(len(rows), np.nan)
    given: Floats = np.column_stack(
        [numbers(rows, name, missing_ok=True) / reference if name in rows else absent for name in PERCENTILES]
    )
    for inner, outer in () if "p10" in rows else ((P10, 0), (P90, -1)):
        median = np.maximum(given[:, P50], SMALLEST)
        given[:, inner] = given[:, P50] * (given[:, outer] / median) ** (Z[inner] / Z[outer])
    partial = np.isnan(given[:, [P10, P50, P90]].sum(axis=1)) & ~np.isnan(np.fmax.reduce(given, axis=1))
    what = "An estimate needs `p10`, `p50` and `p90`, or a rate and both of its limits."
    rows.refuse(partial, what, "Fill them in, or leave all of them blank.")
    falling = np.count_nonzero(given < np.fmax.accumulate(given, axis=1), axis=1) > 0
    rows.refuse(falling, "The percentiles do not rise in order.", "Check which column is which.")
    medians = names.assign(middle=given[:, P50]).groupby(list(names))["middle"].median().dropna()
    unscaled = "p10" not in rows and not (rows.section.reference or rows.section.reference_id)
    far = FAR if "p10" in rows else FAR_RATE
    if len(odd := medians[unscaled | ~medians.between(1 / far, far)]):
        what = (
            f"It is not clear what the average of {odd.index[0][1]} is: its middle area is at "
            f"{odd.iloc[0]:.4g}."
        )
        remedy = (
            "For rates, give the id of the row that has the average as `reference_id`, or that rate as "
            "`reference`. For ratios, `reference` is 1, or 100 if they are percentages."
        )
        rows.refuse_table(what, remedy)
    return given


def _share(rows: Rows, column: str) -> Floats:
    values = numbers(rows, column, missing_ok=True) if column in rows else np.full(len(rows), np.nan)
    rows.refuse(values > 1, f"`{column}` cannot be above 1.", "Give a share, not a percentage.")
    return values


def _refuse_wrong_confidence(rows: Rows, table: pd.DataFrame) -> None:
    """An 80% interval wholly below 1 means a confidence of 0.8 or more, but a `prob_above` of 0.1 or less."""
    rows.refuse(
        ((table["p90"] < 0.98) & (table["confidence"] < 0.4)).to_numpy(),
        "The confidence is low although the interval lies wholly below 1.",
        'If the column is the probability of being above 1, say so: `columns = { prob_above = "its name" }`.',
    )


def _complete(given: Floats, prob_above: Floats, confidence: Floats) -> pd.DataFrame:
    """AREA_COLUMNS. What is given stays; the rest take log ratio as linear in the normal score."""
    logs = np.log(np.maximum(given, SMALLEST))
    median = logs[:, [P50]]
    slope = np.where(Z < 0, median - logs[:, [P10]], logs[:, [P90]] - median) / Z[P90]
    logs = np.where(np.isnan(logs), median + slope * Z, logs)
    ceiling = np.fmin.accumulate(given[:, ::-1], axis=1)[:, ::-1]  # a rebuilt one stays below those given
    table = pd.DataFrame(
        np.where(np.isnan(given), np.fmin(np.exp(logs), ceiling), given), columns=list(PERCENTILES)
    )

    centre = median[:, 0]
    lean = np.where(centre == 0, logs[:, P10] + logs[:, P90], centre)
    spread = np.maximum(np.where(centre > 0, slope[:, 0], slope[:, -1]), SMALLEST)
    rebuilt = np.where(np.isnan(confidence), ndtr(centre / spread), (1 + np.copysign(confidence, lean)) / 2)
    table["prob_above"] = np.where(np.isnan(prob_above), rebuilt, prob_above)
    table["confidence"] = np.where(np.isnan(confidence), np.abs(2 * table["prob_above"] - 1), confidence)
    table["wave_from"], table["wave_to"], table["wave"] = _waves(logs)
    return table[list(AREA_COLUMNS)]


def _waves(logs: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """The density of median + scale (exp(skew z) - 1) / skew for normal z, matched to the percentiles.

    A curve through every percentile would turn their rounding into bumps.
    """
    median = logs[:, [P50]]
    outer = Z[-2:]
    above = np.maximum(logs[:, -2:] - median, SMALLEST / 2)
    below = np.maximum(median - logs[:, 1::-1], SMALLEST / 2)
    skew = np.clip(np.log(above / below).sum(axis=1, keepdims=True) / outer.sum(), -MOST_SKEW, MOST_SKEW)
    skew[np.abs(skew) < 1e-6] = 1e-6
    scale = (
        (above + below).sum(axis=1, keepdims=True)
        * skew
        / (2 * np.sinh(skew * outer)).sum(axis=1, keepdims=True)
    )
    low, high = (np.expm1(skew[:, 0] * reach) for reach in (-WAVE_REACH, WAVE_REACH))
    stretched = np.linspace(low, high, WAVE_POINTS, axis=1)
    density = np.exp(-0.5 * (np.log1p(stretched) / skew) ** 2) / (1 + stretched)
    ends = median + scale / skew * stretched[:, [0, -1]]
    return ends[:, 0], ends[:, 1], encode_waves(density)
