"""Bringing cases and populations to the same strata, and standardising each series."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from model.config.sources import Cases, Standardisation
from model.core.errors import AtlasError, Findings
from model.core.period import ALL_YEARS
from model.core.series import National, Positions
from model.core.text import listed
from model.expected.blocks import Blocks, Expectation, Plan
from model.expected.indirect import Exposure, Standardiser
from model.expected.national import standardised_rate
from model.expected.reference import reference_expected
from model.sources.ages import ALL_AGES, Band, band_name, common_edges
from model.sources.population import Layout, Residents, on_grid, year_weights
from model.sources.reference import Reference
from model.sources.sexes import FEMALE, MALE, PERSONS, SEXES, UNKNOWN_SEX
from model.sources.strata import AGE, bands_in, further_strata, spans_in, within_persons
from model.sources.tally import Tally

CUT_SHARE = 0.02  # of a table's cases, in its first or last five years of age


def align(
    tally: Tally,
    residents: Residents,
    reference: Reference | None,
    settings: Standardisation,
    findings: Findings,
) -> tuple[Tally, Layout, Positions]:
    """The strata that both tables have and each cell's place in them. Other cases are left out."""
    tally = _align_sexes(tally, residents, findings)
    cells, ledger = tally.cells, tally.ledger
    banded = not isinstance(tally.section, Cases) or (cells[AGE[1]] > cells[AGE[0]] + 1).any()
    own = bands_in(cells[ledger.kept]) if banded else set()
    tables = [bands_in(residents.cells), *[own] * bool(own - {ALL_AGES})]
    first, last = _ages_covered(cells[ledger.kept]) if own - {ALL_AGES} else ALL_AGES
    from_birth = own == {ALL_AGES} or settings.age_groups == ("all",)
    edges = common_edges(tables, settings.age_groups, max(first, 0 if from_birth else 15), last)
    if reference:
        covered = (reference.cells[AGE[0]].min() <= edges) & (edges <= reference.cells[AGE[1]].max())
        edges = edges[covered] if covered.sum() > 1 else edges
    if own == {ALL_AGES}:  # the counts are taken to be of the ages that the other tables have
        edges = edges[[0, -1]]
        cells = cells.assign(**{AGE[0]: edges[0]})
    levels = {
        name: residents.cells[name].cat.remove_unused_categories().cat.categories
        for name in residents.cells.select_dtypes("category")
    }
    layout = Layout(edges, levels)
    ledger.leave_out((cells[AGE[0]] < 0).to_numpy(), "the age is not known", lost=True)
    ledger.leave_out(layout.age_group(cells) < 0, f"outside the ages {band_name((edges[0], edges[-1]))}")
    for name, known in levels.items():
        other = ~cells[name].isin(known).to_numpy() & ledger.kept
        if strange := sorted(set(cells[name][other]) - {"", "unknown", "not stated", "na", "missing"}):
            what = f"The population has no `{name.removeprefix('by ')}` of {listed(strange)}."
            remedy = f"Use its levels ({listed(known, 12)}), or `unknown`."
            findings.refuse(what, remedy, file=tally.section.file)
        ledger.leave_out(other, f"the {name.removeprefix('by ')} is not known", lost=True)
    return tally, layout, layout.stratum(cells)


def _ages_covered(cells: pd.DataFrame) -> Band:
    """A table that merely has no case at the youngest or oldest ages covers them all the same.

    One that was cut at an age has cases right up to it, or rows of zeros.
    """
    cells = cells[cells[AGE[0]] >= 0]
    first, last, ends = cells[AGE[0]].min(), cells[AGE[1]].max(), []
    for edge, near, beyond in (
        (first, cells[AGE[0]] < first + 5, 0),
        (last, cells[AGE[1]] > last - 5, np.inf),
    ):
        cases = cells["upper"][near]
        ends.append(
            edge if not (cases > 0).all() or cases.sum() >= CUT_SHARE * cells["lower"].sum() else beyond
        )
    return ends[0], ends[1]


def _align_sexes(tally: Tally, residents: Residents, findings: Findings) -> Tally:
    given, name = set(residents.cells["sex"].unique()), residents.section.file
    asked = {sex for group in tally.groups for sex in group.sexes}
    if given == {PERSONS} and tally.by_sex and (tally.cells["sex"] != PERSONS).any():
        if asked in ({"male"}, {"female"}) and all(group.sexes_chosen for group in tally.groups):
            findings.note(f"{name.name}: it has no `sex` column, and is taken to count {min(asked)}s only.")
            return tally
        if any(group.sexes_chosen and group.sexes != ("persons",) for group in tally.groups):
            remedy = "Name its `sex` column in `columns`, or map persons only."
            raise AtlasError.of("The population is not given by sex.", remedy, file=name)
        findings.note(f"{name.name}: the population is not given by sex, so only persons are mapped.")
        if not isinstance(tally.section, Cases):
            tally.ledger.leave_out(within_persons(tally.cells, tally.ledger.kept), "in the rows for persons")
        groups = tuple(replace(group, sexes=("persons",)) for group in tally.groups)
        return replace(tally, cells=tally.cells.assign(sex=np.int8(PERSONS)), groups=groups)
    if PERSONS not in given:
        seen = set(tally.cells["sex"][tally.ledger.kept].unique()) - {UNKNOWN_SEX}
        needed = {SEXES.index(sex) for sex in asked} | (
            seen if not all(g.sexes for g in tally.groups) else set()
        )
        if lacking := ({MALE, FEMALE} if PERSONS in needed and tally.by_sex else needed - {PERSONS}) - given:
            what = f"There is no {SEXES[min(lacking)]} population."
            raise AtlasError.of(what, "Add it, or set `sexes` in each [[cancer]] block.", file=name)
    return tally


