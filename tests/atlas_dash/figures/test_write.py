import pickle
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.text import Text
from PIL import Image

from atlas_dash import colours, wording
from atlas_dash.figures import write, write_figures
from atlas_dash.figures.layout import lay_out
from atlas_dash.figures.maps import map_figure
from atlas_dash.figures.plots import v_plot, wave_plot
from atlas_dash.figures.sheet import house_style
from atlas_dash.figures.write import find_areas
from model.bundle.read import Bundle
from model.config.page import Page
from model.core.errors import AtlasError
from model.pipeline.workers import run_all
from tests.atlas_dash.bundles import write_small
from tests.atlas_dash.figures.atlases import bundle_of, squares

DOTS_PER_MM = 8


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    write_small(folder, private=True)
    return Bundle.open(folder)


@pytest.fixture
def styled():
    with house_style(["DejaVu Sans"]):
        yield


def three_figures(bundle, entry, named):
    estimates, manifest = bundle.estimates(entry), bundle.manifest
    return [
        map_figure(lay_out(bundle), manifest, estimates),
        v_plot(manifest, estimates),
        wave_plot(manifest, estimates, named),
    ]


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def pixels(figure):
    figure.set_dpi(25.4 * DOTS_PER_MM)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


def test_every_ready_series_gets_its_files_with_fonts_embedded(small, tmp_path):
    before = dict(matplotlib.rcParams)
    small = Bundle(small.folder, small.manifest.model_copy(update={"series": small.manifest.series[4:]}))
    paths = write_figures(small, tmp_path / "out", areas=["Highbury"], jobs=1)
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert len(paths) == 2 * 3
    assert paths[0].name == "simulated-private-sir-breast-female-2012-2016-map.pdf"
    assert paths[-1] == tmp_path / "out" / "simulated-private-sir-x-male-waves.pdf"
    assert all(b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes() for path in paths)
    assert dict(matplotlib.rcParams) == before


def test_neither_workers_nor_the_users_settings_change_a_byte(tmp_path, monkeypatch):
    bundle = bundle_of(tmp_path / "bundle", squares(2, 1), cancers=["Lung", "Liver"])
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.size": 30}):
        alone = write_figures(bundle, tmp_path / "alone", format="svg", jobs=1)

    def as_in_workers(function, items, _):
        return run_all(pickle.loads(pickle.dumps(function)), items[::-1], 1)

    monkeypatch.setattr(write, "run_all", as_in_workers)
    together = write_figures(bundle, tmp_path / "together", format="svg", jobs=2)
    assert [path.read_bytes() for path in alone] == [path.read_bytes() for path in together]


def test_a_png_is_one_column_wide_at_600_dpi(tmp_path):
    bundle = bundle_of(tmp_path / "bundle", squares(1, 2))
    with Image.open(write_figures(bundle, tmp_path / "out", format="png")[1]) as image:
        assert image.width == pytest.approx(88 / 25.4 * 600, abs=1)
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.01)


def test_any_text_is_drawn_as_text(tmp_path):
    names = [r"$\frac{$ --> <svg>", "\x00\U00013000"]
    bundle = bundle_of(tmp_path / "bundle", squares(2, 1), names=names, cancers=["$x^$ 肺", "$x^$ 胃"])
    paths = write_figures(bundle, tmp_path / "out", format="svg", areas=["0000", "0001"])
    assert len(set(paths)) == 6
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in paths)


@pytest.mark.parametrize("shading", [True, False])
def test_the_map_has_the_dashboards_colours_and_no_seams(tmp_path, styled, shading):
    ring = shapely.box(13, 0, 14, 2).difference(shapely.box(13.3, 0.8, 13.7, 1.2))
    bundle = bundle_of(tmp_path, [*squares(3, 2), ring], crs=None, logs=[1, 1, 0.05, 1, 1, np.nan, -1])
    layout, estimates = lay_out(bundle), bundle.estimates(bundle.ready[0])
    image = pixels(map_figure(layout, bundle.manifest, estimates, shading=shading))
    rows, columns = np.nonzero((image == [0xD7, 0x19, 0x1C]).all(axis=2))
    top, left, side = rows.min(), columns.min(), DOTS_PER_MM * layout.panels[0].widths[1]

    def at(x, y):
        return image[int(top + (2 - y) * side), int(left + x * side)].tolist()

    confidence = estimates.areas["confidence"].iloc[2] if shading else None
    assert at(2.5, 0.5) == colours.rgb(np.exp(0.05), confidence)[0].tolist()
    assert at(3.5, 0.3) == [0x2C, 0x7B, 0xB6]
    assert at(3.5, 1) == [255, 255, 255]
    hatched = {tuple(at(x, 1.5)) for x in np.linspace(2.3, 2.7, 50)}
    assert (0xC9, 0xCD, 0xD2) in hatched and len(hatched) > 1
    red = image[top + 5 : int(top + 2 * side) - 5, left + 5 : int(left + 2 * side) - 5]
    assert red[..., 1].max() <= 0x19 + 3  # white showing through would raise the green


