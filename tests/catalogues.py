"""Bring the shipped catalogues up to date with the source: python -m tests.catalogues"""

import ast

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from tests.atlases import ROOT

FILES = sorted((ROOT / "data" / "locales").glob("*.po"))
TEXTS_GIVEN = {"say": 1, "phrase": 1, "say_counted": 2}


def originals():
    """Babel's own extractor does not look inside f-strings before Python 3.12."""
    found = {}
    for path in sorted(
        path for package in ("atlas_dash", "model") for path in (ROOT / package).rglob("*.py")
    ):
        calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            given = call.args[: TEXTS_GIVEN.get(getattr(call.func, "id", ""), 0)]
            if given and all(isinstance(one, ast.Constant) for one in given):
                found[tuple(one.value for one in given) if given[1:] else given[0].value] = None
    return list(found)


def read(path):
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def main():
    template = Catalog()
    for text in originals():
        template.add(text).flags.clear()
    for path in FILES:
        catalogue = read(path)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, catalogue, width=110, ignore_obsolete=True)


if __name__ == "__main__":
    main()