class Denominators:
    """The person-years behind a table's blocks."""

    def __init__(
        self,
        tally: Tally,
        blocks: Blocks,
        residents: Residents,
        reference: Reference | None,
        settings: Standardisation,
        layout: Layout,
        ids: pd.Index,
        findings: Findings,
    ) -> None:
        self.blocks, self.layout, self.settings = blocks, layout, settings
        self.reference = reference
        self.by_sex = PERSONS not in set(residents.cells["sex"].unique())
        weights = year_weights(residents, blocks.spans, findings)

        def exposure(layout: Layout) -> Exposure:
            grid = on_grid(residents, layout, ids, findings)
            if not self.by_sex:
                for sex in {MALE, FEMALE} - set(residents.cells["sex"].unique()):
                    grid[:, sex] = grid[:, PERSONS]  # the config says whose population it is
            return Exposure(grid, weights, tally.coverage.shares(blocks.spans, len(ids)))

        # Where coverage varies, pooled rates would show a trend as a pattern.
        by_year = bool({"year", "period"} & set(settings.strata) or tally.coverage.years)
        self.standardiser = Standardiser(blocks, exposure(layout), by_year)
        self.scale_known = residents.section.person_years is not None or all(
            a == b for a, b in residents.spans
        )
        if not self.scale_known:
            what = "Its figures for several years could be a yearly average or their sum"
            remedy = "Set `person_years = true` for a sum, or `false` for an average."
            if reference:
                raise AtlasError.of(f"{what}.", remedy, file=residents.section.file)
            findings.note(f"{residents.section.file.name}: {what.lower()}, so no rate is given. {remedy}")
        edges = layout.edges
        if reference:
            ends = {
                edge for band in bands_in(reference.cells) for edge in band if edges[0] < edge < edges[-1]
            }
            ends &= {lower for lower, _ in bands_in(residents.cells)}
            edges = np.unique([edges[0], edges[-1], *ends])
            self.reference_layout = replace(layout, edges=edges)
            self.reference_exposure = exposure(self.reference_layout)
            if ALL_YEARS in blocks.spans and len(residents.spans) == 1:
                findings.note("The counts name no period, so the reference rates are applied for one year.")
        self.by_age = len(edges) > 2
        bands = tuple(map(band_name, pairwise(edges)))
        by = ["sex"] * (self.by_sex and tally.by_sex) + further_strata(settings)
        spans = spans_in(reference.cells)[0] if reference else blocks.spans if by_year else []
        if len(spans) > 1:
            by.append("year" if all(first == last for first, last in spans) else "period")
        by = [f"age ({', '.join(bands)})"] * self.by_age + by
        source = f"the rates in {reference.section.file.name}" if reference else "the whole map's rates"
        findings.methods.append(
            f"Expected counts use {source}{' by ' * bool(by)}{listed(by, 9)}."
            + " They are not age-standardised, since a table has no age groups." * (not self.by_age)
        )
        findings.note(findings.methods[-1])

    def standardise(self, plan: Plan, findings: Findings, *, crude: bool) -> tuple[Expectation, National]:
        """`crude` asks for a national rate even where there are no ages to standardise it by."""
        exposure = self.standardiser.exposure
        rates = self.standardiser.rates(plan.blocks)
        national = National()
        aged = len(self.layout.edges) > 2
        if (aged or crude) and self.scale_known and plan.years and plan.blocks.any():
            cases = rates.sum(axis=0) * exposure.national
            sexes = np.any(plan.blocks, axis=0)
            sexes[:PERSONS] &= ~sexes[PERSONS]
            by_age = (
                values.reshape(*sexes.shape, self.layout.shape[0], -1).sum(axis=(0, 1, 3))
                for values in (cases, exposure.national * sexes[..., None])
            )
            national = standardised_rate(self.settings.standard, self.layout.edges, *by_age)
            national = national if aged else replace(national, standard=None)
        if not self.reference or not plan.blocks.any():
            return self.standardiser.expectation(plan.blocks, rates), national

        # The map's own rates only share each area's expected count among its cells, so none may be 0.
        rates = np.maximum(rates, 1e-15) * plan.blocks[plan.blocks.any(axis=(1, 2))][..., None]
        own = exposure.apply(rates.sum(axis=0))
        expected = reference_expected(
            self.reference,
            plan,
            self.blocks.spans,
            self.reference_layout,
            self.reference_exposure,
            self.by_sex,
        )
        if expected.any():
            ratio = own.sum() / expected.sum()
            findings.note(f"{plan.name}: the whole map has {ratio:.3g} times the reference rates' cases.")
            if own.sum() > 20 and not 0.05 < ratio < 20:
                what = f"The map has {ratio:.3g} times the cases that these rates give for {plan.name}."
                remedy = "Set `per` to the person-years that a rate refers to, and give the counts' period."
                findings.refuse(what, remedy, file=self.reference.section.file)
        scale = np.divide(expected, own, out=np.zeros(len(own)), where=own > 0)
        return self.standardiser.expectation(plan.blocks, rates, scale), national