def test_the_v_plot_keeps_every_dot_on_a_log_axis(tmp_path, styled):
    bundle = bundle_of(tmp_path, squares(7, 1), logs=np.log([1, 2, 3.99, 0.5, 9, 0.01, np.nan]))
    figure = v_plot(bundle.manifest, bundle.estimates(bundle.ready[0]))
    dots = [found.get_offsets() for found in figure.findobj(PathCollection) if len(found.get_sizes())]
    x = np.sort(np.concatenate(dots)[:, 0])
    np.testing.assert_allclose((x - x[2]) / (x[3] - x[2]), [-2, -1, 0, 1, 2, 2], atol=0.01)
    for expected in (
        "Likely below: 2",
        "Likely above: 3",
        "Uncertain: 1",
        "1 area has no estimate",
        "triangle",
    ):
        assert expected in words(figure)


def test_a_wave_peaks_over_its_median(tmp_path, styled):
    bundle = bundle_of(tmp_path, squares(3, 1), logs=np.log([2, np.nan, 100]))
    named = {"0000": "Twice", "0001": "None", "0002": "Beyond"}
    figure = wave_plot(bundle.manifest, bundle.estimates(bundle.ready[0]), named)
    wave, median = figure.findobj(PathCollection)[:2]
    points = wave.get_paths()[0].vertices
    assert points[points[:, 1].argmin(), 0] == pytest.approx(median.get_offsets()[0, 0], abs=1)
    assert "Twice 2.00 (1.76–2.27), likely above None No estimate" in words(figure)


def test_every_figure_carries_the_notices_and_the_source(small, styled):
    approximate = next(entry for entry in small.ready if entry.approximate)
    for figure in three_figures(small, approximate, {"A35": "Highbury"}):
        for expected in (wording.SIMULATED, wording.PRIVATE, "approximate", "Source: A test registry"):
            assert expected in words(figure)


def test_long_text_stays_on_the_page_and_apart(tmp_path, styled):
    long = "Malignant neoplasm of a very long name " * 3 + "W" * 120
    page = Page(source=long, zoom={long: (10, 0, 10.2, 0.2), "B": (10.1, 0, 10.3, 0.2)})
    bundle = bundle_of(tmp_path, squares(8, 6), cancers=[long], average=long, page=page, simulated=True)
    for figure in three_figures(bundle, bundle.ready[0], {"0000": long, "0001": "Short"}):
        pixels(figure)
        boxes = [
            shapely.box(*text.get_window_extent().extents) for text in figure.findobj(Text) if text.get_text()
        ]
        assert shapely.box(*figure.bbox.extents).contains(shapely.union_all(boxes))
        assert not any(one.buffer(-1).intersects(other.buffer(-1)) for one, other in combinations(boxes, 2))


def test_areas_are_found_by_id_or_name(tmp_path):
    names = ["Saint-Étienne", "Newtown", "Newtown", "0000"]
    bundle = bundle_of(tmp_path / "bundle", squares(4, 1), names=names)
    found = find_areas(bundle, ["0002", "saint etienne", "0000"])
    assert list(found.items()) == [("0002", "Newtown (0002)"), ("0000", "Saint-Étienne")]
    with pytest.raises(AtlasError) as refusal:
        write_figures(bundle, tmp_path / "out", areas=["Newtown", "Saint", "Newtwon", "Oz"])
    twice, partly, slip, unknown = map(str, refusal.value.problems)
    assert "0001 and 0002" in twice and "Saint-Étienne (0000)" in partly and "`Oz`" in unknown
    assert "Did you mean: Newtown (0001)" in slip
    assert not (tmp_path / "out").exists()


def test_refusals(small, tmp_path):
    (tmp_path / "file").touch()
    for out, options, message in [
        (tmp_path / "file", {}, "is a file"),
        (small.folder, {}, "inside the bundle"),
        (tmp_path, {"format": "gif"}, "Choose pdf"),
        (tmp_path, {"areas": list(small.names.index)}, "room for"),
    ]:
        with pytest.raises(AtlasError, match=message):
            write_figures(small, out, **options)
