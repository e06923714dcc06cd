"""Passes that are made of rewrite patterns."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from hclopt.engine import python_passes
from hclopt.extensions.rewriting import conversion, greedy
from hclopt.extensions.rewriting.matching import Pattern
from hclopt.extensions.rewriting.types import TypeConverter, TypeRule
from hclopt.ir.context import collected_errors
from hclopt.native.bindings import ir
from hclopt.syntax import text

Function = TypeVar("Function", bound=Callable[..., object])
Rule = TypeVar("Rule", bound=TypeRule | str)


class _Patterns:
    _PARAMETERS: tuple[str, ...]

    def __init__(self, name: str | None, help: str, anchor: str, apply: Callable[..., None]) -> None:
        self._patterns: list[Pattern] = []
        if name is not None:
            run = functools.partial(apply)
            run.__doc__ = help
            python_passes.define(run, name, anchor)

    @overload
    def add(self, root: str | type, /, *, benefit: int = 1) -> Callable[[Function], Function]: ...
    @overload
    def add(self, root: str | type, function: Function, /, benefit: int = 1) -> Function: ...
    @overload
    def add(self, function: Function, /) -> Function: ...
    def add(self, root: Any, function: Any = None, /, benefit: int = 1) -> Any:
        """Adds a pattern for the ops of that name or class. Higher benefits are tried first, then earlier patterns.

        It also serves as a decorator. Used bare, it takes the class from the annotation of the first parameter.
        """
        if inspect.isroutine(root):
            first = next(iter(inspect.signature(root, eval_str=True).parameters.values()), None)
            return self.add(first.annotation if first else type(None), root)
        name = root if isinstance(root, str) else getattr(root, "OPERATION_NAME", "")
        if "." not in name:
            raise TypeError("a pattern needs its op: a name such as 'arith.addi', or a class such as arith.AddIOp")
        if function is None:
            return lambda given: self.add(name, given, benefit)
        try:
            inspect.signature(function).bind(*self._PARAMETERS)
        except TypeError:
            raise TypeError(f"a pattern of a {type(self).__name__} takes ({', '.join(self._PARAMETERS)})") from None
        self._patterns.append(Pattern(name, function, benefit))
        return function


class PatternSet(_Patterns):
    """Patterns `(op, rewriter)` that are applied until none matches.

    With a name, it is a pass. A pattern has matched if it has used the rewriter.
    """

    _PARAMETERS = ("op", "rewriter")

    def __init__(self, name: str | None = None, *, help: str = "") -> None:
        super().__init__(name, help, "any", self.apply)

    def apply(self, op: ir.Operation | ir.OpView, fold: bool = False) -> None:
        """From inside a pass of your own, rewrites what is in a function or a module. `fold` adds MLIR's folders."""
        greedy.apply(op.operation, self._patterns, fold)


class Conversion(_Patterns):
    """Patterns `(op, adaptor, rewriter)` and rules for types, which have to leave nothing of `illegal`.

    That names dialects or ops. The types in signatures, calls, branches, loops and containers are converted for you.
    With a name, it is a pass.
    """

    _PARAMETERS = ("op", "adaptor", "rewriter")

    def __init__(self, name: str | None = None, *, illegal: str | Iterable[str], help: str = "") -> None:
        self._illegal = {illegal} if isinstance(illegal, str) else set(illegal)
        self._rules: dict[str, TypeRule | str] = {}
        super().__init__(name, help, "builtin.module", self.apply)

    @overload
    def add_type(self, name: str, /) -> Callable[[Rule], Rule]: ...
    @overload
    def add_type(self, name: str, rule: Rule, /) -> Rule: ...
    def add_type(self, name: str, rule: Any = None, /) -> Any:
        """Says what becomes of the types of that name, such as `!calc.vec` or `f64`, whatever their parameters.

        The rule is a type's text, or a function from the type to another, its text, or None to leave it. This also
        serves as a decorator.
        """
        if "<" in name:
            raise ValueError(f"name the type without its parameters: {name.partition('<')[0]}")
        if rule is None:
            return lambda given: self.add_type(name, given)
        self._rules[name.removeprefix("!")] = rule
        return rule

    def apply(self, op: ir.Operation | ir.OpView) -> None:
        """From inside a pass of your own, converts what is in a module."""
        greedy.require_bindings()
        conversion.apply(op.operation, self._patterns, TypeConverter(self._rules), self._illegal)


def parameters(value: ir.Type | ir.Attribute) -> list[Any]:
    """What stands between the angle brackets of a dialect's type or attribute, for which the bindings have no class.

    Each is a number, a string, a list, a type or an attribute where it reads as one, and otherwise its text. The names
    in `<width = 8>` are left out.
    """
    if (start := (spelt := str(value)).find("<")) < 0:
        return []
    return [_parameter(each, value.context) for each in text.items(text.Cursor(spelt, start).group("<"))]


def _parameter(spelt: str, context: ir.Context) -> Any:
    cursor = text.Cursor(spelt := spelt.strip())
    if spelt[:1].isalpha() and cursor.word() and cursor.accept("="):
        spelt = spelt[cursor.next_offset() :]
    if spelt.startswith("["):
        return [_parameter(each, context) for each in text.items(spelt)]
    with context, collected_errors():
        for parse in (int, ir.Type.parse, ir.Attribute.parse):
            try:
                parsed: Any = parse(spelt)
            except (ValueError, ir.MLIRError):
                continue
            is_plain = isinstance(parsed, ir.StringAttr | ir.FloatAttr | ir.IntegerAttr | ir.BoolAttr)
            return parsed.value if is_plain else parsed
    return spelt
