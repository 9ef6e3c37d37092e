import pytest
from typer.testing import CliRunner

from atlas_dash.cli import app
from model import Atlas
from model.core.errors import AtlasError
from model.core.language import own, say, speaking
from tests.yearly import write_yearly

LUNG = 'msgid "Lung"\nmsgstr "Lungenkrebs für alle"\n'


def atlas_in(folder, code, catalogue=None):
    config = write_yearly(folder, extra="")
    config.write_text(f'languages = ["{code}"]\n' + config.read_text())
    if catalogue is not None:
        (folder / f"{code}.po").write_bytes(catalogue)
    return Atlas(config)


@pytest.mark.parametrize(
    "saved",
    [
        LUNG.encode(),
        LUNG.encode("utf-8-sig"),
        LUNG.encode("utf-16"),
        LUNG.replace("\n", "\r\n").encode("cp1252"),
    ],
)
def test_a_registry_rewords_a_shipped_text_however_it_saves_the_file(tmp_path, saved):
    with speaking(atlas_in(tmp_path, "de", saved).fit(jobs=1).manifest.language("de")):
        assert (own("Lung"), say("Table")) == ("Lungenkrebs für alle", "Tabelle")


@pytest.mark.parametrize(
    ("code", "catalogue", "cause"),
    [
        ("sv", None, "no texts for the language `sv`"),
        ("de", b'msgid "Source: {source}"\nmsgstr "Quelle: {quelle}"\n', "line 1.*needs .*source"),
        ("de", b"Lung = Lunge\n", "not a gettext catalogue"),
        ("de", b'msgid "West"\nmsgstr "Westen\n', "quotation marks in line 2"),
        ("de", b'msgid "West"\nmsgstr Westen\n', "quotation marks in line 2"),
    ],
)
def test_a_catalogue_that_cannot_work_is_refused_by_name(tmp_path, code, catalogue, cause):
    with pytest.raises(AtlasError, match=cause):
        atlas_in(tmp_path, code, catalogue).fit(jobs=1)


def test_translate_lists_the_registrys_texts_and_never_overwrites(tmp_path):
    arguments = ["translate", str(write_yearly(tmp_path, extra="")), "de"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert "#. Now: Lunge\n" in (written := (tmp_path / "de.po").read_text(encoding="utf-8"))
    assert "exists already" in str(CliRunner().invoke(app, arguments).exception)
    assert (tmp_path / "de.po").read_text(encoding="utf-8") == written
