"""Bayesian spatial models of cancer diagnoses and excess deaths, from files to estimates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from model.api.clusters import find_clusters
    from model.api.fits import fit_incidence, fit_proportion, fit_survival, fit_trends
    from model.atlas import Atlas
    from model.core.errors import AtlasError
    from model.fitting.summary import summarise, summarise_change, summarise_covariates

__all__ = [
    "Atlas",
    "AtlasError",
    "find_clusters",
    "fit_incidence",
    "fit_proportion",
    "fit_survival",
    "fit_trends",
    "summarise",
    "summarise_change",
    "summarise_covariates",
]

# Imported on first use, so that serving a bundle does not load the sampler.
_MODULES = {
    "Atlas": "atlas",
    "AtlasError": "core.errors",
    "find_clusters": "api.clusters",
    "fit_incidence": "api.fits",
    "fit_proportion": "api.fits",
    "fit_survival": "api.fits",
    "fit_trends": "api.fits",
    "summarise_change": "fitting.summary",
    "summarise": "fitting.summary",
    "summarise_covariates": "fitting.summary",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'model' has no attribute {name!r}")
    return getattr(import_module(f"model.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
