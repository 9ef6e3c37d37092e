"""The `atlas` command. Each verb imports what it needs when it runs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from model.core.errors import AtlasError

app = typer.Typer(
    help="Small-area cancer atlases from a registry's own files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold patients' rows
    rich_markup_mode=None,
)

Config = Annotated[Path, Argument(metavar="CONFIG", help="An atlas.toml.")]
Source = Annotated[Path, Argument(metavar="CONFIG|BUNDLE", help="An atlas.toml, or a published folder.")]
Work = Annotated[
    Path | None, Option(metavar="FOLDER", help="Where fits are kept, in place of .atlas beside the config.")
]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Series to fit at once. By default, one for each core.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Fit on this dask.distributed cluster.")]
Host = Annotated[str, Option(help="The address to listen on. A private atlas allows only this computer's.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]
OutFile = Annotated[Path, Option(metavar="FILE", help="The file to write.")]
OutFolder = Annotated[Path, Option(metavar="FOLDER", help="The folder to write.")]

LOOPBACK, PORT = "127.0.0.1", 8050


@app.command()
def demo(
    name: Annotated[str, Argument(help="australia (simulated) or germany (real).")] = "australia",
    host: Host = LOOPBACK,
    port: Port = PORT,
    browser: Browser = True,
    work: Work = None,
    jobs: Jobs = None,
) -> None:
    """Fit and open a shipped example."""
    from atlas_dash.examples import example
    from atlas_dash.running import fit_and_serve

    fit_and_serve(example(name, work), host=host, port=port, open_browser=browser, jobs=jobs, check=False)


@app.command()
def init(
    folder: Annotated[Path, Argument(help="The folder that holds your files.")] = Path(),
    example: Annotated[
        bool, Option("--example", help="Write the simulated Australia there, as a template.")
    ] = False,
) -> None:
    """Write a commented atlas.toml for the files in a folder."""
    if example:
        from model.simulation.australia import write_example as write
    else:
        from model.scaffold.write import write_config as write  # type: ignore[assignment]
    config = write(folder)
    print(f"Wrote {config}. Next: atlas check {config}")


@app.command()
def check(config: Config, work: Work = None) -> None:
    """Read everything, fit nothing, list every problem and account for every case."""
    from model.atlas import Atlas

    print(Atlas(config, work).check())


@app.command()
def fit(config: Config, jobs: Jobs = None, scheduler: Scheduler = None, work: Work = None) -> None:
    """Fit whatever is not cached."""
    from atlas_dash.running import fit_with_progress, raise_failures
    from model.atlas import Atlas

    raise_failures(fit_with_progress(Atlas(config, work), jobs=jobs, scheduler=scheduler))


@app.command()
def serve(
    source: Source,
    host: Host = LOOPBACK,
    port: Port = PORT,
    browser: Browser = True,
    work: Work = None,
    jobs: Jobs = None,
) -> None:
    """Open the dashboard."""
    from atlas_dash.running import fit_and_serve, open_source

    fit_and_serve(open_source(source, work), host=host, port=port, open_browser=browser, jobs=jobs)


@app.command()
def export(
    source: Source,
    out: OutFile,
    counts: Annotated[
        bool, Option("--counts", help="Add observed, expected and the raw ratio. Needs a config.")
    ] = False,
    groups: Annotated[bool, Option("--groups", help="Write the groups in place of the areas.")] = False,
    above: Annotated[
        float | None, Option(help="Add the probability that the ratio exceeds this, such as 1.2.")
    ] = None,
    work: Work = None,
    jobs: Jobs = None,
) -> None:
    """Write the estimates as .csv, .xlsx, .parquet or .gpkg."""
    from atlas_dash.export.write import check_destination, write_export
    from atlas_dash.running import bundle_of, finish, open_source, refuse_input

    opened = open_source(source, work)
    refuse_input(opened, out)
    check_destination(opened, out, counts=counts, groups=groups, above=above)
    bundle = bundle_of(opened, jobs)
    write_export(opened, bundle, out, counts=counts, groups=groups, above=above)
    finish(bundle, out)


@app.command()
def report(config: Config, out: OutFile, work: Work = None, jobs: Jobs = None) -> None:
    """Write the model checks as one HTML file."""
    from atlas_dash.report import write_report
    from atlas_dash.running import bundle_of, finish, refuse_input
    from model.atlas import Atlas

    if out.suffix.lower() not in (".html", ".htm"):
        raise AtlasError.of("The report is a web page.", "End its name in .html.", file=out)
    atlas = Atlas(config, work)
    refuse_input(atlas, out)
    bundle = bundle_of(atlas, jobs)
    write_report(atlas, out, jobs=jobs)
    finish(bundle, out)


@app.command()
def investigate(
    config: Config,
    out: OutFile,
    cancer: Annotated[str | None, Option(metavar="NAME", help="Needed if the atlas has several.")] = None,
    years: Annotated[
        str | None, Option(metavar="FIRST-LAST", help="By default, the atlas's last period.")
    ] = None,
    area: Annotated[
        list[str] | None, Option(metavar="ID|NAME", help="Repeat it, or put commas between several.")
    ] = None,
    point: Annotated[
        str | None, Option(metavar="LON,LAT", help="In place of --area. On a plain plane, X,Y.")
    ] = None,
    distance: Annotated[
        float | None, Option(metavar="KM", help="From --point to areas' centres. On a plane, in its units.")
    ] = None,
    sex: Annotated[Literal["male", "female", "persons"] | None, Option(help="By default, persons.")] = None,
    event: Annotated[
        str | None, Option(metavar="WORD", help="Such as deaths. By default, diagnoses.")
    ] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the page calls the place.")] = None,
    max_share: Annotated[
        float, Option(metavar="SHARE", help="Of the expected cases, in the largest circle searched.")
    ] = 0.5,
    work: Work = None,
) -> None:
    """Answer "is there a cluster here?" in one private HTML file."""
    from atlas_dash.investigation.request import Request
    from atlas_dash.investigation.write import write_investigation
    from atlas_dash.running import refuse_input
    from model.atlas import Atlas

    request = Request(cancer, years, sex, event, tuple(area or ()), point, distance, name, max_share)
    atlas = Atlas(config, work)
    refuse_input(atlas, out)
    answer = write_investigation(atlas, request, out)
    print(f"Wrote {out}. It holds exact counts: keep it private.")
    if isinstance(answer.smoothed, str):
        raise AtlasError.of("The page has no smoothed estimates.", answer.smoothed)


@app.command()
def publish(
    config: Config,
    out: OutFolder,
    without_failed: Annotated[
        bool, Option("--without-failed", help="Replace the last edition even if some series fail.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    work: Work = None,
) -> None:
    """Write a site that is safe to make public, for any web host."""
    from atlas_dash.running import progress_bar, raise_failures
    from model.atlas import Atlas

    with progress_bar() as progress:
        publication = Atlas(config, work).publish(
            out, without_failed=without_failed, jobs=jobs, scheduler=scheduler, progress=progress
        )
    print(publication)
    if not without_failed:
        raise_failures(publication.bundle)


@app.command()
def figures(
    source: Source,
    out: OutFolder,
    format: Annotated[Literal["pdf", "svg", "png"], Option(help="The kind of file.")] = "pdf",
    area: Annotated[
        list[str] | None, Option(metavar="NAME", help="Draw this area's wave. Repeat it for more.")
    ] = None,
    lang: Annotated[
        str | None, Option(metavar="CODE", help="One of the atlas's languages. By default, the first.")
    ] = None,
    shading: Annotated[bool, Option(help="Fade uncertain areas towards the average colour.")] = True,
    work: Work = None,
    jobs: Jobs = None,
) -> None:
    """Draw a map and a V-plot of every series, for print."""
    from atlas_dash.figures import check_figures, write_figures
    from atlas_dash.running import bundle_of, finish, open_source

    check_figures(out, format=format, areas=area or ())
    bundle = bundle_of(open_source(source, work), jobs)
    written = write_figures(
        bundle, out, format=format, areas=area or (), shading=shading, language=lang, jobs=jobs
    )
    finish(bundle, out, written)


@app.command()
def translate(
    config: Config, language: Annotated[str, Argument(help="A code, such as nl or pt-BR.")]
) -> None:
    """Start the file in which you translate your own texts, reword the page, or add a language."""
    from atlas_dash.translate import write_catalogue
    from model.atlas import Atlas

    print(
        f"Wrote {write_catalogue(Atlas(config), language)}. Fill it in, and list the language in `languages`."
    )


def main() -> None:
    # A name that the terminal cannot show is no reason to stop.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except AtlasError as error:
        count = f"{len(error.problems)} problems:\n" if len(error.problems) > 1 else ""
        sys.exit(count + "\n".join(f"error: {problem}" for problem in error.problems))
    except OSError as error:
        sys.exit(
            f"error: {error.filename2 or error.filename or 'The system refused'}: {error.strerror or error}."
        )


if __name__ == "__main__":
    main()
