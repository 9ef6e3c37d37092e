"""Settings that were given and could have no effect, so that the map is not the one that was asked for."""

import re
from collections.abc import Iterator, Sequence

from model.config.file import Config
from model.core.errors import Doubt
from model.core.series import Series
from model.core.text import toml_value
from model.measures import MEASURES
from model.sources.population import Residents


def of_config(config: Config, series: Sequence[Series], *, standardised: bool) -> Iterator[Doubt]:
    """`standardised` says whether any expected count was made from populations."""
    survival = bool(config.life_table or config.follow_up)
    for given, setting, used, why in (
        (
            config.standardisation.age_groups or config.standardisation.strata,
            "`age_groups` or `strata`",
            standardised,
            "no expected count is made from populations",
        ),
        (
            config.reference_rates,
            "[reference_rates]",
            standardised,
            "no expected count is made from populations",
        ),
        (
            any(block.years for block in config.coverage),
            "[[coverage]]",
            any(one.name.span.first for one in series),
            "no table has years",
        ),
        (
            config.covariates,
            "[covariates]",
            any(MEASURES[one.name.measure].takes_covariates for one in series),
            "no model here takes any",
        ),
        ("survival" in config.model_fields_set, "[survival]", survival, "there is no [life_table]"),
        (config.cancer, "[[cancer]]", bool(series), "imported estimates are shown as they are"),
    ):
        if given and not used:
            yield Doubt("settings", f"{setting} has no effect, since {why}.", "Take it out of the config.")


def of_sheets(residents: Residents, series: Sequence[Series]) -> Iterator[Doubt]:
    """One year's sheet of populations, where the workbook has others nearer to the years that are mapped."""
    sheet, years = (
        residents.section.sheet or "",
        [year for one in series for year in one.name.span.years if year],
    )
    named = {name: int(found[0]) for name in residents.sheets if (found := re.search(r"(19|20)\d\d", name))}
    alike = {
        name: year for name, year in named.items() if re.sub(r"\d", "", name) == re.sub(r"\d", "", sheet)
    }
    if years and sheet in alike and alike[sheet] not in years and len(residents.spans) == 1:
        distance = {name: min(abs(year - other) for other in years) for name, year in alike.items()}
        if min(distance.values()) < distance[sheet]:
            parts = toml_value([{"sheet": name, "year": year} for name, year in alike.items()])
            what = (
                f"The sheet `{sheet}` stands for every year, though others are nearer to the years that are "
                "mapped."
            )
            yield Doubt(
                "settings", what, f"In place of `sheet`, set `parts = {parts}`.", residents.section.file
            )
