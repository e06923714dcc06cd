"""Ops whose generic form changed. A rule changes the op in place; if it changes nothing, the text is kept."""

import copy
import re
from collections.abc import Callable

from hclopt.reader.older import attributes, linalg, names, today, tosa
from hclopt.reader.older.shapes import DYNAMIC, expanded_extents, integer, integer_array, integers, is_float, shaped
from hclopt.reader.scanner import Refusal, Rule, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit, GenericOp

GenericRule = Callable[[Scanner, GenericOp], None]

# Today's number for each atomic kind, in the order in which LLVM numbered them until 21.
_ATOMIC_KINDS = (0, 1, 3, 4, 6, 7, 8, 10, 11, 12, 13, 14, 2, 5, 9)
_WITHOUT_DIALECT = {"module": "builtin.module", "func": "func.func"}


def applies_to(name: str) -> bool:
    return name in _RULES or name in _WITHOUT_DIALECT or ("." in name and names.successor(name) != name)


def upgrade(name: str, scanner: Scanner, start: int) -> None:
    after_name = scanner.at
    inner: dict[str, Rule] = {'"linalg.yield"': _tensor_yield} if name == "linalg.pad_tensor" else {}
    with scanner.rules(inner):
        op = scanner.generic_op(name, start)
    if name.startswith("tosa."):
        tosa.spell_out_keywords(op)
    original = copy.deepcopy(op)
    op.name = _WITHOUT_DIALECT.get(name) or names.successor(name)
    if rule := _RULES.get(op.name):
        rule(scanner, op)
    if op == original:
        scanner.leave_in_place(op, after_name)
        return
    today.require_understood(scanner, start, name, op.name, op.attributes)
    # With --allow-unregistered-dialect, these would pass as unknown ops.
    scanner.would_be_misread |= name.startswith("std.")
    scanner.upgraded(names.description(name))
    scanner.write_generic(op)


def _tensor_yield(scanner: Scanner, start: int) -> None:
    scanner.replace(start, '"tensor.yield"')


def _constant(scanner: Scanner, op: GenericOp) -> None:
    value = op.attributes.get("value", "")
    scanner.note_constant(op.start, value)
    if value.startswith("@"):
        op.name = "func.constant"


def _atomic_kinds(scanner: Scanner, op: GenericOp) -> None:
    """The kinds are numbers here, so only the rest of the file can tell whose numbering they follow."""
    name = "kind" if op.name == "memref.atomic_rmw" else "reductions"
    if not (value := scanner.resolved(op.attributes.get(name, ""))).strip("[]") or not scanner.is_older_elsewhere():
        return
    numbers = [integer(value)] if name == "kind" else integers(value)
    if any(number > 1 for number in numbers):
        listed = ", ".join(str(_ATOMIC_KINDS[number]) for number in numbers)
        op.attributes[name] = listed if name == "kind" else f"[{listed}]"


def _reduction(scanner: Scanner, op: GenericOp) -> None:
    if (kind := op.attributes.get("kind", "")).startswith('"'):
        of_floats = is_float(shaped(scanner, op.inputs[0]).element)
        op.attributes["kind"] = f"#vector.kind<{attributes.combining_kind(kind[1:-1], of_floats)}>"


def _rename(op: GenericOp, **new_names: str) -> None:
    for old, new in new_names.items():
        if old in op.attributes and new not in op.attributes:
            op.attributes[new] = op.attributes.pop(old)


def _function(_: Scanner, op: GenericOp) -> None:
    _rename(op, type="function_type")


def _affine_for(scanner: Scanner, op: GenericOp) -> None:
    if "lower_bound" not in op.attributes or "lowerBoundMap" in op.attributes:
        return
    _rename(op, lower_bound="lowerBoundMap", upper_bound="upperBoundMap")
    op.attributes["step"] = op.attributes.get("step", "1").partition(":")[0].strip() + " : index"
    inputs = re.match(r"affine_map<([^>]*)->", scanner.resolved(op.attributes["lowerBoundMap"]))
    lower, carried = len(re.findall(r"\w+", inputs[1])) if inputs else 0, len(op.outputs)
    sizes = [lower, len(op.operands) - lower - carried, carried]
    op.attributes["operandSegmentSizes"] = integer_array(sizes, "i32")


def _static_arrays(scanner: Scanner, op: GenericOp) -> None:
    """A dynamic size was -1."""
    for name, value in op.attributes.items():
        if name.startswith("static_") and value.startswith("["):
            is_size = name in ("static_sizes", "static_low", "static_high")
            op.attributes[name] = integer_array(DYNAMIC if is_size and n == -1 else n for n in integers(value))


def _empty(_: Scanner, op: GenericOp) -> None:
    """The sizes only repeated the result's type."""
    op.attributes.pop("static_sizes", "")


