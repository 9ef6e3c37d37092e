import html
import re

import numpy as np
import pandas as pd
import pytest

from atlas_dash.report import write, write_report
from model import Atlas, AtlasError
from model.bundle.table import estimates_table
from tests.atlases import AREAS, counts_table, write_atlas
from tests.maps import irregular_map
from tests.model import registry

HOSTILE = '<script>alert("`x`")</script>'
IDS = irregular_map(AREAS).areas.index


def report(config):
    out = config.parent / "report.html"
    write_report(Atlas(config), out, jobs=1)
    return out.read_text(encoding="utf-8")


def words(page):
    text = re.sub(r"<(style|svg).*?</\1>|</?(b|i|code)>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", text)).split())


def summary_row(page, name):
    return next(row for row in map(words, re.findall("<tr>.*?</tr>", page, re.S)) if row.startswith(name))


def assert_sound(page):
    assert not re.search(r"\b(nan|inf)\b|None(?!</td>)|-9223372", page)
    assert "<script" not in page
    assert not re.search(r'https?:|url\(|src=|href="(?!#|data:,)', page)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    assert "Private: this report holds counts" in words(page)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """An atlas with a series of every kind, and its report."""
    folder = tmp_path_factory.mktemp("mixed")
    table = counts_table(["Lung", "Hidden", "Reference", "Absent", HOSTILE], mean=20).astype(
        {"observed": object}
    )
    table.loc[table["cancer"] == "Absent", "observed"] = 0
    table.loc[table["cancer"] == "Reference", "expected"] *= 2
    table.loc[table["cancer"] == "Lung", "expected"] *= 1.13  # to match its total
    hidden = table.index[table["cancer"] == "Hidden"]
    table.loc[hidden[:6], ["observed", "expected"]] = ["1-4", 2.0]
    config = write_atlas(folder, table.drop(hidden[-10:]), "[model]\nsir_prior = { half_normal = 0.7 }")
    config.write_text(
        f"average = 'reference'\ntitle = '{HOSTILE}'\nsimulated = true\nseed = 7\n{config.read_text()}"
    )
    return Atlas(config), report(config)


def test_the_page_is_offline_private_and_keeps_names_as_text(mixed):
    _, page = mixed
    assert_sound(page)
    assert f"Model checks: {HOSTILE}" in words(page)
    assert "Simulated data" in words(page)
    assert page.count("<h2>Simulated.") == 4


def test_the_summary_agrees_with_the_map(mixed):
    atlas, page = mixed
    lung = estimates_table(atlas.fit()).query("cancer == 'Lung' and confidence >= 0.6")
    above = (lung["prob_above"] > 0.5).sum()
    cases = (
        pd.read_csv(atlas.path.parent / "counts.csv").query("cancer == 'Lung'")["observed"].astype(int).sum()
    )
    assert f"{cases:,} Strong {above} {len(lung) - above} " in summary_row(page, "Lung")
    assert summary_row(page, "Lung").endswith("Nothing")


def test_the_summary_says_what_needs_attention(mixed):
    _, page = mixed
    assert "about" in summary_row(page, "Hidden")
    assert "10 of 40 areas have no data" in summary_row(page, "Hidden")
    assert re.search(r"The whole map is \d\d% below its expected count", summary_row(page, "Reference"))
    assert "Not fitted" in summary_row(page, "Absent")
    assert "4 series converged" in words(page)


def test_each_fitted_series_has_every_check_and_the_methods_have_the_real_settings(mixed):
    text = words(mixed[1])
    for check in (
        "Worst of the areas",
        "Geweke tests",
        "WAIC is",
        "half-normal(0.7) As mapped",
        "half-normal(0.5)",
    ):
        assert text.count(check) == 4
    for setting in (
        "half-normal prior with scale 0.7",
        "seed 7",
        "probability of that range",
        "were supplied",
    ):
        assert setting in text
    assert f"numpy {np.__version__}" in text


def test_the_same_atlas_gives_the_same_report(mixed):
    atlas, page = mixed
    undated = [re.sub(r"Made on \S+", "", text) for text in (page, report(atlas.path))]
    assert undated[0] == undated[1]


