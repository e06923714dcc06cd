"""What users write their passes with."""

from collections.abc import Callable
from typing import TypeVar, overload

from hclopt.engine import python_passes
from hclopt.ir.context import report_in_context, warning_at
from hclopt.native.bindings import ir

Function = TypeVar("Function", bound=Callable[..., object])


@overload
def define_pass(function: Function, /) -> Function: ...
@overload
def define_pass(*, name: str | None = None, anchor: str = "func.func") -> Callable[[Function], Function]: ...
def define_pass(
    function: Function | None = None, /, *, name: str | None = None, anchor: str = "func.func"
) -> Function | Callable[[Function], Function]:
    """Makes a function a pass, which is called with every op named `anchor`, at any depth, to change it in place.

    The pass has the function's name, with `-` for `_`. Its further parameters are its options, each with the type of
    its default. Its docstring is its help.
    """

    def register(given: Function) -> Function:
        python_passes.define(given, name, anchor)
        return given

    return register if function is None else register(function)


def warn(op: ir.Operation | ir.OpView, message: str) -> None:
    """Lets a pass warn at the op's source line. `--werror` and `--quiet` treat it like any other warning."""
    report_in_context(warning_at(op.operation, message))
