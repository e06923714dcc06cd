"""Brings a region into the form that Vitis wants: declarations, and calls that share only arrays and streams."""

from collections.abc import Sequence

from hclopt.analysis import affine_forms
from hclopt.analysis.effects import effects_of
from hclopt.analysis.hardware import directives
from hclopt.analysis.linear import ZERO, Linear, number
from hclopt.analysis.touches import Touches
from hclopt.hcl import streams
from hclopt.ir import effects, ops, outlining
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes.hardware.subject import Subject

_COPIED = (*outlining.CONSTANTS, "memref.get_global")


def is_declaration(op: ir.Operation) -> bool:
    """Whether it only makes or names something, which takes no time in hardware."""
    return op.name in streams.CREATORS or (len(op.regions) == 0 and len(op.results) > 0 and effects_of(op) == [])


def span(first: ir.Operation, last: ir.Operation) -> list[ir.Operation]:
    """From one op to another, but for the declarations that can stand before them all."""
    siblings = ops.ops_in(first.block)
    members, made = [], set[ir.Value]()
    for op in siblings[siblings.index(first) : siblings.index(last) + 1]:
        if not is_declaration(op) or not made.isdisjoint(op.operands):
            members.append(op)
            made.update(op.results)
    return members


def gather(design: Subject, members: Sequence[ir.Operation], suffix: str, *marks: str) -> ir.Operation:
    """Moves ops into a function with these attributes, and with them the declarations that only they use."""
    function, location = ops.enclosing(members[0], ops.FUNCTIONS), members[0].location
    moved, inside = list(members), {each for op in members for each in ops.walk(op)}
    siblings = ops.ops_in(members[0].block)
    for op in reversed(siblings[: siblings.index(members[-1])]):
        users = [user for value in op.results for user, _ in ops.uses(value)]
        if op not in inside and users and inside.issuperset(users) and is_declaration(op):
            moved.insert(0, op)
            inside.add(op)
    made = (value for op in moved for value in op.results)
    results = [value for value in made if any(user not in inside for user, _ in ops.uses(value))]
    given = [value for value in outlining.captured_values(moved) if not outlining.is_made_by(value, _COPIED)]
    name = design.symbols.fresh_name(function, f"{ops.symbol_name(function)}_{suffix}")
    attributes = dict.fromkeys(marks, ir.UnitAttr.get())
    build = Builder(ir.InsertionPoint(function), location)
    made_function, call = outlining.outline(moved, given, results, name, build, **attributes)
    call.location = location
    design.symbols.add(made_function)
    design.changed()
    return call


def narrow(design: Subject, holder: ir.Operation, members: Sequence[ir.Operation]) -> None:
    """Makes a region of just these ops. The rest of the old one runs in turn, before and after."""
    marks = [mark for mark in (directives.DATAFLOW, directives.STAGED) if mark in holder.attributes]
    for mark in marks:
        del holder.attributes[mark]
    if members:
        gather(design, members, "region", *marks)
    design.changed()


def make_calls(design: Subject, holder: ir.Operation) -> None:
    block = ops.body(holder)
    groups = _groups(block)
    end = [ops.terminator(block)]
    _Handover(block, groups).serve([*groups, end])
    calls = [group[0] if _is_plain_call(group) else gather(design, group, _stage_name(group)) for group in groups]
    if len(end) > 1 or not _can_hold_region(holder):
        narrow(design, holder, calls)


def _groups(block: ir.Block) -> list[list[ir.Operation]]:
    """As --run finds the kernels, except that a loop without streams is one too, unless it parts two uses of one."""
    groups: list[list[ir.Operation]] = []
    made, touches = set[ir.Value](), Touches()
    is_open = has_streams = False
    for op in ops.ops_in(block)[:-1]:
        is_late = not made.isdisjoint(op.operands)
        if is_declaration(op) and not is_late:
            continue
        made.update(op.results)
        if op.name in effects.VIEWS:
            continue
        uses_streams = op.name in streams.DIRECTIONS or (len(op.regions) > 0 and touches.uses_streams(op))
        stands_alone = op.name == "func.call" or (len(op.regions) > 0 and (uses_streams or not has_streams))
        if stands_alone or not is_open:
            groups.append([])
        groups[-1].append(op)
        is_open, has_streams = not stands_alone, not stands_alone and (has_streams or uses_streams)
    return groups


class _Handover:
    """A scalar goes from one group to another through a variable, and a view of what a group makes is made again."""

    def __init__(self, block: ir.Block, groups: list[list[ir.Operation]]) -> None:
        self._block, self._cells = block, dict[ir.Value, ir.Value]()
        self._makers = {value: group for group in groups for op in group for value in op.results}
        self._views: list[ir.Operation] = []
        for op in ops.ops_in(block):
            if op.name in effects.VIEWS and any(value in self._makers for value in op.operands):
                self._views.append(op)
                self._makers[op.result] = []

    def serve(self, groups: list[list[ir.Operation]]) -> None:
        for group in groups:
            for member in list(group):
                for op in ops.walk(member):
                    self._rewire(op, member, group)
        for op in reversed(self._views):
            op.erase()

    def _rewire(self, op: ir.Operation, member: ir.Operation, group: list[ir.Operation]) -> None:
        for slot, value in enumerate(list(op.operands)):
            if self._makers.get(value, group) is group:
                continue
            if value.owner.operation.name in effects.VIEWS:
                own = value.owner.clone(ir.InsertionPoint(member)).operation
                group.insert(group.index(member), own)
                self._rewire(own, own, group)
            elif ops.is_buffer(value.type) or streams.is_stream(value.type):
                continue
            else:
                own = Builder.before(member).op("memref.load", [self._cell(value)], [value.type])
                group.insert(group.index(member), own)
            op.operands[slot] = own.result

    def _cell(self, value: ir.Value) -> ir.Value:
        if value not in self._cells:
            group, build = self._makers[value], Builder.at_start(self._block, value.location)
            labels = {"name": ir.StringAttr.get("value"), **segments(0, 0)}
            self._cells[value] = build.value("memref.alloc", [], ir.MemRefType.get([], value.type), **labels)
            group.append(Builder.after(group[-1]).op("memref.store", [value, self._cells[value]]))
        return self._cells[value]


def _is_plain_call(group: list[ir.Operation]) -> bool:
    is_call = len(group) == 1 and group[0].name == "func.call"
    return is_call and all(ops.is_buffer(type_) for type_ in group[0].results.types)


def _stage_name(group: list[ir.Operation]) -> str:
    names = (ops.string_attribute(op, key) for key in ("op_name", "callee", "loop_name") for op in group)
    return next(filter(None, names), "kernel")


def _can_hold_region(holder: ir.Operation) -> bool:
    """A function must have nothing left to do, and a loop must count up from 0 and carry no value."""
    if holder.name == "func.func":
        returned = list(ops.terminator(ops.body(holder)).operands)
        makers = (maker.name for maker in map(ops.defining_op, returned) if maker is not None)
        are_arrays = len(set(returned)) == len(returned) and all(ops.is_buffer(value.type) for value in returned)
        return are_arrays and {"memref.alloc", "func.call"}.issuperset(makers)
    if holder.name not in directives.COUNTED_LOOPS or len(holder.results):
        return False

    def constant(value: ir.Value) -> Linear | None:
        return None if (integer := ops.constant_integer(value)) is None else number(integer)

    (counted,) = affine_forms.read_loop(holder, constant)
    return counted.lower == [ZERO] and counted.step == 1 and len(counted.upper) == 1
