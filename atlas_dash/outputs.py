"""What exports and figures share: where they may go, their names, and what they say of themselves."""

import math

from atlas_dash import wording
from model.bundle.format import Entry, Manifest
from model.bundle.read import Bundle
from model.core.errors import AtlasError, Problem
from model.measures import MEASURES


def require_ready(bundle: Bundle) -> None:
    if not bundle.ready:
        reasons = [
            Problem(wording.why_no_map(entry), place=str(entry.name)) for entry in bundle.manifest.series
        ]
        raise AtlasError(Problem("No series has estimates, so there is nothing to write."), *reasons)


def ratio_name(entry: Entry) -> str:
    terms = wording.terms(entry)
    return (
        wording.capital(terms.ratio_in_full)
        + f" ({terms.ratio})" * MEASURES[entry.name.measure].terms(entry.event).ratio.isupper()
    )


def about(manifest: Manifest) -> dict[str, str]:
    """What goes with the table, in the formats that have a place for it."""
    lines = {
        "Title": manifest.title,
        "Notice": " ".join(wording.notices(manifest)),
        "Source": manifest.page.source,
        "Ratios": f"A ratio of 1 is the {manifest.average}. {wording.NOT_A_RISK}",
        "Protection": wording.protection(manifest),
    }
    return {heading: text for heading, text in lines.items() if text}


def round_distance(most: float) -> float:
    """The largest of 1, 2, 5, 10, 20... that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step * power <= most * (1 + 1e-9))
