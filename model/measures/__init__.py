"""Each measure is one file here, with one subclass of `Measure`."""

import pkgutil
from importlib import import_module

from model.core.series import CHANGE
from model.measures.base import Measure

_MODULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
_KINDS: list[type[Measure]] = [
    kind
    for module in _MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and Measure in kind.__mro__[1:]
]


class _Measures(dict[str, type[Measure]]):
    def __missing__(self, code: str) -> type[Measure]:
        """Deaths, or events of the user's own, are modelled as diagnoses are."""
        return self["sir" + CHANGE * code.endswith(CHANGE)]


# By code, in the order in which the page offers them.
MEASURES = _Measures({kind.code: kind for kind in sorted(_KINDS, key=lambda kind: kind.rank)})
