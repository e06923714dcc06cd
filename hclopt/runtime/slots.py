"""A function's signature, as a caller needs to know it. Nothing here imports MLIR."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hclopt.runtime.elements import Array, Element
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, note


class Mapped(NamedTuple):
    """A layout that is not strided."""

    stored_shape: tuple[int, ...]
    place: Callable[[Sequence[Array]], list[Array]]
    """Maps logical indices to those of the stored shape."""


@dataclass(frozen=True)
class Slot:
    """An argument or a result."""

    text: str
    element: Element
    form: Literal["scalar", "vector", "memref", "tensor"] = "scalar"
    shape: tuple[int | None, ...] | None = ()
    """None for an unknown rank or extent."""
    strided: tuple[list[int | None], int | None] | None = None
    """The strides and offset, where they are not those of a plain array."""
    mapped: Mapped | None = None
    is_only_read: bool = False
    """Whether the function is sure to leave this argument as it is."""
    alignment: int = 1
    """The program assumes that this argument's address is a multiple of this."""


class Kept(str, enum.Enum):
    """Which of the buffers that a program has allocated it may still use after a call."""

    NOTHING = "nothing"
    UNRETURNED = "unreturned"
    IN_TASKS = "in tasks"
    """Those that it does not return, and after a failure its arguments too."""
    ANYTHING = "anything"


class Entry(NamedTuple):
    name: str
    path: str
    position: Position | None
    arguments: tuple[Slot, ...]
    results: tuple[Slot, ...]
    manages_memory: bool = True
    """Whether the program may free an argument, or keep a buffer that it returns as a tensor."""
    frees_arguments: bool = True
    keeps: Kept = Kept.ANYTHING

    def refusal(self, message: str, help: str = "") -> HcloptError:
        arguments, results = (", ".join(slot.text for slot in slots) for slots in (self.arguments, self.results))
        signature = note(f"the signature is @{self.name}({arguments}) -> ({results})", self.position)
        return HcloptError([Diagnostic(message, self.position, notes=(signature,), help=help)])
