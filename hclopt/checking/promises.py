"""What a pass has been told that it may assume, beyond what the IR says."""

from typing import NamedTuple

from hclopt.engine import tree
from hclopt.interpreter.machine import Machine
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir

_ON_TRUST = (
    *("transform.scf.take_assumed_branch", "transform.structured.replace"),
    *("transform.func.cast_and_call", "transform.func.replace_func_signature", "transform.func.deduplicate_func_args"),
)


class Promises(NamedTuple):
    is_fast_math: bool = False
    fits_vectors: bool = False
    """A transform script gives vector sizes, which dynamic extents are not to exceed."""
    may_differ: bool = False
    """It asks for a change that is right only on some inputs, or that is meant to give another program."""

    @staticmethod
    def made_to(step: tree.Step, root: ir.Operation) -> "Promises":
        calls = list(tree.calls([step]))
        is_script = any(call.name == "transform-interpreter" for call in calls)
        vectorising = find(root, ("transform.structured.vectorize",)) if is_script else []
        return Promises(
            any(
                isinstance(call, tree.PythonPass) and getattr(call.implementation, "fast_math", False) for call in calls
            ),
            bool(vectorising),
            any("assume_dynamic_dims_match_vec_sizes" in op.attributes for op in vectorising)
            or (is_script and bool(find(root, _ON_TRUST))),
        )

    def joined(self, other: "Promises") -> "Promises":
        return Promises(*(a or b for a, b in zip(self, other, strict=True)))

    def exclude(self, changed: Machine) -> bool:
        """Whether the run that has just ended with another result may have broken one."""
        return self.may_differ or (self.fits_vectors and changed.has_clamped_mask)
