import pytest

from model.config.file import input_files, load_config
from model.core.errors import AtlasError
from tests.atlases import ROOT
from tests.settings_page import page

AREAS = '[areas]\nfile = "a.gpkg"\n'


def load(folder, text, encoding="utf-8"):
    (folder / "atlas.toml").write_text(text, encoding=encoding)
    return load_config(folder / "atlas.toml")


def test_paths_are_relative_to_the_config_even_with_a_byte_order_mark(tmp_path):
    config = load(tmp_path, AREAS + '[counts]\nfile = "in/c.csv"', "utf-8-sig")
    assert set(input_files(config)) == {tmp_path / "a.gpkg", tmp_path / "in/c.csv", tmp_path / "en.po"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (AREAS + "[model]\nchain = 2", "model.chain: There is no such setting. Did you mean `chains`?"),
        (
            AREAS + '[[cancer]]\nname = "x"\nsex = ["male"]',
            "cancer[1].sex: There is no such setting. Did you mean `sexes`",
        ),
        (AREAS + 'title = "x"', "Move it above the first [section]"),
        (AREAS + "[model]\nrho = 1.5", "model.rho"),
        (AREAS + "[model]\nsir_prior = {}", "give either inverse_gamma"),
        ("version = 2\nnew_key = 1\n" + AREAS, "Upgrade"),
        ('[areas]\nfile = "C:\\data\\a.shp"', "a Windows path needs single ones"),
        (AREAS + 'groups = "state"', 'Write ["state"].'),
        (AREAS + '[cancer]\nname = "x"', "Write [[cancer]]."),
        ('areas = "a.gpkg"', "Write [areas]"),
        (AREAS + '[cases]\nfile = "c"\nfollow_up_end = "31/12/2019"', "like 2019-12-31"),
        ("", "areas: This setting is required"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(AtlasError) as error:
        load(tmp_path, text)
    assert words in str(error.value)


def test_every_mistake_is_listed_at_once(tmp_path):
    with pytest.raises(AtlasError) as error:
        load(tmp_path, "seed = -1\n" + AREAS + "[model]\ndraws = 1\nchans = 2")
    assert len(error.value.problems) == 3


def test_the_docs_have_every_setting():
    assert (ROOT / "docs/configuration.md").read_text(encoding="utf-8") == page()
