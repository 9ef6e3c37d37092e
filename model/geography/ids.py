"""Matching a table's area ids to the boundaries'."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from model.core.series import Floats, Positions
from model.core.text import listed
from model.geography.map import Geography
from model.tables.rows import Rows
from model.tables.values import is_missing

SHAPELESS, BLANK, UNKNOWN, NOT_KEPT, WHOLE_MAP = -1, -2, -3, -4, -5
NOT_CHOSEN = (NOT_KEPT, WHOLE_MAP)  # nothing is lost with these
OFF_MAP = {
    SHAPELESS: "unlocated: the area has no shape",
    BLANK: "unlocated: no area is given",
    UNKNOWN: "the area is not in the boundaries",
    NOT_KEPT: "the area is not among those kept",
    WHOLE_MAP: "totals for the whole map",
}


def _loose(text: str) -> str:
    """An id without what a spreadsheet may add or take: leading zeros, `.0` and capitals."""
    found = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return found[1] if found else " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def match_ids(labels: Iterable[str], ids: Sequence[str]) -> Positions:
    """Each label's position in `ids`, or UNKNOWN. A loose match counts only where it is unique."""
    exact = {text: at for at, text in enumerate(ids)}
    labels = list(labels)
    loose: dict[str, int] = {}
    if not exact.keys() >= set(labels):
        keys = [_loose(text) for text in ids]
        uses = Counter(keys)
        loose = {text: at for at, text in enumerate(keys) if uses[text] == 1}
    found = [exact[text] if text in exact else loose.get(_loose(text), UNKNOWN) for text in labels]
    return np.array(found, np.int64)


def _past_prefix(labels: list[str], ids: list[str]) -> Positions:
    """Matches where one side's ids all start alike, as `SA310101` for `10101`. Digits alone are no prefix."""

    def shortened(texts: list[str]) -> Iterator[list[str]]:
        stem = os.path.commonprefix([text for text in texts if text[-1:].isdigit()])  # noqa: RUF071
        for prefix in (stem[:end] for end in range(len(stem) + 1)):
            if re.search("[A-Za-z]", prefix):
                yield [text.removeprefix(prefix) for text in texts]

    tries = [*((own, ids) for own in shortened(labels)), *((labels, own) for own in shortened(ids))]
    best = max((match_ids(*pair) for pair in tries), key=lambda found: (found >= 0).sum(), default=None)
    return best if best is not None and (best >= 0).mean() > 0.5 else np.full(len(labels), UNKNOWN)


def area_positions(
    rows: Rows,
    geography: Geography,
    column: str = "area_id",
    *,
    cases: Floats | None = None,
    unknown_ok: bool = False,
) -> Positions:
    """Each row's position in the areas, or one of the negative codes in OFF_MAP.

    Unknown areas are refused unless `unknown_ok` or the config leaves them out. `cases` is the number
    that each row stands for, so that the message can say how many are affected.
    """
    labels, codes = rows.distinct(column)
    texts, ids = labels.tolist(), [*geography.areas.index.tolist(), *geography.shapeless, *geography.not_kept]
    found = match_ids(texts, ids)
    if not (found >= 0).any():
        found = _past_prefix(texts, ids)
    changed = sorted(
        (text, ids[at]) for text, at in zip(texts, found.tolist(), strict=True) if at >= 0 and text != ids[at]
    )
    if changed:
        text, known = changed[0]
        rows.note(
            "ids that differ from the boundaries' only in a prefix, leading zeros, `.0` or capitals are "
            f"matched ({len(changed):,}), such as `{text}` to `{known}`."
        )
    found[found >= len(ids) - len(geography.not_kept)] = NOT_KEPT
    found[found >= len(geography.areas)] = SHAPELESS
    found[(found == UNKNOWN) & is_missing(labels)] = BLANK
    if cases is not None and not rows.section.confidential:
        # A row such as "Australia" that holds as many as all of the areas is their total.
        held = np.bincount(codes, np.nan_to_num(cases), len(labels))
        large = (
            np.isin(found, (UNKNOWN, BLANK))
            & (held >= 0.98 * held[found >= 0].sum())
            & ((found >= 0).sum() >= 5)
        )
        found[large & (held > 0)] = WHOLE_MAP
    area = found[codes]
    if not (unknown := sorted(labels[found == UNKNOWN])):
        return area

    what = f"{len(unknown):,} of its areas {'are' if len(unknown) > 1 else 'is'} not in the boundaries"
    if cases is not None:
        unknown_ok |= bool(np.isnan(cases[area == UNKNOWN]).all())  # they have no counts to lose
        what += f", with {np.nansum(cases[area == UNKNOWN]):,.0f} cases"
    what += f": {listed([text[:40] for text in unknown], 15)}."
    remedy = (
        "If these codes were changed, add a [correspondence]. If they are not part of this map, leave them "
        f"out with `leave_out_unknown_areas = true` under {rows.section.heading}."
    )
    if not (found >= 0).any():
        remedy = f"None matches. The boundaries' ids are like {listed(ids[:3])}: check `id` under [areas]."
    elif unknown_ok or rows.section.leave_out_unknown_areas:
        rows.note(f"{what} They are left out.")
        return area
    if any(re.fullmatch(r"\d[.,]\d+E\+\d+", text) for text in unknown):
        remedy = "A spreadsheet has rounded these long ids. Export the table again with the ids as text."
    rows.refuse(area == UNKNOWN, what, remedy)
    return area
