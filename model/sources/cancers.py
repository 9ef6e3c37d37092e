"""Cancer groups: which of a table's codes or names each one takes, for which sexes and periods."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.config.sources import Cancer, Cases
from model.core.errors import AtlasError
from model.core.language import phrase
from model.core.period import Period
from model.core.series import Mask, Positions, Sex
from model.core.text import listed, name_key, spelling_key
from model.tables.labels import usual_spellings
from model.tables.rows import Rows


@dataclass(frozen=True)
class Definition:
    icd10: tuple[str, ...]
    sexes: tuple[Sex, ...] = ()  # empty for both, and persons
    years: int = 10  # pooled by default
    for_deaths: tuple[str, ...] = ()  # further codes, which death certificates use for it


RARE_SKIN = "C44R"  # our code for C44 that is known to be neither basal nor squamous cell carcinoma
# docs/cancer-groups.md gives the sources.
SHIPPED = {
    phrase("All cancers"): Definition(
        ("C00-C43", "C45-C97", "D45-D46", "D47.1", "D47.3-D47.5", RARE_SKIN), years=5, for_deaths=("C44",)
    ),
    phrase("Bowel"): Definition(("C18-C20",), years=5, for_deaths=("C26.0",)),
    phrase("Lung"): Definition(("C33-C34",), years=5),
    phrase("Melanoma"): Definition(("C43",), years=5),
    phrase("Breast"): Definition(("C50",), ("female",), years=5),
    phrase("Prostate"): Definition(("C61",), ("male",), years=5),
    phrase("Oesophageal"): Definition(("C15",)),
    phrase("Stomach"): Definition(("C16",)),
    phrase("Liver"): Definition(("C22",)),
    phrase("Pancreatic"): Definition(("C25",)),
    phrase("Cervical"): Definition(("C53",), ("female",)),
    phrase("Uterine"): Definition(("C54-C55",), ("female",)),
    phrase("Ovarian"): Definition(("C56",), ("female",)),
    phrase("Kidney"): Definition(("C64",)),
    phrase("Brain"): Definition(("C71",)),
    phrase("Thyroid"): Definition(("C73",)),
    phrase("Non-Hodgkin lymphoma"): Definition(("C82-C86",)),
    phrase("Leukaemia"): Definition(("C91-C95",)),
    phrase("Myeloma"): Definition(("C90",)),
    phrase("Head and neck"): Definition(("C00-C14", "C30-C32")),
}
UNNAMED = phrase("Cancer")
MAX_CODES = 5_000

_CODE = r"[A-Z]\d[0-9A-Z]{1,5}"  # ICD-10-CM has letters after the first digit too
_LABEL = re.compile(r"(?<=\d)(\.[-–])?[\s:–-]+[^\W\d]{3}\D*$")  # as in "C34.1 Upper lobe"
_EVERYTHING = re.compile(r"(all|total)((invasive|malignant)?(cancers?|sites?|types?|neoplasms|tumou?rs).*)?")


@dataclass(frozen=True)
class Group:
    """One cancer of the atlas. Sexes and periods are those asked for, until the data fills in the rest."""

    name: str
    members: Mask  # over the table's codes
    sexes: tuple[Sex, ...] = ()
    periods: tuple[Period, ...] = ()
    shipped: Definition | None = None  # where its codes are the shipped ones
    sexes_chosen: bool = False  # in the config
    icd10: tuple[str, ...] = ()  # its ranges of codes, where they are known


@dataclass(frozen=True)
class Coding:
    """A table's cancers. `includes[a, b]` says that the rows of code a also count the cases of code b."""

    codes: tuple[str, ...]  # sorted: ICD-10 without the dot, or names
    code: Positions  # of each row
    groups: tuple[Group, ...]
    includes: Mask
    by_icd10: bool = False

    @property
    def unreadable(self) -> Mask:
        return np.array([not (re.fullmatch(_CODE, code) if self.by_icd10 else code) for code in self.codes])


def read_coding(rows: Rows, cancers: Sequence[Cancer]) -> Coding:
    names = [name_key(cancer.name) for cancer in cancers]
    if repeated := sorted({cancer.name for cancer in cancers if names.count(name_key(cancer.name)) > 1}):
        what = f"Several [[cancer]] blocks are named {listed(repeated)}."
        raise AtlasError.of(what, "Give one block all of the sexes and periods.", place="cancer")
    by_code = any(cancer.icd10 for cancer in cancers) or (isinstance(rows.section, Cases) and not cancers)
    if "icd10" in rows and (by_code or "cancer" not in rows):
        return _by_code(rows, cancers)
    if "cancer" in rows:
        if any(cancer.icd10 for cancer in cancers):
            rows.note("it has no `icd10` column, so the cancers are matched by name.")
        return _by_name(rows, cancers)
    if len(cancers) > 1 or (by_code and isinstance(rows.section, Cases)):
        remedy = (
            'Say which it is with `columns = { icd10 = "its name" }`. For a table of one cancer, write a '
            f"single [[cancer]] block. The other columns are: {listed(rows.unused, 30) or 'none'}."
        )
        raise AtlasError.of("There is no column `icd10` or `cancer`.", remedy, file=rows.section.file)
    group = _group(cancers[0] if cancers else Cancer(name=UNNAMED), np.ones(1, bool))
    return Coding((group.name,), np.zeros(len(rows), np.int64), (group,), np.eye(1, dtype=bool))


