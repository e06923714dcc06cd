"""Makes one-shot bufferization's assumptions true, by ops that do nothing but count in its analysis.

A claim reads and overwrites a tensor, so the analysis gives it a writable buffer that no other live tensor shares.
A hold reads a tensor, so the analysis lets nothing overwrite it before that point. Either costs a copy only where
the analysis finds a conflict.
"""

from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder, segments
from hclopt.ir.dominance import block_of
from hclopt.ir.tensors import copy, is_dense
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.bufferize import switches
from hclopt.passes.workarounds import fences
from hclopt.support.diagnostics import Report

_LOOPS = ("scf.for", "scf.while")
_UNDERSTOOD_REGIONS = (
    *("scf.for", "scf.if", "scf.execute_region", "scf.forall", "scf.forall.in_parallel"),
    *("shape.assuming", "vector.mask"),
)
"""The ops of which the analysis knows how often their regions run, and which results alias what."""
_SCALAR_READS = ("tensor.extract", "tensor.dim", "tensor.rank")
_HANDS_OVER = ("func.call", "func.return", "scf.yield", "scf.condition", *_LOOPS)
_MIXES = ("arith.select", "scf.if", "scf.execute_region", "scf.while", "func.call")
"""The ops whose result may alias several tensors."""
_PRINTS_A_BUFFER = "printMemref"


@dataclass(frozen=True)
class GuardTensors(Pass):
    """Keep one-shot bufferization from writing into a constant, or into a buffer that another tensor still uses.

    Its analysis takes each result of a call, and each value that a loop carries, to be writable and distinct from
    the others, but does not see to it that they are. drop-tensor-guards follows bufferization.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        callees = {ops.string_attribute(call, "callee") for call in ops.walk(root, ("func.call",))}
        for function in ops.walk(root, ("func.func",)):
            if ops.is_declaration(function):
                _declare_reads(function)
                continue
            for switch in reversed(ops.walk(function, ("scf.index_switch",))):
                switches.to_conditions(switch)
            for op in ops.walk(function)[1:]:
                _guard(op)
            if ops.symbol_name(function) in callees:
                _copy_mixed_results(function)
                _hold_apart(ops.body(function), function.location)


@dataclass(frozen=True)
class DropTensorGuards(Pass):
    """After bufferization, remove the ops that guard-tensors and work-around added for it."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("linalg.generic", CAST)):
            if fences.GUARD in op.attributes:
                ops.replace(op, list(op.operands)[: len(op.results)])


def _guard(op: ir.Operation) -> None:
    name = op.name
    if name in ("tensor.empty", "bufferization.alloc_tensor"):
        _define(op)
    elif name == "tensor.cast" and not op.result.type.has_rank:
        _claim_while_ranked(op)
    elif name == "tensor.insert_slice":
        _hold_outer_destination(op)
    elif name == "func.return":
        _claim_operands(op)
    elif name in _LOOPS:
        for block in ops.blocks(op):
            _claim_operands(ops.terminator(block))
            _hold_apart(block, op.location)
    if len(op.regions) and name not in _UNDERSTOOD_REGIONS:
        _hold_captured(op)


def _claim_operands(op: ir.Operation) -> None:
    for number, value in enumerate(op.operands):
        if is_dense(value.type):
            op.operands[number] = _claim(Builder.before(op), value)


def _hold_outer_destination(insertion: ir.Operation) -> None:
    """The analysis lets the slice that is inserted be written in place, though the next iteration may take another."""
    loop, destination = ops.enclosing(insertion, (*_LOOPS, "scf.forall")), insertion.operands[1]
    if loop is not None and is_dense(destination.type) and not _is_defined_in(loop, destination):
        _hold(Builder.before(insertion), destination)


def _define(empty: ir.Operation) -> None:
    """The analysis sees no conflict in reading undefined contents, and would pass one buffer for two arguments."""
    users = [(user, number) for user, number in ops.uses(empty.result) if not user.name.startswith("linalg.")]
    if users and is_dense(empty.result.type) and not any(ops.is_tensor(each.type) for each in empty.operands):
        claimed = _claim(Builder.after(empty), empty.result)
        for user, number in users:
            user.operands[number] = claimed


