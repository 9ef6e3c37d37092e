"""Start a registry's catalogue for one language."""

import io
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from atlas_dash.wording import grouping_title
from model.atlas import Atlas
from model.config.file import language_code
from model.core.errors import AtlasError
from model.core.files import write_whole
from model.core.language import Language, as_tuple, shipped_file, shipped_texts
from model.sources.catalogues import COMPLETE

HEADER = """\
# Fill in msgstr wherever you want your own words. An empty one changes nothing.
# Your own texts come first. To rename an area, add a msgid with its name.
# In the page's texts, keep whatever is in {braces} as it is."""


def write_catalogue(atlas: Atlas, code: str) -> Path:
    try:
        language = Language(language_code(code))
    except ValueError as error:
        raise AtlasError.of(f"`{code}` is not a language.", f"{str(error).capitalize()}.") from None
    path = atlas.config.catalogue(language.code)
    if path.exists():
        raise AtlasError.of("This catalogue exists already.", "Edit it, or move it away first.", file=path)
    catalogue, content = Catalog(language.locale, header_comment=HEADER, fuzzy=False), io.BytesIO()
    with shipped_file(COMPLETE).open("rb") as file:
        page = [one.id for one in read_po(file) if one.id]
    for text in (*_own_texts(atlas), *page):
        now = shipped_texts(language.code).get(as_tuple(text)[0], ())
        catalogue.add(text, auto_comments=[f"Now: {form}" for form in now])
    write_po(content, catalogue, width=110)
    write_whole(path, content.getvalue())
    return path


def _own_texts(atlas: Atlas) -> list[str]:
    config = atlas.config
    study = atlas.study
    texts = [config.title, config.average, config.page.source, *config.page.paragraphs]
    texts += [text for one in study.series for text in (one.name.cancer, one.event)]
    texts += [text for one in study.imported for text in (one.entry.name.cancer, one.entry.event)]
    for grouping in study.geography.groups:
        texts += [grouping_title(grouping), *sorted(study.geography.areas[grouping].dropna().unique())]
    texts += [*config.page.zoom, config.page.tiles_credit, *(one.note for one in config.outlier)]
    if config.covariates:
        texts += [*config.covariates.labels.values(), *config.covariates.units.values()]
    return list(filter(None, texts))
