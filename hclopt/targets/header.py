"""A C header for the public functions of an object file or a shared library."""

import os
import re

from hclopt.ir import ops
from hclopt.ir.context import warning_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.runtime import entry, marshal, thunks
from hclopt.runtime.elements import Complex, FixedPoint, Integer
from hclopt.runtime.slots import Entry, Slot
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position, Report

_REALS = {"f32": "float", "f64": "double", "f16": "uint16_t", "bf16": "uint16_t"}
_MARK = "/* Written by hclopt."
_OPENING = (
    _MARK
    + """\
 The element at [i, j] of a buffer is data[offset + i * strides[0] + j * strides[1]].
   A buffer whose type names no layout must be row-major, with offset 0. A tensor argument is never changed.
   A returned tensor is yours to free, unless its `allocated` is an argument's, or 0xDEADBEEF for a constant. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
"""
)
_SPARE_BITS = """
   An element of an odd width is the low bits of its C type. Write the bits above as zero; mask them off when you read,
   and extend the sign yourself."""
_CLOSING = "#ifdef __cplusplus\n}\n#endif\n"


def check_replaceable(path: str) -> None:
    if os.path.exists(path) and not files.read(path).data.startswith(_MARK.encode()):
        help = "move it, or give -o another name"
        raise HcloptError("--header would replace this file, which is not from hclopt", Position(path), help)


def export(root: ir.Operation, report: Report) -> list[Entry]:
    """Asks for a C wrapper around each public function. To be called before lowering, which erases shapes."""
    exported = []
    for function in find(root, ("func.func",)):
        if ops.is_declaration(function) or not ops.is_public(function):
            continue
        try:
            described = entry.describe(function)
            _declaration(described, {})
        except HcloptError:
            report(warning_at(function, "this function is left out of the header: C has no form for its name or types"))
            continue
        function.attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
        exported.append(entry.with_tensors_protected(function, described))
    if not exported:
        raise HcloptError("there is no public func.func that a header could declare")
    return exported


def text(lowered: ir.Operation, exported: list[Entry]) -> str:
    for each in exported:
        thunks.signature(each, entry.find_function(lowered, each.path))
    types: dict[str, str] = {}
    declarations = [_declaration(each, types) for each in exported]
    # The guards let two of these headers meet in one file.
    definitions = [f"#ifndef {name}_defined\n#define {name}_defined\n{body}\n#endif\n" for name, body in types.items()]
    return "\n".join([_OPENING, *definitions, *declarations, _CLOSING])


def _declaration(function: Entry, types: dict[str, str]) -> str:
    if not re.fullmatch(r"\w+", function.name, re.ASCII):
        raise HcloptError("no identifier")
    parameters = [
        f"{_type(slot, types)} {'' if slot.form == 'scalar' else '*'}arg{number}"
        for number, slot in enumerate(function.arguments)
    ]
    results, returned = [_type(slot, types) for slot in function.results], "void"
    if len(results) > 1:
        name = f"{'hclopt_' if function.name[0].isdigit() else ''}{function.name}_results"
        fields = "".join(f"  {each} result{n};\n" for n, each in enumerate(results))
        types[name] = f"typedef struct {{\n{fields}}} {name};"
        parameters.insert(0, f"{name} *results")
    elif results and function.results[0].form != "scalar":
        parameters.insert(0, f"{results[0]} *result")
    elif results:
        returned = results[0]
    inputs, outputs = (", ".join(slot.text for slot in slots) for slots in (function.arguments, function.results))
    comment = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)", " ", f"({inputs}) -> ({outputs})")
    if any(map(_has_spare_bits, (*function.arguments, *function.results))):
        comment += _SPARE_BITS
    return f"/* {comment} */\n{returned} _mlir_ciface_{function.name}({', '.join(parameters) or 'void'});\n"


def _has_spare_bits(slot: Slot) -> bool:
    element = slot.element.raw if isinstance(slot.element, FixedPoint) else slot.element
    return isinstance(element, Integer) and element.width != 8 * element.size


def _type(slot: Slot, types: dict[str, str]) -> str:
    """Adds the definition of a descriptor to `types`."""
    element = slot.element
    if isinstance(element, FixedPoint):
        element = element.raw
    if isinstance(element, Complex) or element.size > 8 or slot.form == "vector":
        raise HcloptError("no C type")
    if isinstance(element, Integer):
        # Compiled code does not extend an odd width's sign into the spare bits, so C has to see raw bits.
        is_exact = element.width == 8 * element.size
        scalar = f"{'' if element.signed and is_exact else 'u'}int{8 * element.size}_t"
    else:
        scalar, is_exact = _REALS[element.llvm_type], element.size > 2
    if slot.form == "scalar":
        if not is_exact:
            raise HcloptError("no C type")
        return scalar
    if slot.shape is None:
        types["hclopt_unranked"] = "typedef struct {\n  int64_t rank;\n  void *descriptor;\n} hclopt_unranked;"
        return "hclopt_unranked"
    rank = marshal.stored_rank(slot)
    name, extents = f"hclopt_{scalar.removesuffix('_t')}_{rank}d", f", sizes[{rank}], strides[{rank}]" if rank else ""
    types[name] = f"typedef struct {{\n  {scalar} *allocated, *data;\n  int64_t offset{extents};\n}} {name};"
    return name
