import re
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl import dialect, types
from hclopt.hcl.signedness import UNSIGNED_TWINS, letter
from hclopt.ir import ops, predicates
from hclopt.ir.builder import integer
from hclopt.ir.context import is_valid, position
from hclopt.ir.retype import retype
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair, Unsafe, name_of
from hclopt.support.diagnostics import note

_ADVICE = "arith takes signless integers: the front end should use i8 for ui8 throughout, and mark values `unsigned`"
_TREATS_AS = dict.fromkeys(UNSIGNED_TWINS, "s") | dict.fromkeys(UNSIGNED_TWINS.values(), "u")


@dataclass(frozen=True)
class RepairSignedness(Repair):
    """Where `ui8` is mixed with signless `i8`, make every integer signless and mark the unsigned ones."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        symbols, faults = Symbols(), []
        for op in ops.walk(root):
            if (value := _clashing_value(op, symbols)) is not None:
                problem = f"'{op.name}' mixes {value.type} with signless integers"
                label = note(f"{name_of(value)} is defined here", position(value.location))
                fault = Fault(problem, position(op.location), (label,), _ADVICE, "makes the integers signless")
                fault.obstacle = _contradiction(op)
                faults.append(fault)
        if faults:
            _make_signless(root)
        yield from faults


def _signless(type_: ir.Type) -> ir.Type:
    return types.everywhere(lambda each: integer(each.width) if isinstance(each, ir.IntegerType) else each)(type_)


def _is_unsigned(type_: ir.Type) -> bool:
    return bool(getattr(types.element_of(type_), "is_unsigned", False))


def _clashing_value(op: ir.Operation, symbols: Symbols) -> ir.Value | None:
    values = [*op.operands, *op.results]
    declared: list[ir.Type] | None = None
    if op.name == "func.call" and (callee := symbols.lookup(op, ops.string_attribute(op, "callee"))) is not None:
        declared = [*ops.function_type(callee).inputs, *ops.function_type(callee).results]
    elif op.name == "func.return" and op.parent.operation.name == "func.func":
        declared = ops.function_type(op.parent.operation).results
    elif op.name in ("scf.yield", "affine.yield") and op.parent.operation.name != "scf.while":
        declared = op.parent.operation.results.types
    if declared is not None:
        pairs = zip(values, declared, strict=False)
        return next((v for v, type_ in pairs if v.type != type_ and _signless(v.type) == _signless(type_)), None)
    marked = next((value for value in values if _signless(value.type) != value.type), None)
    return marked if marked is not None and not len(op.regions) and not is_valid(op) else None


def _contradiction(op: ir.Operation) -> Unsafe | None:
    treatment = _TREATS_AS.get(op.name, "")
    if op.name == "arith.cmpi":
        treatment = predicates.of(op).name[0]
    # The amount of a shift has no sign.
    operands = op.operands[:1] if "shr" in op.name else op.operands
    for value in operands:
        element = types.element_of(value.type)
        if isinstance(element, ir.IntegerType) and {"s": element.is_unsigned, "u": element.is_signed}.get(treatment):
            return Unsafe(
                f"the op takes its operand as {'signed' if treatment == 's' else 'unsigned'}, but it is {element}"
            )
    return None


def _make_signless(root: ir.Operation) -> None:
    for op in ops.walk(root):
        if op.name == "func.func":
            _keep_letters(op, "itypes", ops.function_type(op).inputs)
            _keep_letters(op, "otypes", ops.function_type(op).results)
        elif op.name in dialect.named("print"):
            _keep_letters(op, "signedness", [value.type for value in op.operands])
        held = [op.attributes["type"].value] if op.name == "memref.global" else op.results.types
        if any(map(_is_unsigned, held)):
            op.attributes["unsigned"] = ir.UnitAttr.get()
        name = {"arith.constant": "value", "memref.global": "initial_value"}.get(op.name, "")
        if name in op.attributes and _signless(held[0]) != held[0]:
            # The bindings can neither retype an attribute nor read one that is wider than 64 bits.
            text = str(op.attributes[name])
            op.attributes[name] = ir.Attribute.parse(re.sub(r"[su](i\d+>?)$", r"\1", text))
    retype(root, _signless)


def _keep_letters(op: ir.Operation, attribute: str, listed: list[ir.Type]) -> None:
    if any(map(_is_unsigned, listed)):
        letters = ("u" if _is_unsigned(type_) else letter(op, attribute, n) or "_" for n, type_ in enumerate(listed))
        op.attributes[attribute] = ir.StringAttr.get("".join(letters))
