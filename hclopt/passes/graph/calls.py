"""Writes the function that calls a graph's kernels in turn."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hclopt.kernels.emit import threads
from hclopt.kernels.emit.code import Code, Held, names, types
from hclopt.kernels.tree import POINTER
from hclopt.native.bindings import ir
from hclopt.passes.graph import arena, memory, sizes
from hclopt.passes.graph.expressions import Storage
from hclopt.passes.graph.sizes import Polynomial, Size
from hclopt.passes.graph.trees import Argument, View

ARENA, DERIVED = "arena", "derived"
"""The tables that are derived at the first call begin with a byte that says whether they have been."""
_LEAST_SHARED_WORK = 20_000


class Step(NamedTuple):
    """A call of a kernel."""

    callee: str
    arguments: Sequence[Argument]
    work: int
    may_fail: bool
    location: str

    @property
    def storage(self) -> list[Storage]:
        return [each.storage for each in self.arguments if isinstance(each, View)]


class Place(NamedTuple):
    base: str
    offset: Size
    """In bytes. One that is no number is yet to be aligned."""


class Frame:
    """Works out the arguments of kernels from the values at hand: symbols, scalars, storage and the pools."""

    def __init__(self, at_hand: Mapping[object, Held], places: Mapping[Storage, Place]) -> None:
        self.code, self.at_hand, self._places = Code(), dict(at_hand), places

    def size(self, size: Size) -> Held:
        code = self.code
        terms = [
            functools.reduce(
                functools.partial(code.arith, "muli"), map(self.at_hand.__getitem__, each), code.number(n, "i64")
            )
            for each, n in sizes.terms_of(size).items()
        ]
        return functools.reduce(functools.partial(code.arith, "addi"), terms) if terms else code.number(0, "i64")

    def argument(self, argument: Argument) -> Held:
        if isinstance(argument, Polynomial):
            return self.size(argument)
        if not isinstance(argument, View):
            return self.at_hand[argument]
        if argument.storage in self.at_hand:
            return self.at_hand[argument.storage]
        base, offset = self._places[argument.storage]
        return self.aligned(self.at_hand[base], self.size(offset))

    def aligned(self, start: Held, offset: Held) -> Held:
        distance = self.code.arith("addi", offset, self.size(memory.ALIGNMENT - 1))
        distance = self.code.arith("andi", distance, self.size(-memory.ALIGNMENT))
        text = f"llvm.getelementptr {start.name}[{distance.name}] : ({POINTER}, i64) -> {POINTER}, i8"
        return Held(self.code.pure(text), POINTER)

    def call(self, step: Step) -> threads.Call:
        return threads.Call(step.callee, list(map(self.argument, step.arguments)), step.location)


class Entries:
    def __init__(self, symbols: Iterator[str], count: int, may_keep_arena: Callable[[], bool]) -> None:
        """`count` is that of the threads."""
        self._symbols, self._threads, self._may_keep_arena = symbols, count, may_keep_arena
        self.texts: list[str] = []
        self.starts_threads = self.keeps_arena = False

    def write(
        self,
        name: str,
        first: Sequence[Step],
        steps: Sequence[Step],
        given: Mapping[object, ir.Value],
        places: Mapping[Storage, Place],
        room: Size,
    ) -> None:
        """The `first` steps derive tables. `room` is the size of the arena."""
        lines, at_hand, ending = [], dict[object, Held](), ""
        for n, (key, value) in enumerate(given.items()):
            line, type_ = _plain(f"%given{n}", value.type, f"%in{n}")
            lines.append(line)
            at_hand[key] = Held(f"%in{n}", type_)
        frame = Frame(at_hand, places)
        if room:
            is_kept = not sizes.is_at_most(room, arena.LEAST_KEPT) and self._may_keep_arena()
            self.keeps_arena |= is_kept
            start, ending = arena.around(frame.size(room), is_kept)
            lines += [*frame.code.lines, start]
            frame.at_hand[ARENA] = arena.START
        written = len(frame.code.lines)
        deriving, calls = ([frame.call(step) for step in each] for each in (first, steps))
        setup = "\n".join(frame.code.lines)
        lines += [*frame.code.lines[written:], _once(at_hand[DERIVED], deriving) if first else ""]
        # An assertion has to fail on the caller's thread, with no other left waiting.
        for may_fail, group in itertools.groupby(zip(steps, calls, strict=True), lambda pair: pair[0].may_fail):
            stretch, own = zip(*group, strict=True)
            if may_fail or self._threads == 1 or sum(step.work for step in stretch) < _LEAST_SHARED_WORK:
                lines += map(self._on_this_thread, own)
            else:
                self.starts_threads = True
                lines.append(
                    threads.run(self._symbols, own, list(frame.at_hand.values()), setup, self._threads, self.texts)
                )
        parameters = ", ".join(f"%given{n}: {value.type}" for n, value in enumerate(given.values()))
        self.texts.append("\n".join([f"func.func private {name}({parameters}) {{", *lines, ending, "return", "}"]))

    def _on_this_thread(self, call: threads.Call) -> str:
        if self._threads > 1:
            return threads.in_turn(call, self._threads)
        return plain_call(call)


def _once(flag: Held, calls: Sequence[threads.Call]) -> str:
    return f"""%state = llvm.load {flag.name} atomic acquire {{alignment = 1}} : {POINTER} -> i8
        %done = arith.constant 1 : i8
        %is_first = arith.cmpi ne, %state, %done : i8
        scf.if %is_first {{
          {" ".join(map(plain_call, calls))}
          llvm.store %done, {flag.name} atomic release {{alignment = 1}} : i8, {POINTER}
        }}"""


def plain_call(call: threads.Call) -> str:
    return f"func.call {call.callee}({names(call.arguments)}) : ({types(call.arguments)}) -> () {call.location}"


def _plain(name: str, type_: ir.Type, result: str) -> tuple[str, str]:
    """The ops that turn a parameter into what kernels take, and the type of that."""
    if isinstance(type_, ir.MemRefType):
        return (
            f"{name}.index = memref.extract_aligned_pointer_as_index {name} : {type_} -> index\n"
            f"{name}.address = arith.index_cast {name}.index : index to i64\n"
            f"{result} = llvm.inttoptr {name}.address : i64 to !llvm.ptr"
        ), "!llvm.ptr"
    if isinstance(type_, ir.IndexType):
        return f"{result} = arith.index_cast {name} : index to i64", "i64"
    return f"{result} = arith.bitcast {name} : {type_} to {type_}", str(type_)
