"""Put an edition in a folder: its bundle, and the site that shows it.

The manifest names the bundle's files and the index page names the site's. Every other name holds a digest, so
new files lie harmlessly beside the old until those two are replaced, one straight after the other.
"""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

from model.bundle.format import INDEX, MANIFEST, SITE, Manifest, SiteFiles, file_digest
from model.bundle.read import Bundle
from model.bundle.write import manifest_bytes
from model.core.errors import AtlasError
from model.core.files import PARTIAL, replacing, write_flushed, write_whole


def site_maker() -> Callable[[Bundle], SiteFiles]:
    """The model knows nothing of the page, so the package that has one registers it."""
    for point in entry_points(group="cancer_atlas", name="site"):
        return point.load()
    raise AtlasError.of("This install cannot write the site.", "Install cancer-atlas again, with pip.")


def site_folders(out: Path) -> set[Path]:
    """Those that some edition left here. Any others are the user's."""
    return {path for path in out.glob(f"{SITE}/*") if re.fullmatch("[0-9a-f]{16}", path.name)}


def switch_to(
    manifest: Manifest, out: Path, make_site: Callable[[Bundle], SiteFiles], made: dict[str, str]
) -> None:
    """The files that `manifest` names are in `out` already.

    `made` has the digests of site files by name, and is brought up to date. A name never changes its content,
    so a file that is there and has its digest is not made again.
    """
    files = make_site(Bundle(out, Manifest.model_validate_json(manifest.model_dump_json())))
    index, kept = files.pop(INDEX)(), site_folders(out)
    try:
        for name, make in files.items():
            path = out / name
            if not (path.is_file() and file_digest(path.read_bytes()) == made.get(name)):
                write_whole(path, content := make())
                made[name] = file_digest(content)
        for name in made.keys() - files.keys():
            del made[name]
        with replacing(out / MANIFEST) as new_manifest, replacing(out / INDEX) as new_index:
            write_flushed(new_manifest, manifest_bytes(manifest))
            write_flushed(new_index, index)
    finally:
        if (out / INDEX).is_file() and (out / INDEX).read_bytes() == index:
            kept = {out.joinpath(*Path(name).parts[:2]) for name in files}
        for folder in site_folders(out) - kept:
            shutil.rmtree(folder, ignore_errors=True)
        for partial in (*out.glob(f"{PARTIAL}*.html"), *out.glob(f"{SITE}/*/**/{PARTIAL}*")):
            partial.unlink()  # left by a run that was killed
        with suppress(OSError):
            (out / SITE).rmdir()
