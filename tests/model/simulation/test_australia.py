import numpy as np
import pytest

from model.config.file import load_config
from model.core.errors import AtlasError
from model.simulation.australia import write_example
from model.simulation.australia_map import simulate_areas
from model.study.prepare import prepare


@pytest.fixture(scope="module")
def config_path(tmp_path_factory):
    return write_example(tmp_path_factory.mktemp("australia"))


@pytest.fixture(scope="module")
def study(config_path):
    return prepare(load_config(config_path))


def test_the_example_is_labelled_and_small_enough_to_cache(config_path, study):
    assert load_config(config_path).simulated
    assert len({series.name.cancer for series in study.series}) >= 10
    assert len(study.series) <= 57
    assert not any(series.no_map for series in study.series)


def test_the_map_is_whole_and_the_same_for_a_seed(study):
    areas = study.geography.areas
    assert len(areas) == 2150
    assert areas["name"].is_unique
    assert len(study.geography.added_links) <= 3  # Tasmania, and perhaps an island
    assert areas.to_crs("EPSG:3577").area.sum() == pytest.approx(7.69e12, rel=0.01)
    assert areas.loc[study.places.query("name == 'Hobart'")["area_id"], "state"].tolist() == ["Tasmania"]
    assert simulate_areas(np.random.default_rng(1))[0].geometry.geom_equals(areas.geometry).all()


def test_melanoma_varies_more_than_lung_cancer_and_lung_more_than_bowel(study):
    def spread(cancer):
        """The sd of the true ratios over all periods, by taking the Poisson noise from the raw ones."""
        periods = [s.data for s in study.series if str(s.name).startswith(f"{cancer} SIR, persons")]
        observed, expected = sum(one.by_area(2150)[[0, 2]] for one in periods)
        seen = expected > 0
        return np.sqrt(
            (((observed - expected) ** 2 - observed)[seen] / expected[seen]).sum() / expected.sum()
        )

    assert [spread(cancer) for cancer in ("Melanoma", "Lung", "Bowel")] == pytest.approx(
        [0.35, 0.22, 0.11], abs=0.04
    )


def test_existing_files_are_not_replaced(tmp_path):
    (tmp_path / "cases.csv").write_text("mine")
    with pytest.raises(AtlasError, match=r"would replace cases\.csv"):
        write_example(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("cases.csv", "mine")]
