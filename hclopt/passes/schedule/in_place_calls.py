"""A schedule is checked as if a function's arguments were different buffers. This sees to it that they are.

A call in the file that may pass one buffer twice gets a copy of the function without its schedule. For the calls that
cannot be seen, the function is marked, and check-overlap later puts a test at its start.
"""

import itertools

from hclopt.analysis.touches import Root, Touches, Use
from hclopt.hcl import dialect, streams
from hclopt.ir import ops
from hclopt.ir.context import error_at, warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule.step import SCHEDULE_OPS
from hclopt.support.diagnostics import Report

APART = "hclopt.apart"
_KEEPING_THE_ORDER = ("split", "fuse", "unroll", "pipeline", "parallel", "bind", "partition", "clone", "host_xcel_to")


def protect(root: ir.Operation, report: Report) -> None:
    touches, moving = Touches(), SCHEDULE_OPS.difference(dialect.named(*_KEEPING_THE_ORDER))
    functions = [op for op in ops.walk(root, ("func.func",)) if ops.walk(op, moving) and doubtful_roots(op, touches)]
    if not functions:
        return
    calls = [(call, callee) for call in ops.walk(root, ("func.call",)) if (callee := touches.callee(call)) is not None]
    needy = set(map(ops.symbol_path, functions))
    while more := {_caller(call) for call, callee in calls if ops.symbol_path(callee) in needy} - needy:
        needy |= more
    in_place = [call for call, callee in calls if ops.symbol_path(callee) in needy and _may_overlap(call, touches)]
    copies = _Unscheduled(needy)
    for call in in_place:
        name = ops.string_attribute(call, "callee")
        message = f"this call may pass one buffer twice, so it runs @{name} without its schedule"
        report(warning_at(call, message, help="copy one of them first"))
        copies.redirect(call)
    for function in functions:
        function.attributes[APART] = ir.UnitAttr.get()


def _caller(call: ir.Operation) -> str:
    return ops.symbol_path(ops.enclosing(call, (*ops.FUNCTIONS, "builtin.module")))


def doubtful_roots(function: ir.Operation, touches: Touches) -> list[tuple[Root, ir.Value]]:
    """Each argument with the earlier arguments and the globals that it could be, where one of the two is written."""
    uses = touches.of(function)
    arguments = [each for each in ops.body(function).arguments if each in uses and not streams.is_stream(each.type)]
    globals_ = [root for root, use in uses.items() if isinstance(root, str) and use & (Use.READ | Use.WRITE)]
    return [
        (other, argument)
        for number, argument in enumerate(arguments)
        for other in itertools.chain(arguments[:number], globals_)
        if Use.WRITE in uses[other] | uses[argument]
    ]


def _may_overlap(call: ir.Operation, touches: Touches) -> bool:
    def roots(inner: Root) -> set[Root]:
        return {inner} if isinstance(inner, str) else set(touches.roots(call.operands[inner.arg_number]))

    return any(roots(first) & roots(second) for first, second in doubtful_roots(touches.callee(call), touches))


class _Unscheduled:
    """Copies of the functions that have a schedule, or that call one that has."""

    def __init__(self, needy: set[str]) -> None:
        self._needy, self._symbols = needy, Symbols()
        self._names: dict[str, str] = {}

    def redirect(self, call: ir.Operation) -> None:
        callee = self._symbols.lookup(call, ops.string_attribute(call, "callee"))
        if callee is None or (path := ops.symbol_path(callee)) not in self._needy:
            return
        if path not in self._names:
            self._names[path] = self._symbols.fresh_name(callee, f"{ops.symbol_name(callee)}_in_place")
            copy = callee.clone(ir.InsertionPoint.after(callee)).operation
            copy.attributes["sym_name"] = ir.StringAttr.get(self._names[path])
            copy.attributes["sym_visibility"] = ir.StringAttr.get("private")
            self._symbols.add(copy)
            for op in reversed(ops.walk(copy, SCHEDULE_OPS | dialect.with_role("handle"))):
                # Some steps give a new name to the buffer that they take.
                sources = [each for each in op.operands if ops.is_buffer(each.type)][:1]
                if any(map(ops.is_used, op.results)) and [each.type for each in sources] != list(op.results.types):
                    raise error_at(
                        call, f"this call may pass one buffer twice, and '{op.name}' does not allow for that"
                    )
                for result, source in zip(op.results, sources, strict=False):
                    result.replace_all_uses_with(source)
                op.erase()
            for inner in ops.walk(copy, ("func.call",)):
                self.redirect(inner)
        call.attributes["callee"] = ir.FlatSymbolRefAttr.get(self._names[path])