def _group(
    cancer: Cancer, members: Mask, shipped: Definition | None = None, icd10: tuple[str, ...] = ()
) -> Group:
    sexes, periods = tuple(dict.fromkeys(cancer.sexes)), tuple(sorted(set(cancer.periods)))
    return Group(cancer.name, members, sexes, periods, shipped, bool(cancer.sexes), icd10 or cancer.icd10)


def shown_code(code: str) -> str:
    return "C44 (M > 8110)" if code == RARE_SKIN else code


def _bare(code: str) -> str:
    """Without punctuation, or the `X` or `.-` that stands for any fourth character."""
    return re.sub(r"(?<=\d)(\.?X|\.[-–])(?=$|[-–])|[.,]", "", re.sub(r"[\s*†]", "", code.upper()))


def in_ranges(codes: Sequence[str], ranges: Sequence[str]) -> Mask:
    """Which of these bare codes lie in any range, such as `C18-C20`, `C18-20` or `C26.0`."""
    members = np.zeros(len(codes), bool)
    for text in (part for item in ranges for part in item.split(",")):
        found = re.fullmatch(rf"({_CODE})(?:[-–]([A-Z]?\d[0-9A-Z]+))?", _bare(text))
        low, high = (found[1], found[2] or found[1]) if found else ("", "")
        high = low[:1] * high[:1].isdigit() + high
        if not found or low[: len(high)] > high:
            remedy = 'Write codes and ranges like ["C18-C20", "C26.0"].'
            raise AtlasError.of(f"`{text}` is not a range of ICD-10 codes.", remedy, place="cancer.icd10")
        members |= [low <= code and code[: len(high)] <= high for code in codes]
    return members & [bool(re.fullmatch(_CODE, code)) for code in codes]


def _by_code(rows: Rows, cancers: Sequence[Cancer]) -> Coding:
    labels, at = rows.distinct("icd10")
    bare = [re.sub(r"^C44\d9\d?$", RARE_SKIN, _bare(_LABEL.sub("", text[:200])[:40])) for text in labels]
    own = at
    if "morphology" in rows:
        kinds, kind = rows.distinct("morphology")
        number = pd.to_numeric(kinds.str.extract(r"^M?-?(\d{4})")[0])
        rare = (number > 8110).to_numpy()[kind] & np.array([text.startswith("C44") for text in bare])[at]
        bare, own = ([*bare, RARE_SKIN], np.where(rare, len(bare), at)) if rare.any() else (bare, at)
    distinct, code = np.unique(bare, return_inverse=True)
    codes = tuple(distinct.tolist())
    _refuse_too_many(rows, codes)
    _refuse_topography(rows, codes)
    ranges_given = labels.str.contains(r"\d\s*[-–,]\s*[A-Za-z]?\d\d").to_numpy(bool)[at]
    remedy = 'Give one code on each row, or read the column as names with `columns = { cancer = "icd10" }`.'
    rows.refuse(ranges_given, "These are ranges of codes.", remedy, quote="icd10")
    known = {name_key(name): definition for name, definition in SHIPPED.items()}
    groups = []
    for cancer in cancers or [Cancer(name=name) for name in SHIPPED]:
        shipped = None if cancer.icd10 else known.get(name_key(cancer.name))
        further = shipped.for_deaths if shipped and rows.section.event == "deaths" else ()
        if not (ranges := (shipped.icd10 if shipped else cancer.icd10) + further):
            remedy = f"Add `icd10 = [...]`, or use a shipped name: {', '.join(SHIPPED)}."
            rows.findings.refuse(f"`{cancer.name}` has no codes.", remedy, place="cancer")
        elif (members := in_ranges(codes, ranges)).any() or cancers:
            rare_skin = RARE_SKIN in codes and "C44" not in ranges
            shown = tuple(shown_code(text) for text in ranges if text != RARE_SKIN or rare_skin)
            groups.append(_group(cancer, members, shipped, shown))
    if not any(group.members.any() for group in groups):
        what = "None of the codes is in a cancer group."
        remedy = "They must be ICD-10, like C18.0. Names of cancers belong in a `cancer` column."
        if in_ranges(codes, ["A00-Z99"]).any():
            remedy = 'Add a [[cancer]] block that takes them, as in `icd10 = ["D05"]`.'
        if groups or not cancers:
            rows.refuse(np.ones(len(rows), bool), what, remedy, quote="icd10")
        rows.findings.raise_problems()
    # An extract of one cancer is no count of all cancers, which come first.
    if not cancers and any((group.members == groups[0].members).all() for group in groups[1:]):
        del groups[0]
    return Coding(codes, code[own], tuple(groups), np.eye(len(codes), dtype=bool), by_icd10=True)


