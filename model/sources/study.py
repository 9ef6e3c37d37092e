"""Everything read from a config's files, checked and ready to fit."""

from dataclasses import dataclass, field

import pandas as pd

from model.bundle.format import Estimates
from model.core.series import Series
from model.geography.map import Geography
from model.sources.covariates import AreaCovariates
from model.sources.ledger import Account


@dataclass(frozen=True)
class Study:
    geography: Geography
    series: tuple[Series, ...] = ()
    imported: tuple[Estimates, ...] = ()  # estimates made elsewhere, which need no fit
    covariates: AreaCovariates | None = None
    places: pd.DataFrame | None = None  # `name` and `area_id`, for the search box
    accounts: tuple[Account, ...] = ()
    notes: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
