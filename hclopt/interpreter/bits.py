"""The same bits, read as elements of another type. The first element has the lowest bits."""

import math

import numpy as np

from hclopt.interpreter.kinds import Integer, Kind
from hclopt.interpreter.values import Lanes, Poison, Value


def regrouped(lanes: Lanes, source: Kind, target: Kind, source_size: int = 0, target_size: int = 0) -> Lanes:
    """Flat. A size is the bits from one element to the next, if that is more than its width."""
    source_size, target_size = source_size or source.width, target_size or target.width
    common = math.lcm(source_size, target_size)
    taken, given = common // source_size, common // target_size
    scalars, results = lanes.scalars(), list[Value]()
    old, new = Integer(source.width), Integer(target.width)
    for start in range(0, len(scalars), taken):
        group, word = scalars[start : start + taken], 0
        for place, scalar in enumerate(group):
            if not isinstance(scalar, Poison):
                word = word | old.unsigned(source.to_bits(scalar)) << (place * source_size)
        for first in range(0, given * target_size, target_size):
            covered = group[first // source_size : (first + target_size - 1) // source_size + 1]
            poison = next((each for each in covered if isinstance(each, Poison)), None)
            results.append(target.from_bits(new.wrap(word >> first)) if poison is None else poison)
    return Lanes.of(results, (len(results),), target.dtype)


def decoded(data: bytes, kind: Kind, size: int) -> Lanes:
    """Flat. `size` is in bytes."""
    if size in (1, 2, 4, 8):
        words = np.frombuffer(data, f"i{size}").astype(np.int64)
    else:
        starts = range(0, len(data), size)
        words = np.array([int.from_bytes(data[start : start + size], "little") for start in starts], object)
    return Lanes(np.asarray(kind.from_bits(Integer(kind.width).wrap(words)), kind.dtype))
