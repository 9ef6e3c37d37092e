"""Settings that only change what the reader sees. They are copied into every bundle."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from model.core.section import Section

Box = tuple[float, float, float, float]

# The host goes into the content security policy, so it may hold nothing but a host.
TILE_ADDRESS = re.compile(r"(?P<origin>https?://(\{s\}\.)?[A-Za-z0-9.-]+(:\d+)?)?/(?!/)\S+")


def _ordered(box: Box) -> Box:
    west, south, east, north = box
    if west >= east or south >= north:
        raise ValueError("A box is [west, south, east, north], with west < east and south < north")
    return box


def _tile_address(address: str) -> str:
    fields = set(re.findall(r"\{(.*?)\}", address)) - {"s", "r"}
    if address and not (TILE_ADDRESS.fullmatch(address) and fields == {"x", "y", "z"}):
        raise ValueError("A tile address looks like https://tiles.example.org/{z}/{x}/{y}.png")
    return address


class Page(Section):
    source: str = ""
    """The credit line on the page, in exports and under figures."""
    about: str = ""
    """The registry's own notes for the About page, as plain text. A blank line starts a paragraph."""
    zoom: dict[str, Annotated[Box, AfterValidator(_ordered)]] = Field(default_factory=dict)
    """Zoom buttons, which also label the map, such as `Sydney = [150.6, -34.2, 151.4, -33.5]`: west,
    south, east and north in degrees, or in the boundary file's own units if it has no CRS."""
    outline: str | None = None
    """The group column whose groups are outlined and named on the map, or "" for none. By default it is
    the first whose groups form large unbroken regions."""
    tiles: Annotated[str, AfterValidator(_tile_address)] = ""
    """A background map, such as `https://tiles.example.org/{z}/{x}/{y}.png`. Readers' browsers then call
    that server; without it the page calls no other."""
    tiles_credit: str = ""
    """The credit that the provider of `tiles` asks for, as plain text."""

    @property
    def paragraphs(self) -> list[str]:
        return re.split(r"\n\s*\n", self.about.strip())

    @model_validator(mode="after")
    def _credit_has_tiles(self) -> Self:
        if self.tiles_credit and not self.tiles:
            raise ValueError("`tiles_credit` needs `tiles`")
        return self
