"""The top function and all that it reaches, with each callee once for each form of its buffers."""

from collections.abc import Hashable, Mapping, Sequence

from hclopt.analysis.hardware import directives
from hclopt.ir import ops
from hclopt.ir.context import error_at, warning_at
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Report
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls.buffers import ArrayView
from hclopt.targets.hls.cpp_types import BOOL, Unsupported
from hclopt.targets.hls.declarations import Declarations
from hclopt.targets.hls.functions import Function


class CppProgram:
    """`returned_arguments` has, for each result of the top function that is one of its arguments, that one's number."""

    def __init__(self, top: ir.Operation, returned_arguments: Mapping[int, int], report: Report) -> None:
        takes_turns = directives.takes_turns(top.parent)
        self._declarations, self._returned_arguments = Declarations(report, takes_turns), returned_arguments
        self._callees: dict[Hashable, Function] = {}
        self._calling = [top]
        name = self._declarations.names.fresh(ops.symbol_name(top))
        if name != ops.symbol_name(top):
            report(warning_at(top, f"in C++ the top function cannot have this name, so it is '{name}'"))
        try:
            self.top = self._function(top, name, None)
        except Unsupported as why:
            raise error_at(top, f"cannot write @{ops.symbol_name(top)} for HLS: {why}") from None

    @property
    def most_bits(self) -> int:
        return self._declarations.most_bits

    def text(self, has_interface: bool) -> str:
        """All but the preamble. Writing the top function is what finds its callees and globals."""
        body, declarations = self.top.text(has_interface), self._declarations
        pragmas = "".join(f"  #pragma HLS {each}\n" for each in declarations.global_pragmas)
        body = body.replace(" {\n", f" {{\n{pragmas}", 1)
        return "\n".join([*declarations.struct_definitions, *declarations.definitions, body])

    def _function(self, op: ir.Operation, name: str, given: Sequence[ArrayView | None] | None) -> Function:
        return Function(self._declarations, self._callee, op, name, given, self._returned_arguments)

    def _callee(self, call: ir.Operation, given: Sequence[ArrayView | None]) -> Function:
        op = self._declarations.symbol(call, ops.string_attribute(call, "callee"))
        if ops.is_declaration(op):
            raise Unsupported(f"@{ops.symbol_name(op)} has no body")
        if op in self._calling:
            raise Unsupported("recursion cannot be synthesised")
        blank = cpp.any_of("", BOOL)
        forms = (b and b.with_variables(lambda _: blank)._replace(array=b.array._replace(name="")) for b in given)
        if (key := (op, *forms)) not in self._callees:
            self._calling.append(op)
            name = self._declarations.fresh_name(ops.symbol_name(op))
            self._callees[key] = function = self._function(op, name, given)
            self._declarations.definitions.append(function.text())
            self._calling.pop()
        return self._callees[key]