def _refuse_too_many(rows: Rows, codes: Sequence[str]) -> None:
    if len(codes) > MAX_CODES:
        what = f"The column of cancers holds {len(codes):,} different values, and the limit is {MAX_CODES:,}."
        raise AtlasError.of(what, "Check that it is the right column.", file=rows.section.file)


def _refuse_topography(rows: Rows, codes: Sequence[str]) -> None:
    columns = [name for name in (*rows.unused, *rows.frame) if re.search("morph|histol", spelling_key(name))]
    remedy = "Convert the codes to ICD-10, as the IARC conversion tools do."
    if any(code.startswith("C42") for code in codes):
        sign = "C42 exists only there"
    elif (
        columns
        and isinstance(rows.section, Cases)
        and not rows.section.codes_are_icd10
        and not in_ranges(codes, ["C43", "C45-C46", "C81-C96"]).any()  # these exist only in ICD-10
    ):
        sign = f"there is a column `{columns[0]}`"
        remedy += " If they are ICD-10 already, set `codes_are_icd10 = true`."
    else:
        return
    what = (
        f"The codes look like ICD-O-3 topography ({sign}). Read as ICD-10, melanoma, leukaemia and "
        "lymphoma would vanish."
    )
    rows.refuse_table(what, remedy)


def _by_name(rows: Rows, cancers: Sequence[Cancer]) -> Coding:
    labels, at = rows.distinct("cancer")
    spellings = usual_spellings(labels, at)
    position = {name: n for n, name in enumerate(sorted(spellings))}
    codes = tuple(spellings[name] for name in position)
    code = np.array([position[name_key(text)] for text in labels])[at]
    aggregated = not isinstance(rows.section, Cases)
    if aggregated and "" in position:
        rows.refuse(code == position[""], "No cancer is named here.", "Fill it in on every row.")
    _refuse_too_many(rows, codes)

    def find(names: Sequence[str]) -> Mask:
        for name in names:
            if name_key(name) not in position:
                nearest = difflib.get_close_matches(name, codes, n=1)
                remedy = f"Did you mean `{nearest[0]}`?" if nearest else f"It has: {listed(codes, 20)}."
                if all(re.fullmatch(_CODE, _bare(text)) for text in codes if text):
                    remedy += " If these are codes, name the column as `icd10` in `columns`."
                remedy += " If only another source has it, set `events` in its [[cancer]] block."
                rows.refuse_table(f"There is no cancer `{name}`.", remedy)
        return np.isin(list(position), [name_key(name) for name in names])

    def is_everything(name: str) -> bool:
        """ALL is acute lymphoblastic leukaemia where a block contains it, or beside the other leukaemias."""
        contained = any(spelling_key(part) == "all" for cancer in cancers for part in cancer.contains)
        leukaemia = contained or (name.isupper() and not position.keys().isdisjoint(("aml", "cll", "cml")))
        return bool(_EVERYTHING.fullmatch(key := spelling_key(name))) and not (key == "all" and leukaemia)

    includes = np.eye(len(codes), dtype=bool)
    everything = np.array([is_everything(name) for name in codes]) & aggregated
    declared = {name_key(cancer.name) for cancer in cancers if "contains" in cancer.model_fields_set}
    for name, n in position.items():
        if everything[n] and name not in declared and not everything.all():
            includes[n] |= ~everything
            rows.note(f"`{codes[n]}` is taken to contain the other cancers. `contains` can say otherwise.")
    groups = []
    for cancer in cancers or [Cancer(name=name) for name in codes if name]:
        if name_key(cancer.name) in position:
            members = find([cancer.name])
            if aggregated:
                includes[position[name_key(cancer.name)]] |= find(cancer.contains)
            else:
                members |= find(cancer.contains)
        elif not cancer.contains and is_everything(cancer.name):
            members = np.ones(len(codes), bool)
        else:
            members = find(cancer.contains or [cancer.name])
        groups.append(_group(cancer, members))
    if not groups:
        raise AtlasError.of("The column of cancers is blank.", "Fill it in.", file=rows.section.file)
    for middle in range(len(codes)):
        includes[includes[:, middle]] |= includes[middle]
    if (includes & includes.T).sum() > len(codes):
        raise AtlasError.of("Two cancers contain each other.", "Correct `contains`.", place="cancer")
    return Coding(codes, code, tuple(groups), includes)
