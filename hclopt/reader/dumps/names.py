"""Finds the definition that a use of a name meant.

Older printers reuse names between regions and between functions, so in their dumps one name can stand for two values.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from hclopt.ir import dominance, ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, HcloptError, note

_Home: TypeAlias = "ir.Operation | None"


class Undeclared(Exception):
    """A name that is defined nowhere, which MLIR's own error pinpoints."""


class Use(NamedTuple):
    op: ir.Operation
    number: int
    name: str
    type: ir.Type


def resolve(root: ir.Operation, uses: Iterable[Use], definitions: dict[str, list[ir.Value]]) -> None:
    """Points each operand at its definition, whether or not that is in scope."""
    namesakes_of = _Namesakes(root, definitions)
    by_region = _by_region(definitions)
    strays = []
    for use in uses:
        visible = (by_region.get((use.name, _entry(op.block))) for op in dominance.path_in_function(use.op))
        nearest = next((value for value in visible if value is not None and value.type == use.type), None)
        if nearest is not None and dominance.dominates(nearest, use.op) and _label_fits(use, nearest) is not False:
            use.op.operands[use.number] = nearest
        else:
            strays.append((use, nearest))
    errors, claimed = [], {value for values in definitions.values() for value in values if ops.is_used(value)}
    for use, nearest in strays:
        namesakes = definitions.get(use.name, [])
        if not namesakes:
            raise Undeclared
        fitting = namesakes_of.fitting(use, nearest)
        if nearest is not None and nearest in fitting and _is_forward_use(use, nearest, fitting, claimed):
            fitting = [nearest]
        if len(fitting) == 1:
            use.op.operands[use.number] = fitting[0]
        else:
            errors.append(_unresolved(use, fitting, namesakes))
    if errors:
        raise HcloptError(errors)


def _by_region(definitions: dict[str, list[ir.Value]]) -> dict[tuple[str, ir.Block], ir.Value]:
    """Each value, by its name and the first block of its region."""
    by_region: dict[tuple[str, ir.Block], ir.Value] = {}
    for name, values in definitions.items():
        for value in values:
            if by_region.setdefault((name, _entry(dominance.block_of(value))), value) != value:
                raise HcloptError(f"{_shown(name)} is defined twice in one region", position(value.location))
    return by_region


def _entry(block: ir.Block) -> ir.Block:
    return block.region.blocks[0]


def _shown(name: str) -> str:
    return name.removesuffix("#0")


def _wanted_label(use: Use) -> str:
    return ops.string_attribute(use.op, "from") or ops.string_attribute(use.op, "to")


def _label(value: ir.Value) -> str:
    definition = ops.defining_op(value)
    is_array = definition is not None and definition.name in ("memref.alloc", "memref.alloca")
    return ops.string_attribute(definition, "name") if is_array else ""


def _label_fits(use: Use, value: ir.Value) -> bool | None:
    """Whether the array that a load or store names is the one that this definition names. None if either is silent."""
    wanted, given = _wanted_label(use), _label(value)
    return wanted == given if wanted and given else None


class _Namesakes:
    """A name such as %0 may be defined in each of thousands of functions, so they are not searched one by one."""

    def __init__(self, root: ir.Operation, definitions: dict[str, list[ir.Value]]) -> None:
        self._calls: dict[str, list[ir.Operation]] = defaultdict(list)
        for call in ops.walk(root, ("func.call",)):
            self._calls[ops.string_attribute(call, "callee")].append(call)
        self._definitions = definitions
        self._by_home = functools.cache(self._group_by_home)
        self._reach = functools.cache(self._find_reach)

    def fitting(self, use: Use, nearest: ir.Value | None) -> list[ir.Value]:
        label = _wanted_label(use)
        if not (homes := self._by_home(use.name, use.type, label) if label else {}):
            if nearest is not None and dominance.dominates(nearest, use.op):
                return [nearest]  # Front ends do rename arrays, so a label that fits nothing decides nothing.
            homes = self._by_home(use.name, use.type, "")
        function = dominance.function_of(use.op)
        callers, blocks = self._reach(function)
        in_reach = [
            *homes.get(function, ()),
            *(value for caller in callers for value in homes.get(caller, ()) if dominance.block_of(value) in blocks),
        ]
        candidates = in_reach or [value for values in homes.values() for value in values]
        candidates = [value for value in candidates if value not in list(use.op.results)] or candidates
        constants = set(map(_constant_text, candidates))
        return candidates[:1] if len(constants) == 1 and None not in constants else candidates

    def _group_by_home(self, name: str, type_: ir.Type, label: str) -> dict[_Home, list[ir.Value]]:
        homes: dict[_Home, list[ir.Value]] = defaultdict(list)
        for value in self._definitions[name]:
            if value.type == type_ and (not label or _label(value) == label):
                homes[dominance.function_defining(value)].append(value)
        return homes

    def _find_reach(self, function: _Home) -> tuple[list[_Home], set[ir.Block]]:
        """The other functions whose calls lead to this one, and the blocks around those calls."""
        calls = _calls_leading_to(function, self._calls)
        callers = [each for each in dict.fromkeys(map(dominance.function_of, calls)) if each != function]
        return callers, {op.block for call in calls for op in dominance.path_in_function(call)}


def _is_forward_use(use: Use, nearest: ir.Value, candidates: list[ir.Value], claimed: set[ir.Value]) -> bool:
    """Whether to take the definition further down the use's own scope, rather than a namesake from another.

    A front end reuses only values that it has already emitted, so later namesakes are no rivals. Against an earlier
    one, the definition wins if nothing else uses it.
    """
    function, where = dominance.function_of(use.op), position(use.op.location) or ()

    def is_rival(value: ir.Value) -> bool:
        home = dominance.function_defining(value)
        return home is None or function is None or home != function or (position(value.location) or ()) < where

    return nearest not in claimed or not any(is_rival(value) for value in candidates if value != nearest)


def _constant_text(value: ir.Value) -> str | None:
    op = ops.defining_op(value)
    return str(ops.attributes(op)) if op is not None and op.name == "arith.constant" else None


def _calls_leading_to(function: ir.Operation | None, calls: dict[str, list[ir.Operation]]) -> list[ir.Operation]:
    leading: list[ir.Operation] = []
    pending, seen = [function], set()
    while pending:
        if (callee := pending.pop()) is not None and (name := ops.symbol_name(callee)) not in seen:
            seen.add(name)
            leading += calls[name]
            pending += map(dominance.function_of, calls[name])
    return leading


def _unresolved(use: Use, fitting: list[ir.Value], namesakes: list[ir.Value]) -> Diagnostic:
    name, where = _shown(use.name), position(use.op.location)
    if fitting:
        fitting = sorted(fitting, key=lambda value: position(value.location) or ())
        return Diagnostic(
            f"{name} is not in scope here, and {len(fitting)} definitions of that name and type fit",
            where,
            notes=tuple(note("it could be this one", position(value.location)) for value in fitting),
            help="--repair will not guess; give the one that is meant a name of its own, there and here",
        )
    others = tuple(note(f"this {name} is {value.type}", position(value.location)) for value in namesakes[:5])
    return Diagnostic(f"use of undeclared SSA value name {name} of type {use.type}", where, notes=others)
