"""The tabs. Each is a pure function from an edition to components, which are saved as JSON."""

from collections.abc import Callable
from dataclasses import dataclass

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.about import about
from atlas_dash.dashboard.panels.groups import groups
from atlas_dash.dashboard.panels.parts import caption, note
from atlas_dash.dashboard.panels.profile import profile
from atlas_dash.dashboard.panels.table import table
from atlas_dash.dashboard.templates import Template
from model.bundle.format import Entry
from model.core.language import phrase


@dataclass(frozen=True)
class Tab:
    label: str
    of_series: Callable[[Edition, Entry], Template] | None = None  # saved for each series
    of_atlas: Callable[[Edition], Template] | None = None  # or saved once
    offered: Callable[[Edition], bool] = lambda _: True
    reads_page: bool = False  # otherwise `of_series` is given `Edition.figures`


def with_a_map(panel: Callable[[Edition, Entry], Template]) -> Callable[[Edition, Entry], Template]:
    """For a panel that needs the series' estimates."""

    def guarded(edition: Edition, entry: Entry) -> Template:
        if entry.status == "ready":
            return panel(edition, entry)
        return [caption(edition.manifest, wording.title(entry)), note(wording.why_no_map(entry))]

    return guarded


TABS = {
    "charts": Tab(phrase("Charts")),  # it is part of the layout
    "profile": Tab(
        phrase("All cancers here"), of_atlas=profile, offered=lambda e: len(e.manifest.series) > 1
    ),
    "groups": Tab(phrase("Groups"), with_a_map(groups), offered=lambda edition: bool(edition.groupings)),
    "table": Tab(phrase("Table"), with_a_map(table)),
    "about": Tab(phrase("About"), about, reads_page=True),
}


def tabs(edition: Edition) -> dict[str, Tab]:
    return {name: tab for name, tab in TABS.items() if tab.offered(edition)}


def tab_file(edition: Edition, name: str, series_id: str, series_folder: str) -> tuple[str, str]:
    """Its folder, and its name in each language's part of that."""
    tab = TABS[name]
    if tab.of_atlas:
        return edition.folder, f"tab-{name}"
    return (edition.folder, f"tab-{name}-{series_id}") if tab.reads_page else (series_folder, f"tab-{name}")
