"""A site is a pure mapping from a bundle to files."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import to_json

from atlas_dash.dashboard import downloads, payloads, trends
from atlas_dash.dashboard.app import create_app
from atlas_dash.dashboard.edition import Edition, assets, code_folder
from atlas_dash.dashboard.panels import tabs
from atlas_dash.dashboard.shapes import map_payload
from atlas_dash.site.static import dash_files
from model.bundle.format import SiteFiles
from model.bundle.read import Bundle
from model.core.errors import AtlasError


def site_files(edition: Edition) -> SiteFiles:
    bundle, frame, shards = edition.bundle, edition.frame_folder, payloads.Shards(edition)
    files = dash_files(create_app(edition), edition)
    files |= {f"{code_folder()}/{path.name}": path.read_bytes for path in assets()}

    def add(path: str, make: Callable[..., Any], *arguments: Any) -> None:
        files[f"{path}.json"] = lambda: to_json(make(*arguments), fallback=_component)

    add(f"{frame}/map", map_payload, edition)
    add(f"{frame}/search", payloads.search_payload, edition)
    add(f"{edition.folder}/catalogue", payloads.catalogue, edition)
    for entry in bundle.ready:
        folder = edition.series_folder(entry)
        add(
            f"{folder}/series",
            lambda one: payloads.series_payload(bundle.manifest, bundle.estimates(one)),
            entry,
        )
        if entry.steps:
            add(f"{folder}/steps", trends.steps_payload, edition, entry)
        files[f"{folder}/areas.csv"] = partial(downloads.areas_csv, bundle, entry)
        if edition.groupings:
            files[f"{folder}/groups.csv"] = partial(downloads.groups_csv, bundle, entry)
    for name, tab in tabs(edition).items():
        if tab.of_atlas:
            add(f"{edition.folder}/tab-{name}", tab.of_atlas, edition)
        if tab.of_series:
            for entry in edition.manifest.series:
                add(f"{edition.series_folder(entry)}/tab-{name}", tab.of_series, edition, entry)
    for number in range(shards.count if "profile" in tabs(edition) else 0):
        add(f"{edition.folder}/areas-{number}", shards.payload, number)
    return files


def _component(component: Any) -> dict[str, Any]:
    """Dash lists the properties in an order that differs from run to run."""
    fields = component.to_plotly_json()
    return fields | {"props": dict(sorted(fields["props"].items()))}


def public_files(bundle: Bundle) -> SiteFiles:
    """What publishing writes beside a bundle. It finds this by the entry point in `pyproject.toml`."""
    if bundle.manifest.private:
        raise AtlasError.of("A private bundle is never written as a site.", file=bundle.folder)
    return site_files(Edition(bundle))
