"""Valid ops that contradict their front end's marks. MLIR's meaning stands until they are mended."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from hclopt.hcl import types
from hclopt.hcl.signedness import UNSIGNED_TWINS, Evidence, Signedness, top_bit_is_clear
from hclopt.ir import dominance, ops, predicates
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import position
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair
from hclopt.support.diagnostics import Report

_CASTS = ("arith.extsi", "arith.sitofp", "arith.index_cast")
_WITH_PRINTED_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")


@dataclass(frozen=True)
class RepairUnsignedOps(Repair):
    """Replace each signed op on values that are marked unsigned with its unsigned twin."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        contradictions = list(_signed_ops_on_unsigned(root))
        with_hidden_body = {ops.body(dominance.function_of(op)) for op, _ in contradictions if _is_hidden(op)}
        for op, fault in contradictions:
            if op.name == "arith.cmpi":
                op.attributes["predicate"] = _unsigned_predicate(op).attribute
            else:
                build = Builder.before(op)
                twin = build.op(UNSIGNED_TWINS[op.name], list(op.operands), op.results.types, **ops.attributes(op))
                ops.replace(op, [twin.result])
            yield fault
        # A named linalg op does not print its body, so the change would be lost.
        for body in with_hidden_body:
            run_passes(body.owner.operation, "linalg-generalize-named-ops")


@dataclass(frozen=True)
class RepairSoftmaxAxis(Repair):
    """Make each softmax that Allo printed work along the last dimension, as Allo's back ends do."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        for op, fault in _softmaxes_on_first_axis(root):
            op.attributes["dimension"] = ir.IntegerAttr.get(integer(64), op.operands[0].type.rank - 1)
            yield fault


def warn(root: ir.Operation, named: Collection[str], report: Report) -> None:
    """Warns of each contradiction, unless its repair is among the `named` passes."""
    searches = {"repair-unsigned-ops": _signed_ops_on_unsigned, "repair-softmax-axis": _softmaxes_on_first_axis}
    for name, search in searches.items():
        if name not in named:
            for _, fault in search(root):
                report(fault.as_warning())


def _signed_ops_on_unsigned(root: ir.Operation) -> Iterator[tuple[ir.Operation, Fault]]:
    signedness = Signedness(Symbols())
    for op in find(root, ("arith.cmpi", *UNSIGNED_TWINS)):
        if not _contradicts_marks(op, signedness):
            continue
        if op.name == "arith.cmpi":
            given, meant = f"arith.cmpi {predicates.of(op).name}", f"arith.cmpi {_unsigned_predicate(op).name}"
        else:
            given, meant = op.name, UNSIGNED_TWINS[op.name]
        shown = op.parent.operation if _is_hidden(op) else op
        subject = f"the '{given}' in '{shown.name}'" if _is_hidden(op) else f"'{given}'"
        problem = f"{subject} is signed, but its {'result is' if op.name == 'arith.fptosi' else 'input is'} unsigned"
        advice = f"large values count as negative here; the front end probably meant {meant}"
        yield op, Fault(problem, position(shown.location), (), advice, f"uses {meant}")


def _contradicts_marks(op: ir.Operation, signedness: Signedness) -> bool:
    if op.name == "arith.fptosi":
        return "unsigned" in op.attributes or _is_stored_as_unsigned(op.result, signedness)
    if op.name == "arith.cmpi" and not predicates.of(op).is_signed:
        return False
    # The sign of a shift's amount does not matter.
    inputs = list(op.operands)[: 1 if op.name == "arith.shrsi" else 2]
    if all(map(top_bit_is_clear, inputs)) or (op.name == "arith.index_cast" and _width(inputs[0]) >= _width(op.result)):
        return False
    # A cast that is marked may well start from a signed value. The other ops work in the type of their result.
    if "unsigned" in op.attributes and op.name not in (*_CASTS, "arith.cmpi"):
        return True
    evidence = [signedness.of(value) for value in inputs]
    return any(Evidence.MARKED in each for each in evidence) and not any(Evidence.SIGNED in each for each in evidence)


def _is_stored_as_unsigned(value: ir.Value, signedness: Signedness) -> bool:
    """Allo marks the cast of a whole array on the linalg op, not in its body."""
    return any(
        user.name == "linalg.yield"
        and signedness.of(user.block.arguments[number - len(user.operands)]) == Evidence.MARKED
        for user, number in ops.uses(value)
    )


def _width(value: ir.Value) -> int:
    return int(getattr(types.element_of(value.type), "width", 64))


def _unsigned_predicate(comparison: ir.Operation) -> predicates.Predicate:
    return predicates.with_signedness(predicates.of(comparison), is_signed=False)


def _is_hidden(op: ir.Operation) -> bool:
    """Whether the op is part of the implicit body of a named linalg op."""
    holder = op.parent.operation.name
    return holder.startswith("linalg.") and holder not in _WITH_PRINTED_BODY


def _softmaxes_on_first_axis(root: ir.Operation) -> Iterator[tuple[ir.Operation, Fault]]:
    for op in find(root, ("linalg.softmax",)):
        last = op.operands[0].type.rank - 1
        is_from_allo = re.fullmatch(r"softmax_\d+", ops.string_attribute(op, "op_name"))
        if is_from_allo and last > 0 and op.attributes["dimension"].value == 0:
            problem = "this softmax is along dimension 0, which Allo prints whatever the axis"
            advice = f"Allo's back ends use the last axis, so the front end probably meant dimension({last})"
            yield op, Fault(problem, position(op.location), (), advice, f"uses dimension({last})")
