from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.hcl.partitions import is_partitioned, without_partition
from hclopt.ir import effects, layouts, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import position
from hclopt.ir.retype import retype
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair, Unsafe
from hclopt.support.diagnostics import note

_ADVICE = "a layout is part of the type: the front end should give both sides the same one"
_TAKE_ANY_LAYOUT = {*effects.LOADS[:2], *effects.STORES[:2], *dialect.named("print_memref")}
_TAKE_ANY_LAYOUT |= {"memref.copy", "memref.dim", "func.call"}


@dataclass(frozen=True)
class RepairCallLayouts(Repair):
    """Make the two sides of a call agree where only one has a partition layout, or a view's strides and offset."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        symbols, refused = Symbols(), set()
        # Changing a parameter may upset the calls that pass it on, so this goes round until all agree.
        while mismatch := next((each for each in _mismatches(root, symbols) if each.value not in refused), None):
            label = note(
                f"@{ops.symbol_name(mismatch.function)} is declared here", position(mismatch.function.location)
            )
            problem = f"'{mismatch.op.name}' has {mismatch.value.type} where the function has {mismatch.declared}"
            fault = Fault(problem, position(mismatch.op.location), (label,), _ADVICE)
            try:
                fault.mend = _reconcile(root, mismatch, symbols)
            except Unsafe as obstacle:
                fault.obstacle = obstacle
                refused.add(mismatch.value)
            yield fault


@dataclass
class _Mismatch:
    op: ir.Operation
    function: ir.Operation
    value: ir.Value
    declared: ir.Type
    parameter: int | None


def _bare(type_: ir.Type) -> ir.Type:
    return ir.MemRefType.get(type_.shape, type_.element_type, None, type_.memory_space)


def _mismatches(root: ir.Operation, symbols: Symbols) -> Iterator[_Mismatch]:
    for op in ops.walk(root, ("func.call", "func.return")):
        is_call = op.name == "func.call"
        function = symbols.lookup(op, ops.string_attribute(op, "callee")) if is_call else op.parent.operation
        if function is None or function.name != "func.func":
            continue
        type_ = ops.function_type(function)
        pairs = zip([*op.operands, *op.results], [*(type_.inputs if is_call else ()), *type_.results], strict=False)
        for number, (value, declared) in enumerate(pairs):
            both = isinstance(declared, ir.MemRefType) and isinstance(value.type, ir.MemRefType)
            if both and value.type != declared and _bare(value.type) == _bare(declared):
                yield _Mismatch(
                    op, function, value, declared, number if is_call and number < len(op.operands) else None
                )


def _reconcile(root: ir.Operation, mismatch: _Mismatch, symbols: Symbols) -> str:
    given, declared, number = mismatch.value.type, mismatch.declared, mismatch.parameter
    calls = [
        op
        for op in ops.walk(mismatch.function.parent.operation, ("func.call",))
        if (callee := symbols.lookup(op, ops.string_attribute(op, "callee"))) is not None
        and callee == mismatch.function
    ]
    unanimous = number is not None and all(call.operands[number].type == given for call in calls)
    if is_partitioned(given) or is_partitioned(declared):
        if (
            number is not None
            and unanimous
            and declared == _bare(given)
            and _inflexible(mismatch.function, number) is None
        ):
            _set_parameter(mismatch.function, number, given)
            return "gives the parameter the partition too"
        retype(root, lambda type_: without_partition(type_) if type_ in (given, declared) else type_)
        return "drops the partition, which does not change the results"
    have, want = layouts.strides_and_offset(given), layouts.strides_and_offset(declared)
    if have is None or want is None or number is None:
        raise Unsafe("only a partition, or the strides and offset of an argument, can be made to agree")
    if all(wanted in (None, had) for had, wanted in zip([*have[0], have[1]], [*want[0], want[1]], strict=True)):
        mismatch.op.operands[number] = Builder.before(mismatch.op).value("memref.cast", [mismatch.value], declared)
        return "casts the argument"
    if (user := _inflexible(mismatch.function, number)) is not None:
        raise Unsafe("the function depends on the layout that it declares", user)
    any_view = ir.StridedLayoutAttr.get_fully_dynamic(given.rank)
    general = ir.MemRefType.get(given.shape, given.element_type, any_view, given.memory_space)
    _set_parameter(mismatch.function, number, given if unanimous else general)
    return "lets the parameter take the view"


def _inflexible(function: ir.Operation, number: int) -> ir.Operation | None:
    """What keeps a parameter from changing its layout."""
    if ops.is_declaration(function):
        return function
    users = (user for user, _ in ops.uses(ops.body(function).arguments[number]))
    return next((op for op in users if op.name not in _TAKE_ANY_LAYOUT and not op.name.startswith("linalg.")), None)


def _set_parameter(function: ir.Operation, number: int, type_: ir.Type) -> None:
    signature = ops.function_type(function)
    ops.body(function).arguments[number].set_type(type_)
    ops.set_function_type(
        function, [type_ if n == number else t for n, t in enumerate(signature.inputs)], signature.results
    )
