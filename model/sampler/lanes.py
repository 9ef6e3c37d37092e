"""A numba number that holds one value for each of four chains, so that one instruction advances them all.

Arrays have shape (row, LANES). `load` and `store` move a row, and arithmetic on rows reads like scalar
code. LLVM's own vectoriser does not find this pattern in sparse loops. On a processor with narrower
registers LLVM splits each operation, so nothing here is specific to one instruction set.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from model.core.series import Floats

LANES = 4

# A zero divisor gives infinity or NaN, which the sampler rejects, instead of an exception.
kernel: Callable[[Callable[..., Any]], Any] = njit(cache=True, error_model="numpy", nogil=True)
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic  # callers omit the first argument

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_FUSE = ("contract",)


def zeros(rows: int) -> Floats:
    """A (rows, LANES) array in which no row straddles two cache lines."""
    spare = np.zeros((rows + 2) * LANES)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + rows * LANES].reshape(rows, LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def _typing(_context: Any) -> Any:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = (_widen(context, builder, *pair) for pair in zip(values, signature.args, strict=True))
        return getattr(builder, instruction)(*both, flags=_FUSE)

    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(operation, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _is_rows(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float64, 2, "C")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # An empty instruction, which stops LLVM from unrolling the loop around it. Most of those are a few rows
    # long, so unrolling makes them slower to run as well as to compile.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    first = builder.gep(data, [builder.mul(row, row.type(LANES))], inbounds=True)
    return builder.bitcast(first, _FLOATS.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_FLOATS)

    return (_lanes(array, row), build) if _is_rows(array) else None


@intrinsic
def store(_typing: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, row, _lanes), build) if _is_rows(array) else None


@intrinsic
def add_to(_typing: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        total = builder.fadd(builder.load(address, align=8, typ=_FLOATS), values[2], flags=_FUSE)
        builder.store(total, address, align=8)

    return (types.void(array, row, _lanes), build) if _is_rows(array) else None


@intrinsic
def splat(_typing: Any, value: Any) -> Any:
    """The same number in every lane."""
    return _lanes(value), lambda context, builder, _, values: _widen(context, builder, values[0], value)


@intrinsic
def where_positive(_typing: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _floats(0)), values[1], values[2])

    return _lanes(_lanes, _lanes, _lanes), build


def _elementwise(build: Callable[[Any, Any], Any]) -> Any:
    def typing(_typing: Any, value: Any) -> Any:
        return _lanes(_lanes), lambda _context, builder, _, values: build(builder, values[0])

    typing.__name__ = build.__name__
    return intrinsic(typing)


def _floats(value: float) -> Any:
    return _FLOATS([float(value)] * LANES)


def _integers(value: int) -> Any:
    return _INTEGERS([value] * LANES)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """Estrin's scheme, whose chains of dependent operations are shorter than Horner's."""
    terms = [_floats(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        sums = [builder.fadd(a, builder.fmul(b, x, flags=_FUSE), flags=_FUSE) for a, b in pairs]
        terms, x = sums + terms[2 * len(sums) :], builder.fmul(x, x)
    return terms[0]


@_elementwise
def sqrt(builder: Any, x: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64"), [x])


_ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in a float's lowest bits
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10


@_elementwise
def exp(builder: Any, x: Any) -> Any:
    """exp(x) = 2^k exp(r) with |r| <= log(2) / 2, to rounding error. It is flat beyond |x| = 690."""
    for comparison, bound in ((">", _floats(690)), ("<", _floats(-690))):
        x = builder.select(builder.fcmp_ordered(comparison, x, bound), bound, x)
    shifted = builder.fadd(builder.fmul(x, _floats(1 / math.log(2))), _floats(_ROUNDER))
    k = builder.fsub(shifted, _floats(_ROUNDER))
    for part in (_LN2_HIGH, _LN2_LOW):
        x = builder.fsub(x, builder.fmul(k, _floats(part), flags=_FUSE), flags=_FUSE)
    power = builder.shl(builder.add(builder.bitcast(shifted, _INTEGERS), _integers(1023)), _integers(52))
    series = _polynomial(builder, x, [1 / math.factorial(order) for order in range(14)])
    return builder.fmul(series, builder.bitcast(power, _FLOATS))


@_elementwise
def log(builder: Any, x: Any) -> Any:
    """log(x) = k log 2 + 2 atanh((m - 1) / (m + 1)) for x = 2^k m, with x positive and finite."""
    bits = builder.bitcast(x, _INTEGERS)
    offset = int(np.float64(1).view(np.int64) - np.sqrt(0.5).view(np.int64))
    biased = builder.lshr(builder.add(bits, _integers(offset)), _integers(52))
    scale = builder.shl(builder.sub(biased, _integers(1023)), _integers(52))
    m = builder.bitcast(builder.sub(bits, scale), _FLOATS)
    as_float = builder.bitcast(builder.or_(biased, _integers(int(np.float64(2**52).view(np.int64)))), _FLOATS)
    k = builder.fsub(as_float, _floats(2**52 + 1023))
    s = builder.fdiv(builder.fsub(m, _floats(1)), builder.fadd(m, _floats(1)))
    series = _polynomial(builder, builder.fmul(s, s), [2 / (2 * order + 1) for order in range(10)])
    logarithm = builder.fadd(builder.fmul(k, _floats(math.log(2))), builder.fmul(s, series))
    return builder.fadd(logarithm, builder.fsub(x, x))  # x - x carries NaN and infinity through


@_elementwise
def sine(builder: Any, x: Any) -> Any:
    """To rounding error for |x| <= pi / 2."""
    terms = [(-1) ** order / math.factorial(2 * order + 1) for order in range(11)]
    return builder.fmul(x, _polynomial(builder, builder.fmul(x, x), terms))
