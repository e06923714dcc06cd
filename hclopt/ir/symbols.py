"""Adds helper functions and globals to the module that needs them."""

import itertools
from collections.abc import Callable, Hashable, Iterator

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.inventory import CONTAINERS
from hclopt.native.bindings import ir


class Symbols:
    """Looks symbols up and names new ones. It is valid while nothing else adds or removes any."""

    def __init__(self) -> None:
        self._tables: dict[ir.Operation, dict[str, ir.Operation]] = {}
        self._helpers: dict[tuple[ir.Operation, Hashable], str] = {}
        self._numbered: dict[tuple[ir.Operation, str], Iterator[str]] = {}

    def _table(self, user: ir.Operation) -> tuple[ir.Operation, dict[str, ir.Operation]]:
        container = ops.enclosing(user, CONTAINERS)
        if container not in self._tables:
            self._tables[container] = {ops.symbol_name(op): op for op in ops.children(container)}
        return container, self._tables[container]

    def lookup(self, user: ir.Operation, name: str) -> ir.Operation | None:
        return self._table(user)[1].get(name)

    def fresh_name(self, user: ir.Operation, stem: str) -> str:
        return ops.fresh_name(stem, self._table(user)[1])

    def numbered_name(self, user: ir.Operation, stem: str) -> str:
        """The next of `stem0`, `stem1`... that is not taken. It is never given out again."""
        container, table = self._table(user)
        names = self._numbered.setdefault((container, stem), (f"{stem}{number}" for number in itertools.count()))
        return next(name for name in names if name not in table)

    def add(self, symbol: ir.Operation) -> None:
        self._table(symbol)[1][ops.symbol_name(symbol)] = symbol

    def helper(self, user: ir.Operation, stem: str, define: Callable[[str], str], key: Hashable = None) -> str:
        """The name of a symbol that is defined once for each `stem` and `key`, by the text that `define` gives."""
        container, table = self._table(user)
        if (container, (stem, key)) not in self._helpers:
            name = ops.fresh_name(stem if key is None else f"{stem}_{len(self._helpers)}", table)
            self._helpers[container, (stem, key)] = name
            table[name] = Builder.at_start(ops.body(container), user.location).declare(define(name))
        return self._helpers[container, (stem, key)]

    def external(self, user: ir.Operation, name: str, declaration: str) -> None:
        """Declares a library function, unless the program already has."""
        container, table = self._table(user)
        if (container, name) in self._helpers:
            return
        declared = Builder.at_start(ops.body(container), user.location).declare(declaration)
        if (existing := table.setdefault(name, declared)) != declared:
            agree = existing.name == declared.name and ops.function_type(existing) == ops.function_type(declared)
            declared.erase()
            if not agree:
                raise error_at(existing, f"lowering '{user.name}' needs the library's @{name}", help="rename this one")
        self._helpers[container, name] = name
