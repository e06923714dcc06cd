"""Makes a failing input as small and as plain as it can."""

import math
from collections.abc import Callable, Iterator, Sequence

from hclopt.checking.behaviour import Input
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Value

_MOST_ONE_BY_ONE = 32


def shrunk(given: Input, parameters: Sequence[Type], fails: Callable[[Input], bool | None]) -> Input:
    """`fails` answers None once its time is up."""
    while True:
        before = given
        for step in (_smaller_shapes, *(_simpler(number) for number in range(len(parameters)))):
            is_progress = True
            while is_progress:
                is_progress = False
                for candidate in step(given, parameters):
                    if (answer := fails(candidate)) is None:
                        return given
                    if answer:
                        given, is_progress = candidate, True
                        break
        if given is before:
            return given


def _smaller_shapes(given: Input, parameters: Sequence[Type]) -> Iterator[Input]:
    """Equal extents are cut together, since they often have to agree."""
    arrays = [(value, type_.extents) for value, type_ in zip(given.values, parameters, strict=True) if type_.extents]
    sizes = {n for value, extents in arrays for n, stated in zip(value.shape, extents, strict=False) if stated is None}
    for old in sorted(sizes, reverse=True):
        for new in sorted({1, 2, old // 2, old - 1} & set(range(1, old))):
            values = (
                value.part(
                    *(
                        slice(new if n == old and stated is None else n)
                        for n, stated in zip(value.shape, type_.extents, strict=False)
                    )
                )
                if type_.extents
                else value
                for value, type_ in zip(given.values, parameters, strict=True)
            )
            yield given._replace(values=tuple(values))


def _simpler(number: int) -> Callable[[Input, Sequence[Type]], Iterator[Input]]:
    def candidates(given: Input, parameters: Sequence[Type]) -> Iterator[Input]:
        value, kind = given.values[number], parameters[number].element
        for simpler in _simpler_lanes(value, kind) if isinstance(value, Lanes) else _simpler_scalars(value, kind):
            yield given._replace(values=(*given.values[:number], simpler, *given.values[number + 1 :]))

    return candidates


def _simpler_lanes(lanes: Lanes, kind: Kind) -> Iterator[Lanes]:
    if not isinstance(kind, Integer | Real | Complex) or not (count := math.prod(lanes.shape)):
        return
    flat, zero = lanes.reshape((count,)), kind.wrap(0) if isinstance(kind, Integer) else kind.round(0.0)
    length = count
    while length >= max(count // _MOST_ONE_BY_ONE, 1):
        for start in range(0, count, length):
            if (flat.values[start : start + length] != zero).any() and zero == 0:
                yield flat.replaced(slice(start, start + length), zero).reshape(lanes.shape)
        length //= 2
    for place in range(count if count <= _MOST_ONE_BY_ONE else 0):
        for simpler in _simpler_scalars(flat.scalar(place), kind):
            yield flat.replaced(place, simpler).reshape(lanes.shape)


def _simpler_scalars(x: Value, kind: Kind) -> Iterator[Value]:
    if isinstance(kind, Integer):
        sign = -1 if x < 0 else 1
        steps = (x - sign * (abs(x) >> shift) for shift in range(1, abs(x).bit_length()))
        candidates = (0, 1, -1, 2, 3, *(sign << shift for shift in range(2, abs(x).bit_length())), -x, *steps)
        yield from (n for n in dict.fromkeys(candidates) if kind.wrap(n) == n and (abs(n), n < 0) < (abs(x), x < 0))
    elif isinstance(kind, Real):
        x = float(x)  # One of f80 or f128 is a fraction.
        rounded = (round(x, digits) for digits in (0, 1, 2)) if math.isfinite(x) else ()
        reals = (kind.round(each) for each in (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 4.0, 0.5, *rounded))
        yield from (each for each in reals if _plainness(float(each)) < _plainness(x))
    elif isinstance(kind, Complex):
        yield from (complex(real, x.imag) for real in _simpler_scalars(x.real, kind.part))
        yield from (complex(x.real, imaginary) for imaginary in _simpler_scalars(x.imag, kind.part))


def _plainness(x: float) -> tuple[int, float]:
    return (len(f"{x:g}") if math.isfinite(x) else 99, abs(x) if x == x else 0)
