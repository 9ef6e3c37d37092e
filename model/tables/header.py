"""Find a table's header among titles, sheets and possible separators, and our columns in it."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from model.core.errors import AtlasError, Findings
from model.core.text import listed, spelling_key
from model.tables.formats import Grid
from model.tables.settings import TableFile

SHARED = {"morphology": "behaviour"}  # one column can be both, as in 8140/3


def find_header(
    section: TableFile, grids: list[Grid], wanted: Iterable[str | int], required: Sequence[str] = ()
) -> tuple[Grid, int, list[str]]:
    """The sheet or separator, and the row, that hold most of the wanted names; and that row's names."""
    keys = {spelling_key(name) for name in wanted if isinstance(name, str)}

    def fit(row: list[str]) -> tuple[int, int]:
        matches = len(keys.intersection(map(spelling_key, row)))
        return matches, sum(bool(cell.strip()) if matches else cell.strip()[:1].isalpha() for cell in row)

    if section.header_row == 0:
        grid = max(
            grids,
            key=lambda grid: (
                (len(grid.top[0]) > 1 and grid.separator != " ", len(grid.top[0])) if grid.top else (0, 0)
            ),
        )
        return grid, -1, [""] * max(map(len, grid.top), default=0)
    found = []
    for grid in grids:
        numbers = [n for n, row in enumerate(grid.top) if section.header_row in (None, n + 1) and any(row)]
        if numbers:
            header = max(numbers, key=lambda n: (fit(grid.top[n])[0], _is_wide(grid.top, n), -n))
            matches, cells = fit(grid.top[header])
            found.append(((matches, 0 if grid.separator == " " else cells), grid, header))
    if not found:
        raise AtlasError.of("There is no table here: it is empty.", "Export it again.", file=section.file)
    best, grid, header = max(found, key=lambda item: item[0])
    names = [" ".join(cell.strip(' "').split()) for cell in grid.top[header]]
    # Such a row is data, and perhaps a patient's, so it is never quoted.
    digits = [word[:1].isdigit() for name in names for word in name.split()[:1] * bool(name)]
    if (
        not best[0]
        and section.header_row is None
        and (any(digits) if section.confidential else digits[:1] == [True])
    ):
        remedy = "Add one, or set `header_row = 0` and give positions, as in `columns = { area_id = 1 }`."
        raise AtlasError.of("There is no header: no row names the columns.", remedy, file=section.file)
    if header > 0:  # a header in two rows repeats a unit, or leaves gaps, below the names
        above = [*grid.top[header - 1], *[""] * len(names)]
        names = [
            above[at].strip() or name if names.count(name) > 1 else name for at, name in enumerate(names)
        ]
    rivals = [other for score, other, _ in found if score == best or score[0] == best[0] > 0]
    if grid.sheet and len(rivals) > 1:
        _refuse_sheets(section, rivals, names, required)
    return grid, header, names


def side_by_side(grid: Grid, header: int, wanted: Iterable[str | int]) -> dict[str, list[str]]:
    """Where wanted names repeat under headings in the row above: for each heading, the names that go with
    it.
    """
    names, above = ([" ".join(cell.split()) for cell in grid.top[max(at, 0)]] for at in (header, header - 1))
    keys = [spelling_key(name) for name in names]
    if header < 1 or not any(keys.count(spelling_key(str(name))) > 1 for name in wanted):
        return {}
    above = [*above, *[""] * len(names)][: len(names)]
    first = next(at for at, key in enumerate(keys) if key and keys.count(key) > 1)
    labels = pd.Series(above).replace("", None).ffill().tolist()
    if pd.isna(labels[first]):
        return {}
    start = labels.index(labels[first])
    shared = [name or upper for name, upper in zip(names[:start], above, strict=False)]
    blocks = {
        label: [
            *shared,
            *(name * (own == label) for name, own in zip(names[start:], labels[start:], strict=True)),
        ]
        for label in labels[start:]
    }
    return blocks if len(blocks) > 1 else {}


def _refuse_sheets(section: TableFile, grids: list[Grid], names: list[str], required: Sequence[str]) -> None:
    remedy = section.remedy_for_sheets([grid.sheet for grid in grids])
    titles = [f'"{grid.sheet}" ({sheet_title(grid)})'.removesuffix(" ()") for grid in grids]
    findings = Findings()
    findings.refuse(f"Several sheets could hold the table: {listed(titles, 8)}.", remedy, file=section.file)
    with findings.collecting():
        column_positions(
            section, names, {name: section.columns.get(name, name) for name in required}, required
        )
    findings.raise_problems()


def _is_wide(top: list[list[str]], number: int) -> bool:
    """Whether a row has about as many cells as the table's rows, which a title does not."""
    widths = sorted(sum(map(bool, row)) for row in top[number : number + 20])
    return sum(map(bool, top[number])) >= max(widths[-1] * 0.8, 2)


def sheet_title(grid: Grid) -> str:
    titles = [" ".join(row).strip() for row in grid.top[:10] if sum(map(bool, row)) == 1]
    return max(titles, key=len, default="")[:120]


def column_positions(
    section: TableFile, names: list[str], wanted: Mapping[str, str | int], required: Sequence[str]
) -> dict[str, int]:
    findings = Findings()
    positions = {}
    for ours, theirs in wanted.items():
        if isinstance(theirs, int):
            matches = [theirs - 1] * (theirs <= len(names))
        elif spelling_key(theirs) in {spelling_key(str(name)) for name in _taken(section, ours)}:
            matches = []
        else:
            matches = [at for at, name in enumerate(names) if name == theirs]
            matches = matches or [
                at for at, name in enumerate(names) if spelling_key(name) == spelling_key(theirs)
            ]
        if len(matches) > 1:
            remedy = f"Say which by its position, as in `columns = {{ {ours} = {matches[0] + 1} }}`."
            findings.refuse(f"Several columns are named `{theirs}`.", remedy, file=section.file)
        elif matches:
            positions[ours] = matches[0]
        elif ours in required:
            guess = next(iter(difflib.get_close_matches(str(theirs), names, n=1)), "its name")
            has = listed([name[:40] for name in names if name], 30) or f"{len(names)} columns"
            remedy = f'Say which it is with `columns = {{ {ours} = "{guess}" }}`. The file has: {has}.'
            findings.refuse(f"There is no column `{theirs}`.", remedy, file=section.file, setting="columns")
    findings.raise_problems()
    return {ours: at for ours, at in positions.items() if at + 1 not in _taken(section, ours)}


def _taken(section: TableFile, ours: str) -> list[str | int]:
    """The names and positions that `columns` gives to others, so that this one is not found there unasked."""
    if ours in section.columns:
        return []
    return [theirs for other, theirs in section.columns.items() if other != SHARED.get(ours)]
