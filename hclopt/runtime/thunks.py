"""Gives a lowered function one form of call, so that Python needs no struct layouts.

A thunk takes a table of addresses: the hook for failed assertions, then each parameter, then each result.
"""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.native.bindings import ir
from hclopt.runtime import marshal
from hclopt.runtime.slots import Entry


def signature(entry: Entry, lowered: ir.Operation) -> tuple[list[str], list[str], str]:
    """The LLVM types of the parameters, of each result, and of all results together. Raises unless `lowered` agrees."""
    parameters = [type_ for slot in entry.arguments for type_ in marshal.parameter_types(slot)]
    results = [marshal.result_type(slot) for slot in entry.results]
    returned = results[0] if len(results) == 1 else f"!llvm.struct<({', '.join(results)})>" if results else "void"
    if ops.function_type(lowered) != ir.Type.parse(f"!llvm.func<{returned} ({', '.join(parameters)})>"):
        raise entry.refusal(
            f"the passes changed how @{entry.name} is called: it is now {ops.function_type(lowered)}",
            help="print the result of the passes that change signatures, and start from that",
        )
    return parameters, results, returned


def add(root: ir.Operation, function: ir.Operation, entry: Entry, name: str) -> ir.Operation:
    parameters, results, returned = signature(entry, function)
    arrow = f" -> {returned}" if results else ""
    lines = []
    for n in range(len(parameters) + len(results)):
        lines.append(f"%entry{n} = llvm.getelementptr %table[{n + 1}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr")
        lines.append(f"%at{n} = llvm.load %entry{n} : !llvm.ptr -> !llvm.ptr")
    lines += [f"%in{n} = llvm.load %at{n} : !llvm.ptr -> {type_}" for n, type_ in enumerate(parameters)]
    callee, operands = quoted(ops.symbol_name(function)), ", ".join(f"%in{n}" for n in range(len(parameters)))
    call = f"llvm.call @{callee}({operands}) : ({', '.join(parameters)}){arrow or ' -> ()'}"
    lines.append(f"%out = {call}" if results else call)
    for n, type_ in enumerate(results):
        if len(results) > 1:
            lines.append(f"%out{n} = llvm.extractvalue %out[{n}] : {returned}")
        lines.append(f"llvm.store %out{n if len(results) > 1 else ''}, %at{len(parameters) + n} : {type_}, !llvm.ptr")
    body = "\n".join(lines)
    thunk = Builder.at_end(ops.body(root), function.location).declare(
        f"llvm.func @{callee}({', '.join(parameters)}){arrow}\n"
        f"llvm.func @{name}(%table: !llvm.ptr) {{\n{body}\nllvm.return\n}}"
    )
    ops.walk(thunk, ("llvm.call",))[0].attributes["CConv"] = function.attributes["CConv"]
    return thunk
