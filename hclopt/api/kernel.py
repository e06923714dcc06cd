"""Calling compiled code with numpy arrays."""

from __future__ import annotations

import contextlib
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

        from hclopt.api import arrays
        from hclopt.runtime import arguments as conversion
        from hclopt.runtime import marshal

        entry, slots = self._entry, self._entry.arguments
        if len(arguments) != len(slots):
            raise entry.refusal(f"@{entry.name} takes {count(len(slots), 'argument')}, but got {len(arguments)}")
        memories = {}
        for number, given in enumerate(arguments):
            if slots[number].form in ("memref", "tensor"):
                with self._blaming(number):
                    memories[number] = arrays.memory_of(given)
        places = {n: each for n, each in memories.items() if each is not None and slots[n].form == "memref"}
        borrowed = {
            n
            for n, each in memories.items()
            if each is not None
            and marshal.can_lend(slots[n], each)
            and not (entry.frees_arguments and n in places)
            and (n in places or not any(np.may_share_memory(each, place) for place in places.values()))
        }
        values = []
        for number, given in enumerate(arguments):
            with self._blaming(number):
                array = np.asarray(given) if (memory := memories.get(number)) is None else memory
                values.append(conversion.fit(array, slots[number], convert=number not in borrowed))
        copied = places.keys() - borrowed
        self._refuse_overlap(places, [(a, b) for a in copied for b in places.keys() & borrowed])
        outcome = self._program.call(values, read_back=bool(copied), borrowed=borrowed)
        changes = {n: arrays.changes(values[n], outcome.arguments[n]) for n in copied}
        written = sorted(n for n, changed in changes.items() if changed.any())
        self._refuse_overlap(places, [(a, b) for a in written for b in copied if a != b])
        updates = []
        for number in written:
            with self._blaming(number, "was written, but "):
                updates.append(arrays.update(places[number], outcome.arguments[number], changes[number]))
        for update in updates:
            update()
        return outcome.results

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
