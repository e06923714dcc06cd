"""Lets `--check-each` judge a dialect that the interpreter does not know, by what `--meaning` lowers it to."""

import re

from hclopt.engine import plan
from hclopt.engine.executor import Executor
from hclopt.engine.options import PassOptions
from hclopt.ir import printing
from hclopt.ir.context import entered
from hclopt.ir.inventory import count_ops
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader.unit import Unit

# The checker runs these, by interpreting or by compiling. A meaning may be for any other, such as emitc.
_JUDGED = {
    *("affine", "allo", "arith", "async", "bufferization", "builtin", "cf", "complex", "func", "gpu", "hcl", "index"),
    *("linalg", "llvm", "math", "memref", "ml_program", "omp", "ptr", "scf", "sparse_tensor", "tensor", "tosa", "ub"),
    *("transform", "vector"),
}
_TYPE = re.compile(rb"!(\w+)[.<]")


class Meaning:
    def __init__(self, options: PassOptions) -> None:
        self._steps = plan.meaning(options)

    def of(self, unit: Unit) -> Unit:
        """A lowered copy. IR that needs no meaning stays as it is, so that the meaning's passes hide no fault."""
        if not self._steps or not _needs_meaning(unit.root):
            return unit
        lowered = unit.clone()
        # What it has to say is said when it runs for its own sake.
        with entered(unit.root.context, lambda _: None):
            Executor(lambda _: None).run(self._steps, lowered.root)
        return lowered


def _needs_meaning(root: ir.Operation) -> bool:
    """A string that looks like a type costs a run of the meaning, and does no harm."""
    of_types = _TYPE.findall(printing.text(root, PrintFlags(op_generic=True, elide_elements=16, elide_resources=0)))
    names = {*(name.partition(".")[0] for name in count_ops(root)), *(name.decode() for name in of_types)}
    return any(name not in _JUDGED for name in names)
