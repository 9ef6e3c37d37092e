"""Small inline charts. They are a few kilobytes and a few milliseconds each, and styled by report.css."""

from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from atlas_dash.report.numbers import significant
from model.core.series import Floats

# Coordinates are whole numbers, at about two to a pixel.
WIDTH = 600
LEFT, RIGHT, TOP, BOTTOM = 84, 26, 14, 76


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    log: bool = False
    labels: dict[float, str] | None = None  # round numbers by default

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies. Those beyond an end lie on it."""
        scale = np.log if self.log else np.asarray
        low, high = scale([self.low, self.high])
        return (scale(np.clip(values, self.low, self.high)) - low) / (high - low)

    def ticks(self) -> dict[float, str]:
        if self.labels is not None:
            return self.labels
        values = _log_ticks(self.low, self.high) if self.log else _even_ticks(self.low, self.high)
        return {value: significant(value, 6) for value in values}


def _even_ticks(low: float, high: float) -> list[float]:
    steps = 10.0 ** np.floor(np.log10((high - low) / 5)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax((high - low) / steps <= 5)]
    return list(step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1))


def _log_ticks(low: float, high: float) -> list[float]:
    if high < 5 * low:
        return _even_ticks(low, high)
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    values = np.outer(decades, [1, 2, 5] if high < 50 * low else [1, 3] if high < 300 * low else [1]).ravel()
    values = values[(low <= values) & (values <= high)]
    return list(values[:: -(-len(values) // 5)])


@dataclass
class Chart:
    x: Axis
    y: Axis
    height: int = 380
    marks: list[Markup] = field(default_factory=list)

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        points = self._place(x, y)
        steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
        self.marks.append(path(f"M{points[0, 0]} {points[0, 1]}l{steps}", style))

    def histogram(self, edges: Floats, heights: Floats, style: str) -> None:
        self.line(np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1), style)

    def dots(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        """Dots that all but cover each other are drawn once, so a large map makes no larger a file."""
        self.marks.append(segments(np.tile(self._place(x, y) // 3 * 3 + 1, 2), style))

    def svg(self, description: str) -> Markup:
        floor, parts = self.height - BOTTOM, []
        for value, label in self.x.ticks().items():
            x = self._place(value, self.y.low)[0, 0]
            parts += [path(f"M{x} {floor}v8", "axis"), _text(x, floor + 32, label)]
        for value, label in self.y.ticks().items():
            y = self._place(self.x.low, value)[0, 1]
            parts += [path(f"M{LEFT} {y}H{WIDTH - RIGHT}", "grid"), _text(LEFT - 8, y + 7, label, "end")]
        parts += [*self.marks, path(f"M{LEFT} {floor}H{WIDTH - RIGHT}", "axis")]
        parts.append(_text((LEFT + WIDTH - RIGHT) // 2, self.height - 10, self.x.title))
        upright = _text(-(TOP + floor) // 2, 18, self.y.title)
        parts.append(Markup('<g transform="rotate(-90)">{}</g>').format(upright))
        return picture(parts, WIDTH, self.height, description)

    def _place(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        across = LEFT + self.x.share(x) * (WIDTH - LEFT - RIGHT)
        down = TOP + (1 - self.y.share(y)) * (self.height - TOP - BOTTOM)
        return np.column_stack([across, down]).round().astype(int)


def path(steps: str, style: str) -> Markup:
    return Markup('<path class="{}" d="{}"/>').format(style, steps)


def segments(ends: np.ndarray, style: str) -> Markup:
    """Rows of whole x1, y1, x2, y2. A segment of no length shows as a dot."""
    moves = np.diff(np.unique(ends, axis=0).reshape(-1, 2), axis=0, prepend=0).reshape(-1, 4)
    steps = "".join(f"m{x} {y}{f' {dx} {dy}' if dx or dy else 'h0'}" for x, y, dx, dy in moves.tolist())
    return path(steps.replace(" -", "-"), style)


def picture(parts: list[Markup], width: int, height: int, description: str) -> Markup:
    return Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>').format(
        width, height, description, Markup().join(parts)
    )


def _text(x: int, y: int, words: str, style: str = "middle") -> Markup:
    return Markup('<text class="{}" x="{}" y="{}">{}</text>').format(style, x, y, words)
