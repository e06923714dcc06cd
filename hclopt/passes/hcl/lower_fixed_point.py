import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hclopt.hcl import dialect, signedness, types
from hclopt.hcl.types import Fixed
from hclopt.ir import ops, predicates, sizes
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.ir.inventory import count_ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers, payloads, reals
from hclopt.passes.hcl.integers import Integers
from hclopt.passes.hcl.sites import Sites
from hclopt.support.diagnostics import Report

_PRINTS = dialect.named("print", "print_memref")


@dataclass(frozen=True)
class LowerFixedPoint(Pass):
    """Turn fixed-point values into their raw integers, wherever they flow, and their ops into integer arithmetic."""

    is_local = True

    def run(self, root: ir.Operation, report: Report) -> None:
        if count_ops(root).keys() & _PRINTS:
            for op in ops.walk(root, _PRINTS):
                print_as_reals(op)
        payloads.convert_all(root)
        sites, described = Sites(root, _OPS), functools.cache(types.described)
        formats = {op.result: _formats(op, described) for op in sites.named}
        sites.replace_stand_ins(_as_integer)
        symbols = Symbols()
        for op, build in sites:
            source, result = formats[op.result]
            name = dialect.short_name(op.name)
            if name == "get_global_fixed":
                _copy_global(build, op, result, symbols)
                continue
            ops.replace(op, [_RULES[name](_Site(build, op, list(op.operands), source, result))])


class _Site(NamedTuple):
    build: Integers
    op: ir.Operation
    values: list[ir.Value]
    source: Fixed
    result: Fixed
    """Where only one end of an op is fixed point, both are that format."""


def _as_integer(type_: ir.Type) -> ir.Type:
    return integer(fixed.width) if isinstance(fixed := types.described(type_), Fixed) else type_


def _formats(op: ir.Operation, described: Callable[[ir.Type], object]) -> tuple[Fixed, Fixed]:
    result, operands = op.result.type, op.operands
    ends = (operands[0].type, result) if len(operands) else (result.element_type,)
    formats = [fixed for fixed in map(described, ends) if isinstance(fixed, Fixed)]
    if not formats or isinstance(ends[0], ir.ShapedType) or isinstance(ends[-1], ir.ShapedType):
        raise Integers(op).not_scalar(ends[0])
    return formats[0], formats[-1]


def print_as_reals(op: ir.Operation) -> None:
    """Makes a print of fixed point a print of f64, with a conversion that is still to be lowered."""
    convert, f64 = op.name.partition(".")[0] + ".fixed_to_float", ir.F64Type.get()
    for number, value in enumerate(op.operands):
        if isinstance(types.described(value.type), Fixed):
            op.operands[number] = Builder.before(op).value(convert, [value], f64)
        elif isinstance(value.type, ir.MemRefType) and isinstance(types.described(value.type.element_type), Fixed):
            type_ = ir.MemRefType.get(value.type.shape, f64)
            copy = buffers.converted_copy(Builder.before(op), value, type_, lambda b, x: b.value(convert, [x], f64))
            op.operands[number] = copy
            Builder.after(op).op("memref.dealloc", [copy])


def _copy_global(build: Integers, op: ir.Operation, type_: Fixed, symbols: Symbols) -> None:
    definition = symbols.lookup(op, ops.string_attribute(op, "name"))
    if definition is None or definition.name != "memref.global":
        raise error_at(op, f"'{op.name}' refers to a global that a pass has changed", "run lower-hcl earlier")
    held = definition.attributes["type"].value
    source = build.value("memref.get_global", [], held, name=op.attributes["name"])
    copy = buffers.converted_copy(
        build, source, op.result.type, lambda inner, raw: inner.resize(inner.signless(raw), type_.width, type_.signed)
    )
    ops.replace(op, [copy])
    buffers.free_if_local(copy)


def _plain(signed_name: str, unsigned_name: str) -> Callable[[_Site], ir.Value]:
    return lambda site: site.build.arith(signed_name if site.source.signed else unsigned_name, *site.values)


def _multiply(site: _Site) -> ir.Value:
    build, type_ = site.build, site.source
    # Bits above these are wrapped away.
    width = type_.width + min(type_.fraction, type_.width)
    product = build.arith("muli", *(build.resize(value, width, type_.signed) for value in site.values))
    return build.scale(product, -type_.fraction, type_.width, type_.signed)


def _divide(site: _Site) -> ir.Value:
    build, type_ = site.build, site.source
    width = type_.width + type_.fraction + type_.signed
    dividend = build.scale(site.values[0], type_.fraction, width, type_.signed)
    divisor = build.resize(site.values[1], width, type_.signed)
    return build.resize(build.arith("divsi" if type_.signed else "divui", dividend, divisor), type_.width)


def _shift(site: _Site) -> ir.Value:
    build, type_, value = site.build, site.source, site.values[0]
    amount, top = build.resize(build.signless(site.values[1]), type_.width), build.like(value, type_.width - 1)
    if site.op.name.endswith("shr_fixed") and type_.signed:
        return build.arith("shrsi", value, build.arith("minui", amount, top))
    shifted = build.arith("shli" if site.op.name.endswith("shl_fixed") else "shrui", value, amount)
    return build.select(build.compare("ugt", amount, top), build.like(value, 0), shifted)


def _compare(site: _Site) -> ir.Value:
    """The type decides the signedness, because Allo prints an unsigned predicate for every type."""
    predicate = predicates.with_signedness(predicates.of(site.op), site.source.signed).name
    return site.build.cast(site.build.compare(predicate, *site.values), site.op.result.type)


def _to_integer(site: _Site) -> ir.Value:
    type_ = site.op.result.type
    whole = site.build.scale(site.values[0], -site.source.fraction, sizes.bits(type_), site.source.signed)
    return site.build.as_type(whole, type_)


def _from_integer(site: _Site) -> ir.Value:
    whole, signed = site.build.signless(site.values[0]), not signedness.recorded_as_unsigned(site.op)
    return site.build.scale(whole, site.result.fraction, site.result.width, signed)


_RULES: dict[str, Callable[[_Site], ir.Value]] = {
    "add_fixed": _plain("addi", "addi"),
    "sub_fixed": _plain("subi", "subi"),
    "min_fixed": _plain("minsi", "minui"),
    "max_fixed": _plain("maxsi", "maxui"),
    "mul_fixed": _multiply,
    "div_fixed": _divide,
    "shl_fixed": _shift,
    "shr_fixed": _shift,
    "cmp_fixed": _compare,
    "fixed_to_fixed": lambda s: s.build.scale(
        s.values[0], s.result.fraction - s.source.fraction, s.result.width, s.source.signed
    ),
    "fixed_to_int": _to_integer,
    "int_to_fixed": _from_integer,
    "fixed_to_float": lambda s: reals.to_float(s.build, s.values[0], s.source, s.op.result.type),
    "float_to_fixed": lambda s: reals.from_float(s.build, s.values[0], s.result),
}
_OPS = dialect.named(*_RULES, "get_global_fixed")
