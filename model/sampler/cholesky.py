"""Sparse Cholesky factors and triangular solves, for four matrices of one pattern at a time.

A factor is an (entry, LANES) array laid out by a `Pattern`, with each diagonal stored as its reciprocal.
The solves take any number of factors and vectors, end to end.
"""

from model.core.series import Floats, Indices, Positions
from model.sampler.lanes import add_to, kernel, load, log, splat, sqrt, store, where_positive


@kernel
def assemble(factor: Floats, matrices: Floats, weights: Floats) -> None:
    """Fill `factor` with matrices[:, 0] + weights[0] matrices[:, 1] + weights[1] matrices[:, 2]."""
    first, second = load(weights, 0), load(weights, 1)
    for k in range(len(factor)):
        store(factor, k, matrices[k, 0] + first * matrices[k, 1] + second * matrices[k, 2])


@kernel
def factorise(
    factor: Floats, starts: Positions, panels: Positions, targets: Indices, log_det: Floats
) -> None:
    """Turn H into L, with H = L L', and put log|L| in `log_det`. A lane that is not definite gets NaN."""
    total, update = splat(0.0), 0
    for panel in range(len(panels) - 1):
        first, width = panels[panel], panels[panel + 1] - panels[panel]
        top = starts[first]
        height = starts[first + 1] - top
        if width == 1:  # most panels, and most of the time if they took the general path
            reciprocal = 1.0 / sqrt(load(factor, top))
            store(factor, top, reciprocal)
            for j in range(top + 1, top + height):
                store(factor, j, load(factor, j) * reciprocal)
            for j in range(top + 1, top + height):
                multiple = 0.0 - load(factor, j)
                for i in range(j, top + height):
                    add_to(factor, targets[update], multiple * load(factor, i))
                    update += 1
            continue
        for j in range(height):
            # Subtract L[j:, :j] L[j, :j]' from column j. Row i of the panel's column k is at `column + i`.
            depth, i = min(j, width), j if j else height
            while i + 4 <= height:
                a = b = c = d = splat(0.0)
                column = top
                for k in range(depth):
                    multiple = load(factor, column + j)
                    a -= multiple * load(factor, column + i)
                    b -= multiple * load(factor, column + i + 1)
                    c -= multiple * load(factor, column + i + 2)
                    d -= multiple * load(factor, column + i + 3)
                    column += height - k - 1
                add_to(factor, targets[update], a)
                add_to(factor, targets[update + 1], b)
                add_to(factor, targets[update + 2], c)
                add_to(factor, targets[update + 3], d)
                i, update = i + 4, update + 4
            while i < height:
                a, column = splat(0.0), top
                for k in range(depth):
                    a -= load(factor, column + j) * load(factor, column + i)
                    column += height - k - 1
                add_to(factor, targets[update], a)
                i, update = i + 1, update + 1
            if j < width:
                diagonal = starts[first + j]
                reciprocal = 1.0 / sqrt(load(factor, diagonal))
                store(factor, diagonal, reciprocal)
                for entry in range(diagonal + 1, diagonal + height - j):
                    store(factor, entry, load(factor, entry) * reciprocal)
    for j in range(len(starts) - 1):
        total -= log(load(factor, starts[j]))
    store(log_det, 0, total)


@kernel
def solve_lower(factors: Floats, starts: Positions, rows: Indices, vectors: Floats) -> None:
    """x = L^-1 x."""
    size = len(starts) - 1
    for k in range(len(vectors) // size):
        factor, x = factors[k * len(rows) :], vectors[k * size :]
        for j in range(size):
            value = load(x, j) * load(factor, starts[j])
            store(x, j, value)
            value = 0.0 - value
            for entry in range(starts[j] + 1, starts[j + 1]):
                add_to(x, rows[entry], value * load(factor, entry))


@kernel
def solve_upper(
    factors: Floats, starts: Positions, rows: Indices, h: Floats, z: Floats, vectors: Floats
) -> None:
    """x = L^-T (h + z)."""
    size = len(starts) - 1
    for k in range(len(vectors) // size):
        factor, x = factors[k * len(rows) :], vectors[k * size :]
        for j in range(size - 1, -1, -1):
            # Two sums, from the far rows inwards, so that little waits on the row solved just before.
            a, b = load(h, k * size + j), load(z, k * size + j)
            diagonal, entry = starts[j], starts[j + 1] - 1
            while entry > diagonal + 1:
                a -= load(factor, entry) * load(x, rows[entry])
                b -= load(factor, entry - 1) * load(x, rows[entry - 1])
                entry -= 2
            if entry > diagonal:
                a -= load(factor, entry) * load(x, rows[entry])
            store(x, j, (a + b) * load(factor, diagonal))


@kernel
def restore(new: Floats, old: Floats, accepted: Floats) -> None:
    """Put `old` back into the lanes of `new` whose `accepted` is not positive."""
    keep = load(accepted, 0)
    for row in range(len(new)):
        store(new, row, where_positive(keep, load(new, row), load(old, row)))


@kernel
def sum_of_squares(x: Floats, out: Floats) -> None:
    total = splat(0.0)
    for row in range(len(x)):
        total += load(x, row) * load(x, row)
    store(out, 0, total)
