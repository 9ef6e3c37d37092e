"""A simulated screening programme and risk factor. Both are worse where people are poorer or more remote."""

import numpy as np
import pandas as pd
from scipy.special import expit

from model.simulation.australia_cancers import Pattern
from model.simulation.australia_people import AGE_GROUPS, Country, patterned

SCREENED_AGES = slice(10, 15)  # 50 to 74
SCREENING = (np.array([-0.85, -0.55, -0.25, 0.0, 0.1]), Pattern(0.14, disadvantage=-0.14, remoteness=-0.08))
SMOKING = (-1.85, Pattern(0.15, disadvantage=0.28, remoteness=0.08))
SURVEYED = 0.02  # of the adults


def screening(country: Country, rng: np.random.Generator) -> pd.DataFrame:
    logits, pattern = SCREENING
    invited = country.residents[:, :, SCREENED_AGES].sum(axis=1)
    took_part = rng.binomial(invited, expit(logits + np.log(patterned(pattern, country, rng))[:, None]))
    index = pd.MultiIndex.from_product(
        [country.ids, AGE_GROUPS[SCREENED_AGES]], names=["area_id", "age_group"]
    )
    return pd.DataFrame({"events": took_part.ravel(), "trials": invited.ravel()}, index).reset_index()


def smoking(country: Country, rng: np.random.Generator) -> pd.DataFrame:
    logit, pattern = SMOKING
    asked = rng.binomial(country.residents[:, :, 4:].sum(axis=(1, 2)), SURVEYED)
    smokers = rng.binomial(asked, expit(logit + np.log(patterned(pattern, country, rng))))
    return pd.DataFrame({"area_id": country.ids, "events": smokers, "trials": asked})
