"""Each measure is one file here, with one subclass of `Measure`. Nothing else asks which measure it has."""

import pkgutil
from importlib import import_module

from model.measures.base import Measure

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

# By code, in the order in which the page offers them.
MEASURES: dict[str, type[Measure]] = {
    kind.code: kind for kind in sorted(Measure.__subclasses__(), key=lambda kind: kind.rank)
}
