"""The inline math functions against numpy in a wider type, over the whole range of each argument."""

import itertools
import math

import numpy as np
import pytest

import hclopt

WIDER = {np.float16: np.float64, np.float32: np.float64, np.float64: np.longdouble}
MOST_UNITS = 4
"""In the last place, as docs/fast-math.md promises."""


def erf(x):
    """By a series whose terms all have one sign."""
    x = np.clip(x, -6.5, 6.5)
    term = total = x
    for n in range(1, 130):
        term = term * 2 * x * x / (2 * n + 1)
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


REFERENCES = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    **{name: getattr(np, name) for name in ("tanh", "sin", "cos", "tan")},
    **{"erf": erf, "atan": np.arctan, "atan2": np.arctan2, "powf": np.power},
}


def arity(name):
    return 2 if name in ("atan2", "powf") else 1


def kernel(name, dtype, lanes):
    """Applies the op to all of %x0 and %x1, so many elements at a time; with None, as scalars."""
    element = f"f{np.finfo(dtype).bits}"
    buffer, type_ = f"memref<?x{element}>", f"vector<{lanes}x{element}>" if lanes else element
    dialect, types = ("vector", f"{buffer}, {type_}") if lanes else ("memref", buffer)
    numbers = range(arity(name))
    text = f"""func.func @main(%y: {buffer}, {", ".join(f"%x{n}: {buffer}" for n in numbers)}) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %y, %c0 : {buffer}
      affine.for %i = 0 to %size step {lanes or 1} {{
        {" ".join(f"%a{n} = {dialect}.load %x{n}[%i] : {types}" for n in numbers)}
        %r = math.{name} {", ".join(f"%a{n}" for n in numbers)} : {type_}
        {dialect}.store %r, %y[%i] : {types}
      }}
      return
    }}"""
    return hclopt.parse(text).compile(pipeline="approximate-math")


def apply(compiled, arguments):
    result = np.empty_like(arguments[0])
    compiled(result, *arguments)
    return result


@np.errstate(all="ignore")
def inputs(name, dtype, count, seed=0):
    """Any bits at all, modest numbers, and those at which formulas change or digits cancel."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    edges = [0, 0.5, 1, 2, 3, math.inf, math.nan, info.max, info.tiny, info.smallest_subnormal, 2**20, 2 / info.eps - 1]
    edges += [math.log(info.max), math.log(info.smallest_subnormal), info.maxexp]
    edges = np.array([*edges, *(-each for each in edges)], dtype)

    def column():
        nudge = 1 + rng.integers(-3, 4, count) * float(info.eps)
        kinds = [
            np.frombuffer(rng.bytes(count * info.bits // 8), dtype),
            rng.normal(size=count) * 2.0 ** rng.integers(-3, 4, count),
            rng.normal(size=count) * 2.0 ** rng.integers(-30, 22, count),
            rng.uniform(-1.2, 1.1, count) * math.log(info.max),
            1 + rng.normal(size=count) * 2.0 ** rng.integers(-info.nmant, 0, count),
            np.round(2 ** rng.uniform(0, 20, count)) * math.pi / 2 * nudge,
            rng.choice(edges, count) * nudge,
            rng.integers(-40, 40, count),
        ]
        return np.choose(rng.integers(len(kinds), size=count), [each.astype(dtype) for each in kinds])

    columns = [column() for _ in range(arity(name))]
    if name == "powf":
        # Half of the exponents bring the result anywhere into range, where the logarithm's error counts most.
        columns[1][::2] = (rng.uniform(-1, 1, count) * math.log(info.max) / np.log(abs(columns[0])))[::2]
    corners = np.array(list(itertools.product(edges, repeat=len(columns))))
    for each, corner in zip(columns, corners.T, strict=True):
        each[: len(corner)] = corner
    # Arithmetic makes a signalling NaN quiet, which pow(NaN, 0) would tell apart.
    return [np.where(np.isnan(each), dtype(math.nan), each) for each in columns]


@np.errstate(all="ignore")
def errors(name, arguments, got):
    """In units of the last place. A wrong sign, even of zero, or a wrong NaN counts as infinite."""
    dtype, info = got.dtype.type, np.finfo(got.dtype)
    exact = REFERENCES[name](*(each.astype(WIDER[dtype]) for each in arguments))
    beyond = WIDER[dtype](2) ** info.maxexp
    unit = np.spacing(np.minimum(abs(exact), info.max / 2 * 1.5).astype(dtype))
    units = abs(np.clip(got.astype(exact.dtype), -beyond, beyond) - np.clip(exact, -beyond, beyond)) / unit
    is_wrong = np.isnan(got) | (np.signbit(got) != np.signbit(exact)) | (np.isinf(exact) & ~np.isinf(got))
    return np.where(np.isnan(exact), np.where(np.isnan(got), 0, np.inf), np.where(is_wrong, np.inf, units))


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize(("dtype", "lanes"), [(np.float32, 16), (np.float64, 4), (np.float16, None)])
def test_the_error_is_within_the_bound(name, dtype, lanes):
    if np.finfo(WIDER[dtype]).nmant == np.finfo(dtype).nmant:
        pytest.skip("this machine has no wider type")
    arguments = inputs(name, dtype, 1 << 13)
    units = errors(name, arguments, apply(kernel(name, dtype, lanes), arguments))
    assert units.max() <= MOST_UNITS, [each[units.argmax()] for each in arguments]
