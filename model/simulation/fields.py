"""Area effects drawn from the Leroux prior."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from model.core.series import Floats, Positions


def leroux_field(
    edges: Positions, size: int, *, variance: float, rho: float, rng: np.random.Generator
) -> Floats:
    """One draw of S ~ Normal(0, variance Q^-1), Q = rho (D - W) + (1 - rho) I.

    With B the (link, area) matrix of differences, D - W = B'B. So sqrt(rho) B'z + sqrt(1 - rho) z' has
    covariance Q, and solving with Q gives covariance Q^-1 (Papandreou and Yuille 2010). At rho = 1 the
    graph must be connected, and the effects sum to zero.
    """
    links = len(edges)
    signs = np.tile([1.0, -1.0], links)
    differences = sparse.csr_array((signs, (np.repeat(np.arange(links), 2), edges.ravel())), (links, size))
    noise = np.sqrt(rho) * (differences.T @ rng.standard_normal(links))
    noise += np.sqrt(1 - rho) * rng.standard_normal(size)
    diagonal = np.full(size, 1.0 - rho)
    if rho == 1:
        diagonal[0] = 1  # fixes the free level; the noise sums to zero, so no difference changes
    precision = (rho * (differences.T @ differences) + sparse.diags_array(diagonal)).tocsc()
    field = np.sqrt(variance) * spsolve(precision, noise)
    return field - field.mean() if rho == 1 else field
