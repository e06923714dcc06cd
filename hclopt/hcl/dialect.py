"""Every op of the two dialects, described once. The reader, the printer and the verifier all work from this table.

Operands, results and attributes are written `name:kind`; `*` after the kind means any number and `?` at most one.
In a syntax, `{%x}` is an operand, `{:x}` its type or a result's, `{$a}` an attribute, and `<<...>>` is optional.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hclopt.hcl import DIALECTS
from hclopt.ir import predicates

ENUMERATIONS = {
    "partition": ("i32", ("CompletePartition", "BlockPartition", "CyclicPartition")),
    "axis": ("i32", ("BlockIdxX", "BlockIdxY", "BlockIdxZ", "ThreadIdxX", "ThreadIdxY", "ThreadIdxZ")),
    "device": ("i32", ("UnknownDevice", "CPUDevice", "FPGADevice", "GPUDevice")),
    "predicate": ("i64", tuple(predicate.name for predicate in predicates.INTEGER)),
}
HANDLES = {"stage": "OpHandle", "loop": "LoopHandle"}
KEEP_SIGNATURE = "keep_signature"
"""The attribute of a function that must go on being called as it is, whatever a schedule or a pass does inside."""

Role = Literal["pure", "effect", "handle", "hint", "schedule"]


class Field(NamedTuple):
    name: str
    kind: str
    arity: str
    """Empty for exactly one, `?` or `*`."""


class Piece(NamedTuple):
    """Part of a syntax: `%`, `:` or `$` with a name, `!` with the name of a special form, or `'` with literal text."""

    sigil: str
    text: str
    group: tuple[Piece, ...] = ()
    """The optional pieces, if the sigil is `?`."""


@dataclass(frozen=True)
class OpSpec:
    role: Role
    operands: tuple[Field, ...]
    results: tuple[Field, ...]
    attributes: dict[str, Field]
    syntax: str | None
    regions: bool

    @functools.cached_property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for field in (*self.operands, *self.results)}

    @functools.cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return _pieces(self.syntax or "")


def _fields(text: str) -> tuple[Field, ...]:
    return tuple(Field(*groups) for groups in re.findall(r"(\w+):(\w+)([*?]?)", text))


def _pieces(syntax: str) -> tuple[Piece, ...]:
    pieces = []
    for group, sigil, name, literal in re.findall(r"<<(.*?)>>|\{([%:$]?)(\w+)\}|((?:(?!<<)[^{])+)", syntax):
        if group:
            pieces.append(Piece("?", "", _pieces(group)))
        else:
            pieces.append(Piece(sigil or "!", name) if name else Piece("'", literal))
    return tuple(pieces)


def _op(role: Role, operands: str, results: str, syntax: str | None, attributes: str = "") -> OpSpec:
    regions = "{regions}" in (syntax or "") or "{function}" in (syntax or "")
    return OpSpec(role, _fields(operands), _fields(results), {f.name: f for f in _fields(attributes)}, syntax, regions)


_CAST = "({%x}){attrs} : {:x} -> {:r}"
_ON_BUFFER = "({%m} : {:m}, {%l}){attrs} -> {:r}"

HCL_OPS = {
    **dict.fromkeys(
        ("add_fixed", "sub_fixed", "mul_fixed", "div_fixed", "min_fixed", "max_fixed"),
        _op("pure", "a:fixed b:same", "r:same", None),
    ),
    "cmp_fixed": _op(
        "pure", "a:fixed b:same", "r:i1", " {$predicate}, {%a}, {%b}{attrs} : {:a}", "predicate:predicate"
    ),
    "fixed_to_fixed": _op("pure", "x:fixed", "r:fixed", _CAST),
    "fixed_to_int": _op("pure", "x:fixed", "r:int", _CAST),
    "int_to_fixed": _op("pure", "x:int", "r:fixed", _CAST, "signedness:string?"),
    "float_to_fixed": _op("pure", "x:float", "r:fixed", _CAST),
    "fixed_to_float": _op("pure", "x:fixed", "r:float", _CAST),
    "get_global_fixed": _op("effect", "", "r:memref", " {$name} : {:r}{attrs}", "name:symbol"),
    "get_bit": _op("pure", "x:int i:index", "r:i1", "({%x} : {:x}, {%i}){attrs} -> {:r}"),
    "set_bit": _op("pure", "x:int i:index v:i1", "r:same?", "({%x} : {:x}, {%i}, {%v} : {:v}){attrs}<< -> {:r}>>"),
    "get_slice": _op("pure", "x:int hi:index lo:index", "r:int", "({%x} : {:x}, {%hi}, {%lo}){attrs} -> {:r}"),
    "set_slice": _op(
        "pure",
        "x:int hi:index lo:index v:int",
        "r:same?",
        "({%x} : {:x}, {%hi}, {%lo}, {%v} : {:v}){attrs}<< -> {:r}>>",
    ),
    "bit_reverse": _op("pure", "x:int", "r:same", "({%x} : {:x}){attrs}"),
    **dict.fromkeys(("logical_and", "logical_or"), _op("pure", "xs:int*", "r:i1", " {%xs}{attrs} : {:xs} -> {:r}")),
    **dict.fromkeys(("and", "or"), _op("effect", "", "r:i1", " {regions}{attrs} : {:r}")),
    "yield": _op("effect", "xs:any*", "", "{attrs}<< {%xs} : {:xs}>>"),
    "struct_construct": _op("pure", "xs:any*", "r:struct", "({%xs}){attrs} : {:xs} -> {:r}"),
    "struct_get": _op("pure", "s:struct", "r:any", " {%s}[{$index}]{attrs} : {:s} -> {:r}", "index:i64"),
    "int_to_struct": _op("pure", "x:int", "r:struct", _CAST),
    "print": _op("effect", "xs:any*", "", "({%xs}){attrs}<< : {:xs}>>", "format:string? signedness:string?"),
    "print_memref": _op("effect", "m:memref", "", "({%m}){attrs} : {:m}"),
    "create_op_handle": _op("handle", "", "r:stage", " {$op_name}{attrs}", "op_name:string"),
    "create_loop_handle": _op("handle", "s:stage?", "r:loop", " <<{%s}, >>{$loop_name}{attrs}", "loop_name:string"),
    "unroll": _op("hint", "l:loop", "", "({%l}<<, {$factor}>>){attrs}", "factor:ui32?"),
    "pipeline": _op("hint", "l:loop", "r:loop?", "({%l}<<, {$ii}>>){attrs}", "ii:ui32?"),
    "parallel": _op("hint", "l:loop", "", "({%l}){attrs}"),
    "bind": _op("hint", "l:loop", "", "({%l}, {$dim}){attrs}", "dim:axis"),
    "split": _op("schedule", "l:loop", "a:loop b:loop", "({%l}, {$factor}){attrs}", "factor:ui32"),
    "tile": _op(
        "schedule",
        "x:loop y:loop",
        "a:loop b:loop c:loop d:loop",
        "({%x}, {%y}, {$x_factor}, {$y_factor}){attrs}",
        "x_factor:ui32 y_factor:ui32",
    ),
    "reorder": _op("schedule", "ls:loop*", "", "({%ls}){attrs}"),
    "fuse": _op("schedule", "ls:loop*", "r:loop", "({%ls}){attrs}"),
    "unfold": _op("schedule", "l:loop", "r:loop", "({%l}<<, {$factor}>>){attrs}", "factor:ui32?"),
    "compute_at": _op("schedule", "a:stage b:stage l:loop", "", "({%a}, {%b}, {%l}){attrs}"),
    "partition": _op(
        "schedule",
        "m:memref",
        "",
        "({%m} : {:m}, {$partition_kind}, {$dim}<<, {$factor}>>){attrs}",
        "partition_kind:partition? dim:ui32? factor:ui32?",
    ),
    "reuse_at": _op("schedule", "m:memref l:loop", "r:memref", _ON_BUFFER),
    "buffer_at": _op("schedule", "m:memref l:loop", "r:memref", _ON_BUFFER),
    "to": _op("schedule", "m:memref l:loop", "r:memref", _ON_BUFFER, "pe_index:any"),
    "reshape": _op("schedule", "m:memref", "r:memref", " {%m} : {:m} to {:r}{attrs}"),
    "reform": _op("schedule", "m:memref", "r:memref", "({%m} : {:m}){attrs} -> {:r}", "layout:map"),
    "replace": _op("schedule", "a:memref b:memref", "", "({%a} : {:a}, {%b} : {:b}){attrs}"),
    "outline": _op("schedule", "ss:stage*", "", "({%ss}){attrs}", "axis:string? unify:string?"),
    "inter_kernel_to": _op(
        "schedule", "m:memref s:stage", "", "({%m} : {:m}, {%s}<<, {$fifo_depth}>>){attrs}", "fifo_depth:i32?"
    ),
    "host_xcel_to": _op("hint", "m:memref l:loop?", "", "({%m} : {:m}, {$device}<<, {%l}>>){attrs}", "device:device?"),
    "clone": _op("hint", "ss:stage*", "", "({$target}<<, {%ss}>>){attrs}", "target:symbol"),
    "customization": _op("handle", "", "", " {$sym_name}{function}", "sym_name:name function_type:type"),
    "end": _op("effect", "xs:any*", "", "<< {%xs} : {:xs}>>{attrs}"),
    "apply": _op("schedule", "xs:any*", "rs:any*", " {$callee}({%xs}){attrs} : ({:xs}) -> {:rs}", "callee:symbol"),
}

ALLO_OPS = {
    **HCL_OPS,
    **dict.fromkeys(
        ("shl_fixed", "shr_fixed"), _op("pure", "a:fixed n:int", "r:same", "({%a}, {%n}) :{attrs} ({:a}, {:n}) -> {:r}")
    ),
    "stream_construct": _op("effect", "", "r:stream", "(){attrs} : {:r}"),
    "stream_put": _op(
        "effect",
        "f:stream v:any",
        "",
        "({%f}, <<{$indices}, >>{%v}){attrs} : {:f} contains {:v}",
        "indices:array? signedness:string?",
    ),
    "stream_get": _op("effect", "f:stream", "r:any", "({%f}<<, {$indices}>>){attrs} : {:f} -> {:r}", "indices:array?"),
    "stream_try_put": _op(
        "effect",
        "f:stream v:any",
        "ok:i1",
        "({%f}, <<{$indices}, >>{%v}){attrs} : {:f} contains {:v} -> {:ok}",
        "indices:array? signedness:string?",
    ),
    "stream_try_get": _op(
        "effect", "f:stream", "r:any ok:i1", "({%f}<<, {$indices}>>){attrs} : {:f} -> {:r}, {:ok}", "indices:array?"
    ),
    **dict.fromkeys(
        ("stream_empty", "stream_full"),
        _op("effect", "f:stream", "r:i1", "({%f}<<, {$indices}>>){attrs} : {:f} -> {:r}", "indices:array?"),
    ),
    "stream_global": _op(
        "effect",
        "",
        "",
        " {$sym_name} : {$element_type} {$shape}{attrs}",
        "sym_name:name element_type:type shape:array",
    ),
    "get_stream_global": _op("effect", "is:index*", "r:any", " {$global}{map}{attrs} : {:r}", "global:symbol map:map"),
    "put_stream_global": _op(
        "effect", "is:index* v:any", "", " {%v}, {$global}{map}{attrs} : {:v}", "global:symbol map:map"
    ),
    "transform_layout": _op(
        "effect",
        "m:memref",
        "r:memref",
        " {%m} offsets = {$offsets} sizes = {$sizes} strides = {$strides}{attrs} : {:m} -> {:r}",
        "offsets:array sizes:array strides:array",
    ),
    "grid_map": _op(
        "effect",
        "ms:any*",
        "",
        "({%ms}) sharding = {$sharding} grid = {$grid} {regions}{attrs} : {:ms}",
        "sharding:list grid:array",
    ),
}

OPS = {f"hcl.{name}": spec for name, spec in HCL_OPS.items()} | {
    f"allo.{name}": spec for name, spec in ALLO_OPS.items()
}


def named(*short_names: str) -> set[str]:
    """The ops' full names, in whichever dialects have them."""
    return {f"{dialect}.{name}" for dialect in DIALECTS for name in short_names} & OPS.keys()


def with_role(*roles: Role) -> set[str]:
    return {name for name, spec in OPS.items() if spec.role in roles}


def short_name(name: str) -> str:
    return name.partition(".")[2]


def shares(fields: tuple[Field, ...], total: int) -> list[int] | None:
    """How many of `total` values each field takes. None if they cannot be shared out."""
    spare = total - sum(not field.arity for field in fields)
    counts = [spare if field.arity else 1 for field in fields]
    fits = spare >= 0 and sum(counts) == total and all(f.arity != "?" or spare <= 1 for f in fields)
    return counts if fits else None
