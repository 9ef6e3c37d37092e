"""A registry's own gettext catalogues: its names, notes, rewordings and further languages."""

import io
import re
from pathlib import Path

from model.config.file import Config
from model.core.errors import AtlasError, Findings
from model.core.language import ENGLISH, GAP, Texts, as_tuple, shipped_file, shipped_texts
from model.core.text import listed

COMPLETE = "de"  # every shipped catalogue has every sentence
LARGEST = 20 * 2**20
# Babel takes any first and last character for quotation marks.
LINE = re.compile(r'(#.*|(msgid|msgid_plural|msgctxt|msgstr(\[\d+\])?)?\s*"([^"\\]|\\.)*")?')


def read_catalogues(config: Config, findings: Findings) -> dict[str, Texts]:
    catalogues = {}
    for code in config.languages:
        file, known = config.catalogue(code), code.partition("-")[0] == ENGLISH or shipped_file(code).exists()
        with findings.collecting():
            if file.exists():
                catalogues[code] = _read(file, findings)
                if not known and (lacking := shipped_texts(COMPLETE).keys() - catalogues[code].keys()):
                    findings.note(f"{file.name}: {len(lacking):,} of the page's texts will stay in English.")
            elif not known:
                names = listed(sorted(path.stem for path in shipped_file(code).parent.glob("*.po")), 9)
                remedy = (
                    f"`atlas translate CONFIG {code}` starts that file. The shipped languages are {names}."
                )
                raise AtlasError.of(f"There are no texts for the language `{code}`.", remedy, file=file)
    return catalogues


def _read(file: Path, findings: Findings) -> Texts:
    from babel.messages.pofile import PoFileError, read_po

    from model.tables.formats import text_encoding

    if file.stat().st_size > LARGEST:
        raise AtlasError.of(f"This is larger than the limit of {LARGEST >> 20} MB.", file=file)
    content = file.read_bytes()
    try:
        text = content.decode(text_encoding(content)).removeprefix("\ufeff")
        for number, line in enumerate(io.StringIO(text, None), 1):
            if not LINE.fullmatch(line.strip()):
                raise ValueError(f"look at the quotation marks in line {number}")
        messages = [one for one in read_po(io.StringIO(text, None), abort_invalid=True) if one.id]
    except (PoFileError, ValueError, IndexError) as error:
        remedy = (
            'Each text is two lines: `msgid "the original"`, then `msgstr "yours"`. Inside one, write \\".'
        )
        raise AtlasError.of(f"This is not a gettext catalogue: {error}.", remedy, file=file) from error
    if doubtful := sum(one.fuzzy for one in messages):
        findings.note(f"{file.name}: texts that are marked fuzzy are not used: {doubtful:,}.")
    texts = {}
    for one in messages:
        originals, forms = as_tuple(one.id), as_tuple(one.string or "")
        if one.fuzzy or not all(forms):
            continue
        texts[originals[0]] = tuple("".join(c for c in form if c >= " " or c == "\n") for form in forms)
        gaps = set(GAP.findall(originals[-1]))
        spare = {"count"} if one.pluralizable else set()
        if originals[0] in shipped_texts(COMPLETE) and any(
            (set(GAP.findall(form)) ^ gaps) - spare for form in forms
        ):
            wanted = listed(f"{{{gap}}}" for gap in sorted(gaps)) or "none"
            findings.refuse(
                f"The gaps in braces do not match in line {one.lineno}.", f"It needs {wanted}.", file=file
            )
    return texts
