"""Writes the function that takes the kernels of a sweep through its blocks. Threads share the blocks."""

from collections.abc import Collection, Iterator, Sequence

from hclopt.kernels.emit.code import Held
from hclopt.kernels.tree import POINTER
from hclopt.native.bindings import ir
from hclopt.passes.graph import memory, sizes
from hclopt.passes.graph.calls import ARENA, Frame, Place, Step, plain_call
from hclopt.passes.graph.expressions import Storage
from hclopt.passes.graph.sizes import Polynomial, Size, Symbol
from hclopt.passes.graph.sweeps import HEIGHT, START, Blocks
from hclopt.passes.graph.trees import Argument, View

_SHARE, _TASK = Held("%share", "i64"), Held("%task", "i64")


class SweepFunctions:
    """Sweeps that come out the same, as in a model's layers, share one."""

    def __init__(self, symbols: Iterator[str], threads: int) -> None:
        self._symbols, self._threads = symbols, threads
        self._named: dict[str, str] = {}

    @property
    def texts(self) -> list[str]:
        return [f"func.func private {name}{text}" for text, name in self._named.items()]

    def step(self, blocks: Blocks, steps: Sequence[Step], private: Collection[Storage]) -> Step:
        """Each thread has a copy of its own of the `private` storage."""
        used = [[each for each in step.storage if each in private] for step in steps]
        once = [step for step in steps if blocks.rows != blocks.height and _serves_all_rows(step, private)]
        lasting = [each for step in once for each in step.storage if each in private]
        offsets, size = memory.arena([lasting, *used, lasting])
        places = {each: Place(ARENA, _at_most(offset, blocks)) for each, offset in offsets.items()}
        room = _at_most(size, blocks) + memory.ALIGNMENT
        arguments = _arguments(blocks, steps, private, room)
        scratch = Storage(room * self._threads, "i8")
        held = {key: Held(f"%p{n}", type_) for n, (key, (_, type_)) in enumerate(arguments.items())}
        frame = Frame({**held, scratch: Held("%scratch", POINTER)}, places)
        lines = self._body(frame, blocks, steps, once, room)
        parameters = [*[_SHARE] * (self._threads > 1), frame.at_hand[scratch], *held.values()]
        text = "\n".join(
            [f"({', '.join(f'{each.name}: {each.type}' for each in parameters)}) {{", *lines, "return", "}"]
        )
        if text not in self._named:
            self._named[text] = next(self._symbols)
        count = sizes.typical(sizes.product(extent for _, extent in blocks.counters) * blocks.rows) // blocks.height
        passed = [View(scratch, "i8"), *(argument for argument, _ in arguments.values())]
        return Step(self._named[text], passed, (count + 1) * sum(step.work for step in steps), False, steps[0].location)

    def _body(self, frame: Frame, blocks: Blocks, steps: Sequence[Step], once: Sequence[Step], room: Size) -> list[str]:
        """Some steps are needed only `once` for all blocks of the same rows."""
        code, size = frame.code, frame.size
        share = _SHARE if self._threads > 1 else size(0)
        frame.at_hand[ARENA] = frame.aligned(Held("%scratch", POINTER), code.arith("muli", share, size(room)))
        rows, height = size(blocks.rows), size(blocks.height)
        count = code.arith("ceildivui", rows, height)
        tasks = code.arith("muli", count, size(sizes.product(extent for _, extent in blocks.counters)))
        first, end = (
            code.arith("divui", code.arith("muli", each, tasks), size(self._threads))
            for each in (share, code.arith("addi", share, size(1)))
        )
        header = f"scf.for {_TASK.name} = {first.name} to {end.name} step {size(1).name} : i64 {{"
        with code.block() as inside:
            block, rest = code.arith("remui", _TASK, count), code.arith("divui", _TASK, count)
            frame.at_hand[START] = code.arith("muli", block, height)
            frame.at_hand[HEIGHT] = code.arith("minui", height, code.arith("subi", rows, frame.at_hand[START]))
            for symbol, extent in reversed(blocks.counters):
                frame.at_hand[symbol], rest = (code.arith(name, rest, size(extent)) for name in ("remui", "divui"))
            is_new = code.arith("ori", code.compare("eq", block, size(0)), code.compare("eq", _TASK, first))
            for step in steps:
                call = plain_call(frame.call(step._replace(location="")))
                code.lines.append(f"scf.if {is_new.name} {{ {call} }}" if step in once else call)
        return [*code.lines, header, *inside, "}"]


def _symbols(step: Step) -> set[Symbol]:
    return {symbol for each in step.arguments if isinstance(each, Polynomial) for symbol in sizes.symbols_of(each)}


def _serves_all_rows(step: Step, private: Collection[Storage]) -> bool:
    """As a packed copy of the keys does. What it writes is all that it has of its own."""
    return _symbols(step).isdisjoint((START, HEIGHT)) and sum(each in private for each in step.storage) == 1


def _at_most(size: Size, blocks: Blocks) -> Size:
    return sizes.substituted(size, {HEIGHT: blocks.height})


def _arguments(
    blocks: Blocks, steps: Sequence[Step], private: Collection[Storage], room: Size
) -> dict[object, tuple[Argument, str]]:
    """By their keys in a `Frame`, with their types."""
    arguments: dict[object, tuple[Argument, str]] = {}
    for each in (each for step in steps for each in step.arguments):
        if isinstance(each, View) and each.storage not in private:
            arguments[each.storage] = each, POINTER
        elif isinstance(each, ir.Value):
            arguments[each] = each, str(each.type).replace("index", "i64")
    needed = (sizes.symbols_of(size) for size in (room, blocks.rows, *(extent for _, extent in blocks.counters)))
    symbols = set[Symbol]().union(*needed, *map(_symbols, steps)) - {START, HEIGHT, *dict(blocks.counters)}
    return arguments | {symbol: (symbol.size, "i64") for symbol in sorted(symbols)}
