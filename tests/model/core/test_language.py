import re

import pytest

from model.core.language import GAP, Language, as_tuple, joined, number, percent, say_counted, speaking
from tests.catalogues import FILES, originals, read


def test_five_languages_are_shipped():
    assert [path.stem for path in FILES] == ["de", "es", "fr", "nl", "pt"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_catalogue_has_every_text_with_the_same_gaps(path):
    catalogue = read(path)
    assert "Model-translated" in catalogue.header_comment
    assert {one.id for one in catalogue if one.id} == set(originals()), "python -m tests.catalogues"
    for one in filter(lambda one: one.id, catalogue):
        english = as_tuple(one.id)[-1]
        for form in as_tuple(one.string):
            assert form and not one.fuzzy, english
            assert set(GAP.findall(form)) == set(GAP.findall(english)), english
            assert not re.search("[{}]", GAP.sub("", form)) and form.count("|") == english.count("|"), english


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("en", ["12,345.68", "−0.5", "0", "23%", "0 areas", "1 area", "1,000 areas", "a, b and c"]),
        ("de", ["12.345,68", "−0,5", "0", "23 %", "0 Gebiete", "1 Gebiet", "1.000 Gebiete", "a, b und c"]),
        ("fr", ["12 345,68", "−0,5", "0", "23 %", "0 zone", "1 zone", "1 000 zones", "a, b et c"]),
        ("pt-BR", ["12.345,68", "−0,5", "0", "23%", "0 área", "1 área", "1.000 áreas", "a, b e c"]),
    ],
)
def test_numbers_plurals_and_lists_follow_the_language(code, wanted):
    with speaking(Language(code)):
        found = [number(12345.678, 2), number(-0.5, 3, trim=True), number(-0.2), percent(0.234)]
        found += [say_counted("{count} area", "{count} areas", count) for count in (0, 1, 1000)]
        assert [re.sub(r"\s", " ", text) for text in (*found, joined("abc"))] == wanted
