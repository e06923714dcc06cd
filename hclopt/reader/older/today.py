"""Asks MLIR what today's ops understand, so that no rule can lose an attribute by not knowing of it.

MLIR accepts any attribute on any op. One that a rule overlooked would stay in the text and silently lose its meaning.
"""

from collections.abc import Iterable

from hclopt.ir.builder import Builder
from hclopt.ir.foreign import OLD_TOSA_REMEDY
from hclopt.native.bindings import ir
from hclopt.native.inherent import is_inherent
from hclopt.reader.scanner import Refusal, Scanner

# HeteroCL and Allo put these on any op. They never meant anything to MLIR.
_FRONT_END_MARKS = {"name", "op_name", "loop_name", "from", "to", "unsigned"}
# Tools annotate the ops of these dialects freely, and the rules know each attribute that they ever had.
_FREELY_ANNOTATED = {"", "std", "builtin", "func", "affine", "scf"}


def has_op(name: str) -> bool:
    Builder.load_dialect(name)
    return bool(ir.Context.current.is_registered_operation(name))


def require_understood(scanner: Scanner, start: int, old_op: str, new_op: str, attributes: Iterable[str]) -> None:
    """Refuses an attribute that is left over after an upgrade, unless the new op has it or it is only a label."""
    dialect = old_op.partition(".")[0] if "." in old_op else ""
    if dialect in _FREELY_ANNOTATED or not has_op(new_op):
        return
    for name in attributes:
        # A name that is no identifier has a dialect's prefix, or is malformed and for MLIR to report.
        if not name.isidentifier() or name.startswith("_") or name in _FRONT_END_MARKS:
            continue
        if (new_op, name) not in scanner.inherent_attributes:
            scanner.inherent_attributes[new_op, name] = is_inherent(new_op, name)
        if not scanner.inherent_attributes[new_op, name]:
            rewrite = OLD_TOSA_REMEDY if dialect == "tosa" else "write this op in today's syntax"
            raise Refusal(
                f"this {old_op} cannot be upgraded: today's {new_op} has no attribute '{name}', which would be lost",
                start,
                f"{rewrite}; if the attribute is only a label, give it a prefix, as in my.{name}",
            )
