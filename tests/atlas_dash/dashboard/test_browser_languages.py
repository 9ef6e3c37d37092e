"""The pseudo-language has no Latin letters, so any Latin word that shows was not translated."""

import re

import pytest
from babel.messages.pofile import write_po
from matplotlib.text import Text

from atlas_dash.figures import write_figures
from atlas_dash.translate import write_catalogue
from model import Atlas
from model.bundle.read import Bundle
from model.core.language import as_tuple
from tests.atlas_dash.bundles import MARKUP, publish
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import eventually
from tests.catalogues import originals, read
from tests.yearly import IDS, SCREENING, write_yearly

PSEUDO = "ru"
# Why a fit failed is a command's message, and is never published.
NEVER_TRANSLATED = re.compile(r"English|\d km|It did not converge|\((Duncan|Leroux)\b.*?\)")
EVERY_TEXT = """() => {
  const found = [document.title, ...written];
  for (const one of document.body.querySelectorAll(":not(script, style)")) {
    for (const name of ["aria-label", "aria-valuetext", "title", "placeholder", "alt", "label"])
      found.push(one.getAttribute(name));
    found.push(...[...one.childNodes].map((node) => node.nodeType === Node.TEXT_NODE && node.data));
    for (const trace of one.matches(".js-plotly-plot") ? (one.data ?? []) : [])
      found.push(...[trace.hovertext].flat());
  }
  return found.filter(Boolean).map((text) => String(text).replace(/<\\/?(b|br)>/g, ""));
}"""


def disguised(text):
    return re.sub(r"\{\w+\}|[^\W\d]", lambda found: found[0] if found[0][1:] else "ж", text)


def latin(texts):
    return {text for text in texts if re.search("[A-Za-z]{2}", NEVER_TRANSLATED.sub("", text))}


def walk(reader, *queries):
    """The Latin words in each view, with every tab and every saved image, and in the tour and a search."""
    page, found = reader.record_writing().page, set()

    def look():
        page.wait_for_load_state("networkidle")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100)))")
        found.update(latin(page.evaluate(EVERY_TEXT)))

    for query in queries:
        reader.open(f"lang={PSEUDO}&{query}")
        look()
        for tab in page.get_by_role("tab").all()[::-1]:
            tab.click()
            look()
        images = page.locator("#saves button:enabled").filter(has_not_text="(жжж)").all()
        for image in images if page.is_visible("#download") else ():
            page.click("#download summary")
            with page.expect_download():
                image.click()
        look()
    page.fill("#search input, input#search", "0")
    look()
    page.click("#start-tour")
    while page.locator("#tour").is_visible():
        look()
        page.click("#tour .primary")
    return found


@pytest.fixture(scope="module")
def planning(tmp_path_factory):
    """Translated as a registry would: by filling in what `atlas translate` wrote."""
    config = write_yearly(tmp_path_factory.mktemp("pseudo"), extra="[trends]\n" + SCREENING)
    config.write_text(f'languages = ["en", "{PSEUDO}"]\n' + config.read_text())
    path = write_catalogue(Atlas(config), PSEUDO)
    catalogue = read(path)
    for one in list(catalogue)[1:]:
        text = disguised(as_tuple(one.id)[-1])
        one.string = (text,) * catalogue.num_plurals if one.pluralizable else text
    with path.open("wb") as file:
        write_po(file, catalogue)
    return Atlas(config).publish(config.parent.with_name("pseudo-site"), jobs=1).bundle


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """The small bundle, which has every kind of series, without names for its areas."""
    own = ("Test <i>Atlas</i>", "A test registry", "First note.", MARKUP, "Port", "Too few deaths.", "World")
    own += ("State", "Income class", "West", "East", "Class 0", "Class 1", "Class 2", "smoking", "../x")
    texts = {as_tuple(text)[0]: tuple(map(disguised, as_tuple(text))) for text in (*originals(), *own)}
    folder = tmp_path_factory.mktemp("varied")
    publish(folder, named=False, languages=("en", PSEUDO), catalogues={PSEUDO: texts})
    return Bundle.open(folder)


def test_no_view_of_trends_indicators_or_numbers_has_untranslated_text(reader, planning):
    pin = f"pin={IDS[0]}"
    with servers.static(planning.folder) as reader.address:
        found = walk(
            reader,
            f"measure=sir_change&{pin}",
            f"measure=sir_change&year=2010&{pin}&highlight=verdict:2",
            f"cancer=Screening&{pin}&show=excess",
            f"cancer=Lung&cancer2=Screening&show=pair&{pin}&highlight=pair:2,0",
        )
        reader.page.close()
    assert found == set()


def test_no_other_view_has_untranslated_text(reader, varied):
    with servers.static(varied.folder) as reader.address:
        found = walk(
            reader,
            "cancer=Brain",
            "cancer=Breast&measure=ehr&pin=A59",
            "cancer=Breast&measure=sir&pin=A35&pin=0",
            "cancer=Lung&measure=ehr&cancer2=../x&pin=A24&shading=off",
            "cancer=Lung",
        )
        reader.page.close()
    assert found == set()


def test_no_print_figure_has_untranslated_text(planning, varied, tmp_path, monkeypatch):
    drawn, draw = set(), Text.draw
    monkeypatch.setattr(Text, "draw", lambda text, by: (drawn.add(text.get_text()), draw(text, by)))
    for bundle in (planning, varied):
        write_figures(bundle, tmp_path, format="svg", areas=[bundle.names.index[0]], language=PSEUDO, jobs=1)
    assert latin(drawn) == set() and len(drawn) > 40


def test_the_switch_keeps_the_view_and_a_reader_fetches_only_their_own_language(reader, site):
    publish(site, languages=("en", "de"), catalogues={"de": {"Lung": (MARKUP,), "Highbury": ("Hochburg",)}})
    page = reader.open("cancer=Lung&pin=A35").page
    assert [url for url in reader.requests if "/de/" in url] == []
    reader.requests.clear()
    reader.choose("lang", "Deutsch")
    reader.sees("#area", "schätzungsweise 23 % über dem Landesdurchschnitt")
    for selector, text in (("#area", "Hochburg"), ("#area", "SIR 1,23"), ("#heading", MARKUP)):
        reader.sees(selector, text)
    eventually(lambda: (reader.query("lang"), reader.query("pin")), (["de"], ["A35"]))
    assert page.get_attribute("html", "lang") == "de" and reader.violations() == []
    assert [url for url in reader.requests if "/en/" in url] == []
