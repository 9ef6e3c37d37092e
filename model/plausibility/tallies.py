"""The rules for one source of counts, whether it was a table or a case list."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from model.config.file import Config
from model.core.errors import Doubt, Findings
from model.core.period import Period
from model.core.ranges import at_one_ratio
from model.core.series import Counts, Floats, Mask, Series
from model.core.text import listed, toml_value
from model.geography.ids import UNKNOWN
from model.plausibility import coverage, left_out, meanings
from model.plausibility.placeholders import stray_code
from model.sources.population import Residents, year_weights
from model.sources.sexes import PERSONS, SEXES
from model.sources.strata import AGE, YEARS, spans_in
from model.sources.tally import Tally

OFF_LEVEL = 0.02  # and three standard errors
FEWEST = 10


def of_tally(
    tally: Tally, residents: Residents | None, series: Sequence[Series], config: Config, ids: pd.Index
) -> Iterator[Doubt]:
    cells, ledger, file = tally.cells, tally.ledger, tally.section.file
    spans, span = spans_in(cells)
    asked = _asked(tally, series, spans)
    mapped = asked.sum(axis=(0, 2)) > 0
    grouped = np.any([group.members for group in tally.groups], axis=0) | tally.unreadable
    wanted = asked[cells["code"], span, cells["sex"]]
    area = cells["area"].to_numpy()
    if tally.coverage.years:
        wanted &= (tally.coverage.shares(spans, len(ids))[span, area.clip(0)] > 0) | (area < 0)

    yield from meanings.of_sexes(tally, mapped_by_sex=any(one.name.sex != "persons" for one in series))
    if not config.standardisation.age_groups:
        yield from meanings.of_ages(tally, wanted)
    parts = {"areas": (area, ids), "years": (span, pd.Index(map(str, spans)))}
    event = tally.section.event
    sets = {f"the {event} to be mapped": grouped} | {
        f"the {event} of {g.name}": g.members for g in tally.groups
    }
    yield from left_out.of_ledger(ledger, wanted, parts, cells["code"].to_numpy(), sets, file)
    if mapped.sum() > 1 and all(one.last < later.first for one, later in pairwise(spans)):
        yield from _over_the_years(tally, residents, series, ids, spans, span, mapped)
    tables = [(one, one.data) for one in series if isinstance(one.data, Counts) and not one.no_map]
    for one, counts in tables:
        if found := list(coverage.of_silent_areas(one, counts, ids, file)):
            yield from found
            break
    if "average" not in config.model_fields_set:
        yield from _off_level(tables, tally)
    if not tally.section.confidential:
        yield from _small_counts_absent(tally, len(ids))
        for name, column in (("observed", "lower"), ("expected", "expected")):
            code = stray_code(cells[column].to_numpy()[ledger.kept], gap=3) if column in cells else None
            if code and (code > 100 or (cells[column] == code).sum() > 1):
                remedy = f'If it means "not known", set `missing = {toml_value({name: [round(code)]})}`.'
                yield Doubt(
                    "placeholders",
                    f"`{name}` is {code:,.0f} in some rows, far from all others.",
                    remedy,
                    file,
                )


def _asked(tally: Tally, series: Sequence[Series], spans: Sequence[Period]) -> Mask:
    """(code, span, sex): what some series maps. Each cancer has periods and sexes of its own."""
    asked = np.zeros((len(tally.codes), len(spans), len(SEXES) + 1), bool)  # the last sex is unknown
    members = {group.name: group.members | tally.unreadable for group in tally.groups}
    for name in (one.name for one in series if one.name.cancer in members):
        during = [name.span.holds(one) or not one.first for one in spans]
        sexes = [name.sex in (sex, "persons") for sex in SEXES[:PERSONS]] + [True, True]
        asked[np.ix_(members[name.cancer], np.array(during), np.array(sexes))] = True
    return asked


def _over_the_years(
    tally: Tally,
    residents: Residents | None,
    series: Sequence[Series],
    ids: pd.Index,
    spans: list[Period],
    span: np.ndarray,
    mapped: np.ndarray,
) -> Iterator[Doubt]:
    cells, file, kept = tally.cells, tally.section.file, tally.ledger.kept
    area, code = cells["area"].to_numpy(), cells["code"].to_numpy()
    # A hidden count might be at the top of its range, and a missing one might be anything.
    most = np.nan_to_num(cells["upper"].to_numpy(), nan=0, posinf=1e6) * kept

    def by_area(values: Floats) -> np.ndarray:
        return np.bincount(span * len(ids) + np.maximum(area, 0), values, len(spans) * len(ids)).reshape(
            len(spans), -1
        )

    if residents:
        own, at = spans_in(residents.cells)
        people = np.bincount(
            at * len(ids) + residents.cells["area"],
            residents.cells["population"].fillna(0),
            len(own) * len(ids),
        )
        at_risk = (
            year_weights(residents, spans, Findings())
            @ people.reshape(len(own), -1)
            * tally.coverage.shares(spans, len(ids))
        )
    else:
        at_risk = by_area(np.nan_to_num(cells["expected"].to_numpy()) * kept)
    at_risk = at_risk * (by_area(cells["upper"].isna().to_numpy() * kept) == 0)
    chosen = [spans[at] for at in np.flatnonzero(mapped)]
    yield from coverage.of_area_years(
        (by_area(most) * (at_risk > 0))[mapped], at_risk[mapped], chosen, ids, file
    )

    by_code = np.bincount(code * len(spans) + span, most, len(tally.codes) * len(spans)).reshape(
        -1, len(spans)
    )
    for group in tally.groups:
        periods = {one.name.span for one in series if one.name.cancer == group.name}
        used = np.flatnonzero(
            [any(period.holds(one) and period != one for period in periods) for one in spans]
        )
        cases, years = by_code[group.members].sum(axis=0)[used], [spans[at] for at in used]
        if residents and (
            found := list(coverage.of_years(cases, at_risk.sum(axis=1)[used], years, group.name, file))
        ):
            yield from found
            break

    unknown = np.bincount(span, tally.ledger.cases * (area == UNKNOWN), len(spans))[mapped]
    share = at_risk[mapped].sum(axis=1)[unknown > 0].sum() / (at_risk[mapped].sum() + 1e-300)
    if unknown.sum() >= FEWEST and share ** unknown.sum() < 1e-4:
        what = (
            "The cases in areas that are not on the map are all from "
            f"{listed(np.array(list(map(str, chosen)))[unknown > 0])}."
        )
        yield Doubt(
            "coverage",
            what,
            "If those codes were changed, add a [correspondence] in place of leaving them out.",
            file,
        )


def _off_level(tables: list[tuple[Series, Counts]], tally: Tally) -> Iterator[Doubt]:
    """A ratio of 1 is called the national average unless the config says otherwise."""
    for one, counts in tables:
        values, unseen = at_one_ratio(counts)
        cases, expected = values.sum(), counts.expected.sum()
        seen = max(1 - unseen.sum() / max(cases, 1), 0.01)
        if abs(cases - expected) > max(OFF_LEVEL * expected, 3 * np.sqrt(max(cases, expected) / seen) + 3):
            yield Doubt(
                "expected",
                f"[{one.name}] has {cases:,.0f} {tally.section.event} against {expected:,.0f} expected, so "
                "every area would be compared with something other than this map's average.",
                "If the expected counts are for somewhere else, name it at the top of the config, as in "
                '`average = "European average"`. To compare with this map, set `scale_expected = true` under '
                "[standardisation].",
                tally.section.file,
            )
            return


def _small_counts_absent(tally: Tally, areas: int) -> Iterator[Doubt]:
    """Counts that run down to some number and then jump to none were suppressed below it."""
    lower, upper = (tally.cells[end].to_numpy()[tally.ledger.kept] for end in ("lower", "upper"))
    shown, blank = lower[lower > 0], np.isnan(lower).sum()
    if (
        len(shown)
        and blank >= max(FEWEST, 0.02 * len(lower))
        and lower[lower >= 0].all()
        and shown.min() <= 20
    ):
        what = (
            f"{blank:,} counts are blank and none is 0. As missing counts, they would leave only the "
            "higher ones."
        )
        remedy = (
            f"If a blank is a count below {shown.min():g}, set `blank = [0, {np.ceil(shown.min()) - 1:g}]`."
        )
        yield Doubt("suppression", what, remedy, tally.section.file)
    if not len(shown) or (lower != upper).any() or (least := shown.min()) < 3 or not (shown % least).any():
        return
    strata = len(tally.cells.loc[tally.ledger.kept, ["code", "sex", *AGE, *YEARS]].drop_duplicates())
    absent = (
        0
        if "expected" in tally.cells or getattr(tally.section, "omitted", None)
        else strata * areas - len(lower)
    )
    if (none := (lower == 0).sum() + max(absent, 0)) >= FEWEST / 2 and (shown < least + 3).sum() >= FEWEST:
        setting = (
            f"`omitted = [{int((lower == 0).any())}, {least - 1:g}]`"
            if absent > 0
            else "`suppressed`, and write `n.p.` for them"
        )
        what = (
            f"No count is from 1 to {least - 1:g}, yet {none:,} are absent or 0 and would be mapped as none."
        )
        yield Doubt("suppression", what, f"If small counts were hidden, set {setting}.", tally.section.file)