def _expand_shape(scanner: Scanner, op: GenericOp) -> None:
    if "static_output_shape" not in op.attributes and len(op.operands) == len(op.inputs) == len(op.outputs) == 1:
        groups = op.attributes.get("reassociation", "[]")
        extents = expanded_extents(scanner, op.start, op.operands[0], op.inputs[0], op.outputs[0], groups)
        op.attributes["static_output_shape"] = integer_array([DYNAMIC if e[0] == "%" else e for e in extents])
        op.operands += [extent for extent in extents if extent[0] == "%"]
        op.inputs += ["index"] * (len(op.operands) - 1)


def _iterator_types(enumeration: str) -> GenericRule:
    def rule(scanner: Scanner, op: GenericOp) -> None:
        if '"' in (listed := scanner.resolved(op.attributes.get("iterator_types", ""))):
            listed = listed.replace('"window"', '"reduction"')
            op.attributes["iterator_types"] = re.sub(r'"(\w+)"', rf"#{enumeration}.iterator_type<\1>", listed)

    return rule


def _gpu_dimension(_: Scanner, op: GenericOp) -> None:
    if (dimension := op.attributes.get("dimension", "")).startswith('"'):
        op.attributes["dimension"] = f"#gpu<dim {dimension[1:-1]}>"


def _position(new_name: str) -> GenericRule:
    def rule(_: Scanner, op: GenericOp) -> None:
        if "position" in op.attributes:
            old = op.attributes.pop("position")
            op.attributes[new_name] = integer_array(integers(old)) if old.startswith("[") else old

    return rule


def _integer_list(name: str) -> GenericRule:
    def rule(_: Scanner, op: GenericOp) -> None:
        _rename(op, transp="permutation")
        if op.attributes.get(name, "").startswith("["):
            op.attributes[name] = integer_array(integers(op.attributes[name]))

    return rule


def _transfer(scanner: Scanner, op: GenericOp) -> None:
    vectors = op.outputs if op.name.endswith("read") else op.inputs
    if "in_bounds" not in op.attributes and vectors:
        results = scanner.resolved(op.attributes.get("permutation_map", "-> ()>")).rpartition("->")[2].strip()[:-1]
        # A broadcast dimension counts as in bounds.
        op.attributes["in_bounds"] = f"[{', '.join(str(r == '0').lower() for r in syntax.items(results))}]"


def _splat(scanner: Scanner, op: GenericOp) -> None:
    is_vector = not op.outputs or shaped(scanner, op.outputs[0]).kind == "vector"
    op.name = "vector.broadcast" if is_vector else "tensor.splat"


def _tensor_store(_: Scanner, op: GenericOp) -> None:
    op.name = "bufferization.materialize_in_destination"
    op.attributes["writable"] = ""


def _parallel(scanner: Scanner, op: GenericOp) -> None:
    for start, end in op.regions[:1]:
        if old := re.compile(r'"scf\.yield"\(\)\s*:\s*\(\)\s*->\s*\(\)\s*\}$').search(scanner.text, start, end):
            if op.outputs:
                raise Refusal("this scf.parallel has reductions in the old generic form", op.start, _ONE_REDUCE)
            scanner.edits.append(Edit(old.start(), old.start() + len('"scf.yield"'), '"scf.reduce"'))
            scanner.upgraded("scf.yield in scf.parallel")


_ONE_REDUCE = "end its body with one scf.reduce that has all the values and regions, and no scf.yield"
_SLICES = "memref.subview memref.reinterpret_cast tensor.extract_slice tensor.insert_slice tensor.parallel_insert_slice"
_GPU_IDS = ("gpu.thread_id", "gpu.block_id", "gpu.block_dim", "gpu.grid_dim")

_RULES: dict[str, GenericRule] = {
    **dict.fromkeys(tosa.CHANGED, tosa.upgrade),
    **linalg.GENERIC_RULES,
    "func.func": _function,
    "arith.constant": _constant,
    "memref.atomic_rmw": _atomic_kinds,
    "affine.parallel": _atomic_kinds,
    "vector.reduction": _reduction,
    "affine.for": _affine_for,
    "scf.parallel": _parallel,
    **dict.fromkeys((*_SLICES.split(), "tensor.pad"), _static_arrays),
    "tensor.empty": _empty,
    "tensor.expand_shape": _expand_shape,
    "memref.expand_shape": _expand_shape,
    "memref.tensor_store": _tensor_store,
    "linalg.generic": _iterator_types("linalg"),
    "vector.contract": _iterator_types("vector"),
    "vector.extract": _position("static_position"),
    "vector.insert": _position("static_position"),
    "vector.transpose": _integer_list("permutation"),
    "vector.shuffle": _integer_list("mask"),
    "vector.constant_mask": _integer_list("mask_dim_sizes"),
    "vector.multi_reduction": _integer_list("reduction_dims"),
    "vector.transfer_read": _transfer,
    "vector.transfer_write": _transfer,
    "vector.splat": _splat,
    "llvm.extractvalue": _position("position"),
    "llvm.insertvalue": _position("position"),
    **dict.fromkeys(_GPU_IDS, _gpu_dimension),
}
ALSO_CUSTOM = tosa.CHANGED
"""Their custom syntax is the generic form without its quotes and parentheses."""
