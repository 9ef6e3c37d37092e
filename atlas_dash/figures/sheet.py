"""A figure that is filled from the top down. Positions are millimetres from its top left corner."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, ScaledTranslation
from numpy.typing import ArrayLike

from atlas_dash import colours, wording
from atlas_dash.colours import INK, MUTED
from atlas_dash.outputs import ratio_name
from model.bundle.format import Entry, Manifest
from model.core.language import own, say

Format = Literal["pdf", "svg", "png"]
Span = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right and bottom

ONE_COLUMN, COLUMN_AND_A_HALF, TWO_COLUMNS = 88.0, 130.0, 180.0
MARGIN = 1.0
INCH = 25.4
POINT = INCH / 72
TITLE, BODY, SMALL = 9.0, 7.0, 6.0  # points
LEADING = 1.3 * POINT
DPI = 600
WARNING = "#A31515"
FONTS = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")  # the last comes with matplotlib


def fonts_for(text: str) -> tuple[tuple[str, ...], set[str]]:
    """The installed families that `text` needs, in order of choice, and the characters that none has."""
    installed = {font.name for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name}
    families, lacking = [], {letter for letter in text if letter.isprintable()}
    for family in (*(name for name in FONTS if name in installed), *sorted(installed - set(FONTS))):
        if not lacking:
            break
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            families.append(family)
            lacking -= found
    return tuple(families), lacking


@contextmanager
def house_style(fonts: Sequence[str]) -> Iterator[None]:
    """Set aside the user's matplotlib settings while a figure is drawn and saved."""
    settings = {
        "font.family": list(fonts),
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # so that text has one width in every format
        "path.snap": False,
        "pdf.fonttype": 42,  # TrueType: journals refuse the default, Type 3
        "svg.hashsalt": "atlas",
        "hatch.linewidth": 0.3,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fonts_for` has named them all, once
        yield


def text_width(text: str, size: float = BODY, weight: str = "normal") -> float:
    return size * _width(text, weight, tuple(matplotlib.rcParams["font.family"]))


@lru_cache(4096)
def _width(text: str, weight: str, fonts: tuple[str, ...]) -> float:
    font = font_manager.FontProperties(family=list(fonts), weight=weight, size=1)
    return POINT * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def _tidy(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def shortened(text: str, width: float, size: float = BODY, weight: str = "normal") -> str:
    """One line of at most that width, ending in an ellipsis if it was cut."""
    text = _tidy(text)
    while len(text) > 1 and (now := text_width(text, size, weight)) > width:
        text = text[: max(min(len(text) - 2, int(len(text) * width / now)), 0)].rstrip() + "…"
    return text


def wrapped(text: str, width: float, size: float, weight: str = "normal") -> list[str]:
    """Lines that break at spaces, or anywhere in a word that is wider than a line."""
    space = text_width("n n", size, weight) - text_width("nn", size, weight)
    lines, used = [""], 0.0
    for word in _tidy(text).split():
        gap = space if lines[-1] else 0.0
        for piece in [word] if text_width(word, size, weight) <= width else word:
            needed = text_width(piece, size, weight)
            if used + gap + needed > 0.99 * width and lines[-1]:
                lines.append("")
                used = gap = 0.0
            lines[-1] += " " * bool(gap) + piece
            used, gap = used + gap + needed, 0.0
    return list(filter(None, lines))


def rectangle(box: Box) -> Outline:
    left, top, right, bottom = box
    return Outline([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], closed=True)


class Sheet:
    """Later marks cover earlier ones. `y` is how far down the sheet is filled. Use it in `house_style`."""

    def __init__(self, width: float, manifest: Manifest, entry: Entry) -> None:
        self.width, self.manifest, self.entry = width, manifest, entry
        self.scale = wording.scale(entry)
        self.left, self.right, self.y = MARGIN, width - MARGIN, MARGIN
        self.figure = Figure(facecolor="white")
        corner = ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]
        self.place = Affine2D().scale(1 / INCH, -1 / INCH) + self.figure.dpi_scale_trans + corner
        self.paragraph(wording.title(entry), TITLE, "bold", INK)
        for notice in wording.notices(manifest):
            self.paragraph(notice, BODY, "bold", WARNING)
        self.y += 2

    @property
    def ratio_label(self) -> str:
        gaps = {"ratio": ratio_name(self.entry), "average": own(self.manifest.average)}
        if wording.terms(self.entry).over_time:
            return say("{ratio}; 1 keeps pace with the {average}", **gaps)
        return say("{ratio}; 1 is the {average}", **gaps)

    @contextmanager
    def moved(self, by: Affine2D) -> Iterator[None]:
        """Shift or scale what is drawn, for a while."""
        whole, self.place = self.place, by + self.place
        yield
        self.place = whole

    def add(self, artist: Any) -> None:
        artist.set_zorder(1)
        self.figure.add_artist(artist)

    def text(self, x: float, y: float, text: str, size: float = BODY, **style: Any) -> None:
        """`y` is the baseline."""
        style.setdefault("color", INK)
        self.add(Text(x, y, text, size=size, transform=self.place, **style))

    def paragraph(
        self,
        text: str,
        size: float = SMALL,
        weight: str = "normal",
        colour: str = MUTED,
        box: Span | None = None,
    ) -> None:
        """Text across the sheet, or centred between the two ends of `box`."""
        left, right = box or (self.left, self.right)
        x, align = ((left + right) / 2, "center") if box else (left, "left")
        for line in wrapped(text, right - left, size, weight):
            self.text(x, self.y + 0.72 * size * LEADING, line, size, weight=weight, color=colour, ha=align)
            self.y += size * LEADING

    def shapes(self, outlines: Sequence[Outline], fill: Any, edge: Any = "none", width: float = 0.4) -> None:
        style: dict[str, Any] = {"facecolors": fill, "edgecolors": edge, "linewidths": width}
        self.add(PathCollection(outlines, transform=self.place, joinstyle="round", **style))

    def lines(self, lines: Any, colour: str = INK, width: float = 0.5, **style: Any) -> None:
        self.add(LineCollection(lines, colors=colour, linewidths=width, transform=self.place, **style))

    def dots(self, points: ArrayLike, mark: Outline, size: float, **style: Any) -> None:
        """`mark` is one unit wide, and `size` is in points."""
        dots = PathCollection([mark], [size**2], offsets=points, offset_transform=self.place, **style)
        dots.set_transform(Affine2D())
        self.add(dots)

    def colour_bar(self, box: Box, reach: float) -> None:
        """The scale from log ratio -`reach` to `reach`. Each step lies over the last, leaving no seam."""
        left, top, right, bottom = box
        logs = np.linspace(-1, 1, 100) * np.log(self.scale.limit)
        starts = np.interp([-reach, *(logs[1:] + logs[:-1]) / 2], [-reach, reach], [left, right])
        ends = np.minimum([*starts[1:] + 0.5, right], right)
        self.shapes(
            [rectangle((x, top, end, bottom)) for x, end in zip(starts, ends, strict=True)],
            colours.rgb(self.scale.reference * np.exp(logs), scale=self.scale) / 255,
        )
        self.shapes([rectangle(box)], "none", MUTED, 0.3)

    def finish(self, note: str) -> Figure:
        """Add the note and the source, and cut the sheet to length."""
        general = wording.notices(self.manifest)
        further = [notice for notice in wording.notices(self.manifest, self.entry) if notice not in general]
        self.y += 1.5
        self.paragraph(" ".join([note, *further]))
        self.paragraph(wording.source(self.manifest.page.source or self.manifest.title))
        self.figure.set_size_inches(self.width / INCH, (self.y + MARGIN) / INCH)
        return self.figure


def file_bytes(figure: Figure, format: Format, title: str) -> bytes:
    """The file has no date in it, so the same estimates give the same bytes."""
    options: dict[str, dict[str, Any]] = {
        "pdf": {"metadata": {"Title": _tidy(title), "CreationDate": None}},
        "svg": {"metadata": {"Title": _tidy(title), "Date": None}},
        "png": {"metadata": {"Title": _tidy(title)}, "pil_kwargs": {"compress_level": 3}},
    }
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=DPI, **options[format])
    return file.getvalue()