def _copy_mixed_results(function: ir.Operation) -> None:
    """The analysis aborts at a call whose result is one argument's buffer, and may also alias another's."""
    mixes = any(ops.is_tensor(type_) for op in ops.walk(function, _MIXES) for type_ in op.results.types)
    if mixes and sum(map(ops.is_tensor, ops.function_type(function).inputs)) > 1:
        for ending in ops.walk(function, ("func.return",)):
            for number, value in enumerate(ending.operands):
                if is_dense(value.type):
                    ending.operands[number] = copy(Builder.before(ending), value)


def _hold_apart(block: ir.Block, location: ir.Location) -> None:
    """Arguments that are only written count as unread, so one buffer could be passed for several of them."""
    tensors = [argument for argument in block.arguments if is_dense(argument.type)]
    if len(tensors) > 1:
        for tensor in tensors:
            _hold(Builder.at_start(block, location), tensor)


def _claim_while_ranked(cast: ir.Operation) -> None:
    """An unranked tensor cannot be copied, so whoever may overwrite it gets one of its own."""
    for user, number in ops.uses(cast.result):
        may_write = user.name in _HANDS_OVER and not ops.string_attribute(user, "callee").startswith(_PRINTS_A_BUFFER)
        if may_write and is_dense(cast.operands[0].type):
            build = Builder.before(user)
            user.operands[number] = build.value("tensor.cast", [_claim(build, cast.operands[0])], cast.result.type)


def _declare_reads(declaration: ir.Operation) -> None:
    """An external function counts as overwriting its arguments, but those of the runner's library only print them."""
    if ops.symbol_name(declaration).startswith(_PRINTS_A_BUFFER) and "arg_attrs" not in declaration.attributes:
        inputs = ops.function_type(declaration).inputs
        if inputs and all(map(ops.is_tensor, inputs)):
            reads = ir.DictAttr.get({"bufferization.access": ir.StringAttr.get("read")})
            declaration.attributes["arg_attrs"] = ir.ArrayAttr.get([reads] * len(inputs))


def _hold_captured(op: ir.Operation) -> None:
    """In a region that may run again, such as affine.for's, a tensor from outside must last to the end."""
    captured = {
        value: None
        for user in ops.walk(op)[1:]
        if user.name not in _SCALAR_READS
        for value in user.operands
        if is_dense(value.type) and not _is_defined_in(op, value)
    }
    # A task runs beside the ops that follow it.
    for block in [*ops.blocks(op), *([op.block] if op.name == "async.execute" else [])]:
        for value in captured:
            _hold(Builder.before(ops.terminator(block)), value)


def _is_defined_in(op: ir.Operation, value: ir.Value) -> bool:
    holder = block_of(value).owner.operation
    return holder == op or op in ops.ancestors(holder)


def _claim(build: Builder, tensor: ir.Value) -> ir.Value:
    return _visit_elements(build, tensor, writes=True).result


def _hold(build: Builder, tensor: ir.Value) -> None:
    _visit_elements(build, tensor, writes=False)


def _visit_elements(build: Builder, tensor: ir.Value, writes: bool) -> ir.Operation:
    rank = tensor.type.rank
    build.load_dialect("linalg.generic")
    generic = build.op(
        "linalg.generic",
        [tensor],
        [tensor.type] if writes else [],
        regions=1,
        indexing_maps=ir.ArrayAttr.get([ir.AffineMapAttr.get(ir.AffineMap.get_identity(rank))]),
        iterator_types=ir.ArrayAttr.get([ir.Attribute.parse("#linalg.iterator_type<parallel>")] * rank),
        **(segments(0, 1) if writes else segments(1, 0)),
        **{fences.GUARD: ir.UnitAttr.get()},
    )
    block = generic.regions[0].blocks.append()
    element = block.add_argument(tensor.type.element_type, build.location)
    # An operand counts as read only if the body uses its element.
    body = Builder.at_end(block, build.location)
    if not writes:
        body.op(CAST, [element], [element.type])
    body.op("linalg.yield", [element] if writes else [])
    return generic
