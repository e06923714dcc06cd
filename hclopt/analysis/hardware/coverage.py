"""Whether an iteration of a loop reads only those elements of an array that it has written itself."""

import contextlib
from collections.abc import Sequence

import numpy as np

from hclopt.analysis.hardware import model, traces
from hclopt.analysis.hardware.model import Access, Call, Item, Loop, Memory
from hclopt.analysis.linear import Linear


def carries_nothing(loop: Loop, memory: Memory) -> bool:
    return _is_covered(loop.body, memory, np.zeros(memory.shape, bool), set())


def _is_covered(items: Sequence[Item], memory: Memory, written: np.ndarray, stored: set[Linear]) -> bool:
    """`written` has the elements that are sure to be written by now, and `stored` the places in symbols."""
    for item in items:
        if isinstance(item, Call):
            if not _is_covered(item.body, memory, written, stored):
                return False
            continue
        if not (own := [access for access in model.accesses([item]) if access.memory is memory]):
            continue
        if isinstance(item, Access) and item.writes:
            stored.add(traces.place_of(item))
        elif (
            isinstance(item, Access) and traces.place_of(item) not in stored and not written[np.ix_(*item.reach)].all()
        ):
            return False
        if not all(_is_covered(body, memory, written.copy(), set(stored)) for body in model.bodies(item)):
            return False
        with contextlib.suppress(traces.Undecided):
            places = {access: traces.place_of(access) for access in own if access.writes}
            written.put(traces.trace([item], places.get).code, True, "wrap")
    return True
