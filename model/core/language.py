"""What readers see, in the language that is being spoken. Outside `speaking`, that is plain English.

Give `say` a whole sentence with named gaps. `python -m tests.catalogues` collects what `say`,
`say_counted` and `phrase` are given.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from gettext import c2py
from pathlib import Path
from typing import Literal

from babel import Locale, dates, lists

from model.core.resources import shipped

ENGLISH = "en"
GAP = re.compile(r"\{(\w+)\}")
Texts = Mapping[str, tuple[str, ...]]  # by the English: the translation, or one for each plural form


@dataclass(frozen=True)
class Language:
    code: str = ENGLISH  # such as "de" or "pt-BR"
    registry: Texts = field(default_factory=dict)

    @property
    def locale(self) -> Locale:
        return _locale(self.code)

    @cached_property
    def texts(self) -> Texts:
        return {**shipped_texts(self.code), **self.registry}

    @cached_property
    def form(self) -> Callable[[int], int]:
        from babel.messages.plurals import get_plural

        return c2py(get_plural(self.locale).plural_expr)


@cache
def _locale(code: str) -> Locale:
    return Locale.parse("en-GB" if code == ENGLISH else code, sep="-")


def shipped_file(code: str) -> Path:
    return shipped("data") / "locales" / f"{code.partition('-')[0]}.po"


@cache
def shipped_texts(code: str) -> Texts:
    if not shipped_file(code).exists():
        return {}
    from babel.messages.pofile import read_po

    with shipped_file(code).open("rb") as file:
        return {as_tuple(one.id)[0]: as_tuple(one.string or "") for one in read_po(file) if one.id}


def as_tuple(text: str | Iterable[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)


_PLAIN = Language()
_spoken = ContextVar("language", default=_PLAIN)
spoken = _spoken.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def phrase(text: str) -> str:
    """Marks a text that is given to `say` later."""
    return text


def own(text: str) -> str:
    """A text that may be the registry's, in which braces are only braces."""
    return spoken().texts.get(text, (text,))[0] or text


def named(name: str) -> str:
    """An area's or a group's name, which only the registry can translate."""
    return spoken().registry.get(name, (name,))[0]


def say(text: str, /, **gaps: object) -> str:
    """A gap that is not given stays as it is."""
    return _filled(own(text), gaps)


def say_counted(one: str, many: str, count: int, /, **gaps: object) -> str:
    forms = spoken().texts.get(one, ())
    text = (
        forms[min(spoken().form(int(count)), len(forms) - 1)] if any(forms) else one if count == 1 else many
    )
    return _filled(text, {"count": number(count)} | gaps)


def _filled(text: str, gaps: Mapping[str, object]) -> str:
    return GAP.sub(lambda found: str(gaps.get(found[1], found[0])), text)


def number(value: float, decimals: int = 0, *, trim: bool = False) -> str:
    """`trim` drops zeros from the end of the decimals."""
    return _formatted(spoken().code, False, f"{value:.{decimals}f}", decimals * (not trim), decimals)


def percent(share: float, decimals: int = 0) -> str:
    return _formatted(spoken().code, True, f"{share:.{decimals + 2}f}", decimals, decimals)


@lru_cache(2**14)
def _formatted(code: str, as_percent: bool, digits: str, fewest: int, most: int) -> str:
    locale = _locale(code)
    pattern = copy((locale.percent_formats if as_percent else locale.decimal_formats)[None])
    pattern.frac_prec = fewest, most
    return pattern.apply(Decimal(digits) + 0, locale).replace("-", "−")  # adding 0 drops the sign of -0


def joined(items: Iterable[str], style: Literal["standard", "or"] = "standard") -> str:
    return lists.format_list(list(items), style, spoken().locale)


def long_date(day: date) -> str:
    return dates.format_date(day, "long", spoken().locale)
