"""Code without loops as a graph of steps, after what Vitis's front end does to it.

Equal computations and loads are made once, a load takes the value that has just been stored, a store that is
overwritten goes, and both sides of a branch are computed.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.arrays import Cut
from hclopt.analysis.hardware.model import Access, Branch, Item, Memory, Node, Signal
from hclopt.analysis.linear import Linear
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.targets.estimates.device import SELECT, WIRE, Device, Operator

Indices = tuple[Linear, ...]
Element = tuple[Memory, Indices]
Path = tuple[tuple[Branch, int], ...]
"""The sides of the branches around a step."""


@dataclass(eq=False, slots=True)
class Step:
    operator: Operator
    inputs: list[Step] = field(default_factory=list)
    node: Node | None = None
    newest: int = -1
    """The serial number of the last counter or outside value that it uses itself; -1 if there is none."""
    path: Path = ()
    after: list[Step] = field(default_factory=list)
    """The accesses that may be to the same place, and so must have begun in an earlier cycle."""

    @property
    def access(self) -> Access | None:
        return self.node if isinstance(self.node, Access) else None

    @property
    def loads(self) -> bool:
        return self.node is not None and self.node.name == "load"

    @property
    def is_constant(self) -> bool:
        return self.node is None and not self.inputs and self.newest < 0


def newest_in(forms: Iterable[Linear]) -> int:
    return max([each.serial for form in forms if form.terms for each in signals.variables(form)], default=-1)


def may_meet(first: Indices, second: Indices) -> bool:
    for difference in map(Linear.__sub__, first, second):
        low, high = signals.bounds(difference)
        if not low <= 0 <= high or difference.constant % (math.gcd(*difference.terms.values()) or 1):
            return False
    return True


def shape_of(indices: Indices) -> Indices:
    """Two accesses of one shape meet only if they are equal."""
    return tuple([index - index.constant if index.constant else index for index in indices]) if indices else ()


class Block:
    def __init__(self, device: Device, items: Iterable[Item]) -> None:
        self._device, self._steps = device, dict[Step, None]()
        self._made: dict[Hashable, Step] = {}
        self._accesses: dict[Memory, dict[Indices, dict[Indices, list[Step]]]] = defaultdict(dict)
        self._unread: set[Step] = set()
        self._latest: dict[Hashable, Step] = {}
        """The last use of each stream, and the last store to each confusing bank."""
        self._path: Path = ()
        self._conditions: list[Step] = []
        self.contents: dict[Element, Step] = {}
        """What each element is known to hold."""
        self._add_all(items)

    @property
    def steps(self) -> list[Step]:
        """Each comes after those that it needs."""
        return list(self._steps)

    def value(self, signal: Signal) -> Step:
        key = signal.node or (signal.form, signal.test, signal.literal)
        if key not in self._made:
            used = [] if signal.test is None else [each.serial for each in signal.test.variables]
            newest = (
                signal.node.serial if signal.node else max([newest_in([signal.form] if signal.form else []), *used])
            )
            self._made[key] = self._add(Step(WIRE, newest=newest))
        return self._made[key]

    def meeting(self, access: Access) -> Iterator[tuple[Indices, list[Step]]]:
        """The accesses that may be to the same element."""
        own = shape_of(access.indices)
        for shape, group in self._accesses[access.memory].items():
            if shape != own:
                yield from ((indices, steps) for indices, steps in group.items() if may_meet(indices, access.indices))
            elif access.indices in group:
                yield access.indices, group[access.indices]

    def _add(self, step: Step) -> Step:
        self._steps[step] = None
        return step

    def _add_all(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Access):
                self._made[item] = self._store(item) if item.name == "store" else self._load(item)
            elif isinstance(item, Node):
                self._made[item] = self._compute(item)
            elif isinstance(item, Branch):
                self._branch(item)

    def _compute(self, node: Node) -> Step:
        inputs, operator = list(map(self.value, node.inputs)), self._device.operator(node)
        key = (node.name, operator, _detail(node.op), *inputs)
        if key not in self._made:
            is_folded = all(each.is_constant for each in inputs)
            self._made[key] = self._add(Step(WIRE) if is_folded else Step(operator, inputs, node))
        return self._made[key]

    def _load(self, access: Access) -> Step:
        element = access.memory, access.indices
        if access.memory.is_stream:
            return self._use_stream(access)
        if access.memory.kind == "constant" and newest_in(access.indices) < 0:
            self.contents.setdefault(element, self._add(Step(WIRE)))
        if element not in self.contents:
            self.contents[element] = step = self._access(access)
            self._unread.difference_update(step.after)
        return self.contents[element]

    def _store(self, access: Access) -> Step:
        for indices, steps in list(self.meeting(access)):
            self.contents.pop((access.memory, indices), None)
            for old in list(steps) if indices == access.indices else ():
                if old in self._unread and old.path[: len(self._path)] == self._path:
                    steps.remove(old)
                    del self._steps[old]
        self._unread.add(step := self._access(access))
        self.contents[access.memory, access.indices] = step.inputs[0]
        return step

    def _use_stream(self, access: Access) -> Step:
        """It follows the last use of the same stream."""
        inputs = [*map(self.value, access.inputs), *self._conditions]
        step = Step(self._device.operator(access), inputs, access, access.serial, self._path)
        last = self._latest.get(key := (access.memory, access.indices))
        step.after = [] if last is None or are_exclusive(last.path, self._path) else [last]
        self._latest[key] = step
        return self._add(step)

    def _access(self, access: Access) -> Step:
        inputs = list(map(self.value, access.inputs))
        # A load can be made before it is known to be needed.
        guards = [] if access.name == "load" else self._conditions
        step = Step(self._device.operator(access), inputs + guards, access, newest_in(access.indices), self._path)
        for _, steps in self.meeting(access):
            # A register can be read and written in one cycle.
            conflicting = (each for each in steps if not (each.loads and (step.loads or access.memory.is_registers)))
            step.after += [each for each in conflicting if not are_exclusive(each.path, self._path)]
        if (bank := _confusing_bank(access)) is not None:
            step.after += [self._latest[bank]] if bank in self._latest else []
            if access.writes:
                self._latest[bank] = step
        group = self._accesses[access.memory].setdefault(shape_of(access.indices), {})
        group.setdefault(access.indices, []).append(step)
        return self._add(step)

    def _branch(self, branch: Branch) -> None:
        condition, before, outer, ends = self.value(branch.condition), self.contents, self._path, []
        self._conditions.append(condition)
        for side, items in enumerate(branch.sides):
            self.contents, self._path = dict(before), (*outer, (branch, side))
            self._add_all(items)
            ends.append(self.contents)
        self._conditions.pop()
        self.contents, self._path = {}, outer
        for element in ends[0] | ends[1]:
            held = [end.get(element) for end in ends]
            if held[0] is not None and held[0] is held[1]:
                self.contents[element] = held[0]
            elif None not in held or (element[0].is_registers and element not in before):
                sides = [each or self._unchanged(element) for each in held]
                self.contents[element] = self._add(Step(SELECT, [condition, *sides]))

    def _unchanged(self, element: Element) -> Step:
        """A register's value from before a branch, one side of which leaves it alone."""
        memory, indices = element
        step = self._access(Access(memory.op, "load", [], memory=memory, indices=indices))
        step.after = []
        return step


def _confusing_bank(access: Access) -> Hashable:
    """Where the last of several dimensions is split, Vitis cannot tell the places within one bank apart."""
    cuts, indices = access.memory.cuts, access.indices
    if len(cuts) < 2 or not (1 < cuts[-1].factor < cuts[-1].extent and indices[-1].terms):
        return None
    return access.memory, *map(Cut.banks, cuts, indices)


def are_exclusive(first: Path, second: Path) -> bool:
    return any(a[0] is b[0] and a[1] != b[1] for a, b in zip(first, second, strict=False))


def _detail(op: ir.Operation) -> Hashable:
    """What tells apart two ops of one name on the same operands."""
    return ops.attribute(op, "predicate"), ops.attribute(op, "index"), ops.attribute(op, "map"), *op.results.types
