"""Find a table's header among titles, sheets and possible separators, and our columns in it."""

import difflib
from collections.abc import Iterable, Sequence

from model.core.errors import AtlasError, Findings
from model.core.text import listed, spelling_key
from model.tables.formats import Grid
from model.tables.settings import TableFile


def find_header(
    section: TableFile, grids: list[Grid], wanted: Iterable[str], required: Sequence[str] = ()
) -> tuple[Grid, int, list[str]]:
    """The sheet or separator, and the row, that hold most of the wanted names; and that row's names."""
    keys = {spelling_key(name) for name in wanted}

    def fit(row: list[str]) -> tuple[int, int]:
        matches = len(keys.intersection(map(spelling_key, row)))
        return matches, sum(bool(cell.strip()) if matches else cell.strip()[:1].isalpha() for cell in row)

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
    if section.confidential and not best[0] and any(name[:1].isdigit() for name in names):
        raise AtlasError.of("No row names the columns.", "Add a header row.", file=section.file)
    if header:  # a header in two rows repeats a unit, or leaves gaps, below the names
        above = [*grid.top[header - 1], *[""] * len(names)]
        names = [
            above[at].strip() or name if names.count(name) > 1 else name for at, name in enumerate(names)
        ]
    rivals = [other for score, other, _ in found if score == best or score[0] == best[0] > 0]
    if grid.sheet and len(rivals) > 1:
        _refuse_sheets(section, rivals, names, required)
    return grid, header, names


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
    section: TableFile, names: list[str], wanted: dict[str, str], required: Sequence[str]
) -> dict[str, int]:
    findings = Findings()
    taken = {spelling_key(name) for name in section.columns.values()}
    positions = {}
    for ours, theirs in wanted.items():
        if ours not in section.columns and spelling_key(theirs) in taken:
            matches = []
        else:
            matches = [at for at, name in enumerate(names) if name == theirs]
            matches = matches or [
                at for at, name in enumerate(names) if spelling_key(name) == spelling_key(theirs)
            ]
        if len(matches) > 1:
            findings.refuse(f"Several columns are named `{theirs}`.", "Keep one.", file=section.file)
        elif matches:
            positions[ours] = matches[0]
        elif ours in required:
            guess = next(iter(difflib.get_close_matches(theirs, names, n=1)), "its name")
            remedy = (
                f'Say which it is with `columns = {{ {ours} = "{guess}" }}`. '
                f"The file has: {listed([name[:40] for name in names if name], 30)}."
            )
            findings.refuse(f"There is no column `{theirs}`.", remedy, file=section.file, setting="columns")
    findings.raise_problems()
    return positions
