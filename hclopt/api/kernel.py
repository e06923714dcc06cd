"""Calling compiled code with numpy arrays."""

from __future__ import annotations

import collections
import contextlib
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
        # A service makes calls without end.
        program.seconds = collections.deque(maxlen=1)
        self._one_at_a_time = lock or threading.Lock()
        self.diagnostics: tuple[Diagnostic, ...] = tuple(diagnostics)
        """The warnings, remarks and notes of compiling."""

    def __call__(self, *arguments: ArrayLike) -> Any:
        """Returns None, the one result, or a tuple of them. An array that is given for a memref is updated in place."""
        try:
            with self._one_at_a_time:
                arrays = self._program.call_directly(arguments)
                results = [
                    each if each.ndim else each[()] for each in (self._call(arguments) if arrays is None else arrays)
                ]
        except HcloptError as error:
            raise HcloptError(map(self._locate, error.diagnostics)) from None
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _call(self, arguments: Sequence[ArrayLike]) -> list[Array]:
        import numpy as np

        from hclopt.runtime import arguments as conversion

        entry, slots = self._entry, self._entry.arguments
        if len(arguments) != len(slots):
            raise entry.refusal(f"@{entry.name} takes {count(len(slots), 'argument')}, but got {len(arguments)}")
        memories = self._memories(arguments)
        places = {number: memory for number, memory in memories.items() if slots[number].form == "memref"}
        borrowed = {number for number, memory in memories.items() if self._may_borrow(number, memory, places)}
        values = []
        for number, given in enumerate(arguments):
            with self._blaming(number):
                array = memories[number] if number in memories else np.asarray(given)
                values.append(conversion.fit(array, slots[number], convert=number not in borrowed))
        copied = places.keys() - borrowed
        self._refuse_overlap(places, itertools.product(copied, places.keys() & borrowed))
        outcome = self._program.call(values, read_back=bool(copied), borrowed=borrowed)
        if copied:
            self._write_back({number: places[number] for number in copied}, values, outcome.arguments)
        return outcome.results

    def _memories(self, arguments: Sequence[ArrayLike]) -> dict[int, Array]:
        """The caller's own memory, for each memref or tensor that is given as some."""
        from hclopt.api import arrays

        memories = {}
        for number, given in enumerate(arguments):
            if self._entry.arguments[number].form in ("memref", "tensor"):
                with self._blaming(number):
                    if (memory := arrays.memory_of(given)) is not None:
                        memories[number] = memory
        return memories

    def _may_borrow(self, number: int, memory: Array, places: Mapping[int, Array]) -> bool:
        """`places` are the memrefs among the arguments."""
        import numpy as np

        from hclopt.runtime import marshal

        if not marshal.can_lend(self._entry.arguments[number], memory):
            return False
        if number in places:
            return not self._entry.frees_arguments
        # A tensor is a value, so it must not see what is written to a memref.
        return not any(np.may_share_memory(memory, place) for place in places.values())

    def _write_back(self, copied: Mapping[int, Array], before: Sequence[Array], after: Sequence[Array]) -> None:
        """Updates all the caller's arrays that were copied, or else none."""
        from hclopt.api import arrays

        changes = {number: arrays.changes(before[number], after[number]) for number in copied}
        written = sorted(number for number, changed in changes.items() if changed.any())
        self._refuse_overlap(copied, [(a, b) for a in written for b in copied if a != b])
        updates = []
        for number in written:
            with self._blaming(number, "was written, but "):
                updates.append(arrays.update(copied[number], after[number], changes[number]))
        for update in updates:
            update()

    @contextlib.contextmanager
    def _blaming(self, number: int, lead: str = "") -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            slot = self._entry.arguments[number]
            raise self._entry.refusal(f"argument {number} ({slot.text}): {lead}{error}") from None

    def _refuse_overlap(self, places: Mapping[int, Array], pairs: Iterable[tuple[int, int]]) -> None:
        import numpy as np

        for first, second in map(sorted, pairs):
            if np.shares_memory(places[first], places[second]):
                help = "pass aligned, C-contiguous arrays of the exact type, which need no copy"
                raise self._entry.refusal(f"arguments {first} and {second} overlap, but had to be copied apart", help)