def test_excess_deaths_covariates_and_a_fixed_rho(tmp_path):
    rng = np.random.default_rng(1)
    rows = pd.MultiIndex.from_product([IDS, range(1, 6)], names=["area_id", "follow_up_year"]).to_frame()
    rows = rows.assign(
        cancer="Lung", deaths=rng.poisson(8, len(rows)), expected_deaths=2.0, person_years=50.0
    )
    rows.to_csv(tmp_path / "follow_up.csv", index=False)
    pd.DataFrame({"area_id": IDS, "smoking": rng.random(AREAS)}).to_csv(tmp_path / "x.csv", index=False)
    extra = '[follow_up]\nfile = "follow_up.csv"\n[covariates]\nfile = "x.csv"\n[model]\nrho = 1'
    page = report(write_atlas(tmp_path, counts_table(["Lung"], mean=30), extra))
    assert_sound(page)
    text = words(page)
    assert f"{rows['deaths'].sum():,} deaths of patients from all causes" in text
    assert text.count("Rho was fixed at 1.") == 2
    assert text.count("smoking, per") == 1
    assert "Fairley" in text


def test_two_areas_with_standardised_counts(tmp_path):
    counts = "area_id,age_group,observed,population\n"
    counts += "A,15-64,30,9000\nA,65+,50,1000\nB,15-64,20,8000\nB,65+,90,2000"
    page = report(registry.write(tmp_path, "model.sir_prior = { half_normal = 0.5 }", counts=counts))
    assert_sound(page)
    assert "Moran's I is not defined" in words(page)
    assert (
        words(page).count("Expected counts use the whole map's rates by age") == 2
    )  # a note, and the methods


def test_an_added_link_and_an_extreme_count_are_shown(tmp_path):
    areas = 200
    table = counts_table(["Lung"], areas=areas).assign(observed=8, expected=8.0)
    table["observed"] = np.random.default_rng(2).poisson(table["expected"])
    table.loc[3, ["observed", "expected"]] = [7, 0.2]
    config = write_atlas(tmp_path, table, '[model]\noutliers = "smooth"', areas=areas)
    shapes = irregular_map(areas).areas.reset_index()
    shapes.loc[[0], "geometry"] = shapes.geometry[[0]].scale(0.3, 0.3)
    shapes.set_crs(3857).to_file(tmp_path / "areas.gpkg")
    page = report(config)
    assert "1 link (in red) had to be added" in words(page)
    assert re.search(r'class="added" d="m\d', page)
    assert "extreme count: A004, with 7 observed and 0.20 expected. Check the" in summary_row(page, "Lung")
    assert f"{table['area_id'][3]} 7 0.20" in words(page)


def test_too_few_cases_and_a_towering_area_need_attention(tmp_path):
    table = counts_table(["Rare", "Hospital"])
    table.loc[: AREAS - 1, ["observed", "expected"]] = [0, 0.075]
    table.loc[:2, "observed"] = 1
    table.loc[AREAS, ["observed", "expected"]] = [250, 5]
    confirmed = '[plausibility]\nconfirmed = ["expected"]\n'
    model = '[model]\nsir_prior = { half_normal = 0.5 }\noutliers = "smooth"'
    page = report(write_atlas(tmp_path, table, confirmed + model))
    assert_sound(page)
    assert "With a count under 50" in summary_row(page, "Rare")
    assert re.search(
        r"Over 10 times.*A01, with 250 observed and 5.0 expected. Look", summary_row(page, "Hospital")
    )
    page = report(write_atlas(tmp_path, table, confirmed))
    assert re.search(r"Set apart.*A01, with 250 observed", summary_row(page, "Hospital"))


def test_imported_estimates_have_nothing_to_check(tmp_path):
    page = report(registry.write(tmp_path, estimates="area_id,p10,p50,p90\nA,0.8,0.9,1.1\nB,1.1,1.2,1.4"))
    assert_sound(page)
    assert "imported, so there is nothing to check" in words(page)
    assert "Methods" not in words(page)


def test_a_failed_fit_is_explained(tmp_path, monkeypatch):
    def fail(*_):
        raise AtlasError.of("It did not converge.", "Raise `draws`.")

    monkeypatch.setattr("model.fitting.fit.fit_series", fail)
    page = report(write_atlas(tmp_path, counts_table(["Lung"])))
    assert_sound(page)
    assert "The fit failed, so there is no map. It did not converge. Raise draws." in summary_row(
        page, "Lung"
    )


def test_a_broken_check_is_an_error_after_the_rest_is_written(mixed, tmp_path, monkeypatch):
    def assess(job, fit, real=write.assess):
        if job.series.name.cancer != "Lung":
            raise MemoryError
        return real(job, fit)

    monkeypatch.setattr(write, "assess", assess)
    with pytest.raises(AtlasError, match="Hidden SIR, persons: The checks could not be made: MemoryError"):
        write_report(mixed[0], tmp_path / "report.html", jobs=1)
    assert words((tmp_path / "report.html").read_text(encoding="utf-8")).count("WAIC is") == 1
