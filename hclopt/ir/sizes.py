"""How much memory a value of each type takes, once it is lowered to LLVM."""

import math

from hclopt.native.bindings import ir

INDEX_BITS = 64
BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "index": 8, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}
"""`element_bytes` of the machine's own types, for code that holds a type by its name."""


def is_number(type_: ir.Type) -> bool:
    return isinstance(type_, ir.IntegerType | ir.FloatType | ir.IndexType)


def bits(number: ir.Type) -> int:
    """The width of an integer, a float or an index."""
    return int(getattr(number, "width", INDEX_BITS))


def padded_bytes(width: int) -> int:
    """The power of two to which LLVM pads this many bits. It does so for a vector's row of packed lanes."""
    return 1 << max((width + 7) // 8 - 1, 0).bit_length()


def number_bytes(width: int) -> int:
    """Beyond 128 bits, a number is padded only to its alignment of 16 bytes."""
    return padded_bytes(width) if width <= 128 else -(-width // 128) * 16


def element_bytes(type_: ir.Type) -> int | None:
    """The distance from one element of a buffer to the next. None for a type that is not made of numbers."""
    if isinstance(type_, ir.ComplexType):
        return 2 * part if (part := element_bytes(type_.element_type)) else None
    if isinstance(type_, ir.VectorType):
        *outer, lanes = type_.shape or [1]
        return int(math.prod(outer)) * padded_bytes(lanes * bits(type_.element_type))
    return number_bytes(bits(type_)) if is_number(type_) else None


def descriptor_bytes(rank: int) -> int:
    """A ranked memref is two pointers, an offset, and a size and a stride for each dimension."""
    return 8 * (3 + 2 * rank)


def blob_bytes(element: ir.Type) -> int | None:
    """`element_bytes`, but only for the types that a resource's blob and a buffer store alike."""
    number = element.element_type if isinstance(element, ir.ComplexType) else element
    return element_bytes(element) if is_number(number) and bits(number) in (1, 8, 16, 32, 64) else None
