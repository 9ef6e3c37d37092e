"""A site is a pure mapping from a bundle to files."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pydantic_core import to_json

from atlas_dash.dashboard import columns, downloads, payloads, shapes, trends
from atlas_dash.dashboard.edition import Edition, assets, code_folder
from atlas_dash.dashboard.panels import tab_file, tabs
from atlas_dash.site.static import dash_files
from model.bundle.format import SiteFiles
from model.bundle.read import Bundle
from model.core.errors import AtlasError
from model.core.language import speaking


def site_files(edition: Edition) -> SiteFiles:
    """What holds words is in a folder for each language, so that a reader fetches only their own."""
    figures = edition.figures
    bundle, manifest, shards = figures.bundle, figures.manifest, columns.Shards(figures)
    files = dash_files(edition)
    files |= {f"{code_folder()}/{path.name}": path.read_bytes for path in assets()}

    def add(folder: str, name: str, make: Callable[..., Any], *arguments: Any) -> None:
        files[f"{folder}/{name}.json"] = lambda: to_json(make(*arguments), fallback=_component)

    def add_words(folder: str, name: str, make: Callable[..., Any], *arguments: Any) -> None:
        for language in edition.languages:
            add(f"{folder}/{language.code}", name, speaking(language)(make), *arguments)

    estimates = lru_cache(1)(bundle.estimates)
    add(edition.frame_folder, "map", shapes.map_payload, edition)
    add(edition.frame_folder, "search", payloads.search_payload, edition)
    add_words(edition.frame_folder, "map", shapes.map_words, edition)
    add_words(edition.folder, "catalogue", payloads.catalogue, edition)
    for entry in bundle.ready:
        folder = edition.series_folder(entry)
        add(folder, "series", lambda one: columns.series_payload(estimates(one)), entry)
        add_words(folder, "series", lambda one: columns.series_words(manifest, estimates(one)), entry)
        add(folder, "waves", lambda one: columns.waves_payload(estimates(one)), entry)
        if entry.steps:
            add(folder, "steps", lambda one: trends.steps_payload(estimates(one).steps), entry)
            add_words(folder, "steps", lambda one: trends.steps_words(manifest, estimates(one).steps), entry)
        files[f"{folder}/areas.csv"] = partial(downloads.areas_csv, bundle, entry)
        if edition.groupings:
            files[f"{folder}/groups.csv"] = partial(downloads.groups_csv, bundle, entry)
    for name, tab in tabs(edition).items():
        if tab.of_atlas:
            add_words(*tab_file(edition, name, "", ""), tab.of_atlas, edition)
        if tab.of_series:
            for entry in manifest.series:
                folder, file = tab_file(edition, name, entry.name.slug, edition.series_folder(entry))
                add_words(folder, file, tab.of_series, edition if tab.reads_page else figures, entry)
    for number in range(shards.count if "profile" in tabs(edition) else 0):
        add(figures.folder, f"areas-{number}", shards.payload, number)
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
