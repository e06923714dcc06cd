"""Calling compiled code with numpy arrays."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from hclopt.support.diagnostics import Diagnostic, HcloptError, count

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from hclopt.runtime.calls import Compiled
    from hclopt.runtime.elements import Array
    from hclopt.runtime.slots import Entry


class Kernel:
    """A compiled function."""

    def __init__(
        self,
        program: Compiled,
        entry: Entry,
        locate: Callable[[Diagnostic], Diagnostic],
        diagnostics: Sequence[Diagnostic],
        lock: threading.Lock | None = None,
    ) -> None:
        """Internal: use `Module.compile` or `load`."""
        self._program, self._entry, self._locate = program, entry, locate
        self._one_at_a_time = lock or threading.Lock()
        self.diagnostics: tuple[Diagnostic, ...] = tuple(diagnostics)
        """The warnings, remarks and notes of compiling."""

    def __call__(self, *arguments: ArrayLike) -> Any:
        """Returns None, the one result, or a tuple of them. An array that is given for a memref is updated in place."""
        try:
            with self._one_at_a_time:
                results = [each if each.ndim else each[()] for each in self._call(arguments)]
        except HcloptError as error:
            raise HcloptError(map(self._locate, error.diagnostics)) from None
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _call(self, arguments: Sequence[ArrayLike]) -> list[Array]:
        import numpy as np

        from hclopt.runtime import arguments as conversion
        from hclopt.runtime import marshal

        entry, slots = self._entry, self._entry.arguments
        if len(arguments) != len(slots):
            raise entry.refusal(f"@{entry.name} takes {count(len(slots), 'argument')}, but got {len(arguments)}")
        arrays = {
            n: each for n, each in enumerate(arguments) if isinstance(each, np.ndarray) and slots[n].form == "memref"
        }
        borrowed = {n for n, each in arrays.items() if marshal.can_lend(slots[n], each) and not entry.manages_memory}
        lent = {
            n
            for n, (slot, each) in enumerate(zip(slots, arguments, strict=True))
            if slot.is_only_read
            and isinstance(each, np.ndarray)
            and marshal.can_lend(slot, each)
            and not any(np.may_share_memory(each, buffer) for buffer in arrays.values())
        }
        values = []
        for number, (given, slot) in enumerate(zip(arguments, slots, strict=True)):
            try:
                values.append(conversion.fit(np.asarray(given), slot, convert=number not in borrowed | lent))
            except ValueError as error:
                raise entry.refusal(f"argument {number} ({slot.text}): {error}") from None
        outcome = self._program.call(values, read_back=len(arrays) > len(borrowed), borrowed=borrowed | lent)
        copies = {n: outcome.arguments[n] for n in arrays.keys() - borrowed}
        changed = {n for n, after in copies.items() if after.tobytes() != values[n].astype(after.dtype).tobytes()}
        for pair in itertools.combinations(arrays, 2):
            is_doubtful = changed.intersection(pair) or len(borrowed.intersection(pair)) == 1
            if is_doubtful and np.shares_memory(arrays[pair[0]], arrays[pair[1]]):
                help = "pass C-contiguous arrays of the exact type, which need no copy"
                raise entry.refusal(f"arguments {pair[0]} and {pair[1]} overlap, but had to be copied apart", help)
        for number in sorted(changed):
            try:
                np.copyto(arrays[number], copies[number], "same_kind")
            except (TypeError, ValueError) as error:
                raise entry.refusal(f"argument {number} was written, but its array cannot take that: {error}") from None
        return outcome.results
