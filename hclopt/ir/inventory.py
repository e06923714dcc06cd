"""What is in the IR, found without visiting its ops from Python."""

import re
from collections import Counter
from collections.abc import Collection

from hclopt.ir import ops, printing
from hclopt.ir.bindings import IS_OLDER, ir
from hclopt.ir.capture import native_stderr
from hclopt.ir.native import run_passes
from hclopt.options import PrintFlags

CONTAINERS = ("builtin.module", "gpu.module")

_COUNT = re.compile(r'^  "(.*)" : (\d+),?$', re.MULTILINE)


def count_ops(root: ir.Operation) -> Counter[str]:
    """How often each op occurs, `root` included. Upstream's pass is fifty times faster than a Python walk."""
    with native_stderr() as captured:
        run_passes(root, "print-op-stats{json=true}", verify=False)
    return Counter({name: int(number) for name, number in _COUNT.findall(captured.text)})


def find(root: ir.Operation, names: Collection[str]) -> list[ir.Operation]:
    """The ops with these names, `root` included, in source order. Quick for functions and modules."""
    counts = count_ops(root)
    expected = sum(counts[name] for name in names)
    found: list[ir.Operation] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if op.name in names:
            found.append(op)
        return ir.WalkResult.SKIP if op.name in ops.FUNCTIONS else ir.WalkResult.ADVANCE

    # Function bodies are nearly all of the IR and hardly ever hold a target; the count tells when one does.
    if expected:
        root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found if len(found) == expected else ops.walk(root, names)


def is_lowered_op(name: str) -> bool:
    return name.startswith("llvm.") or name in CONTAINERS


class Inventory:
    """Answers questions about `root`, and remembers the answers until told that it has changed."""

    def __init__(self, root: ir.Operation) -> None:
        self.root = root
        self._counts: Counter[str] | None = None
        self._text: bytes | None = None

    def forget(self) -> None:
        self._counts = self._text = None

    @property
    def counts(self) -> Counter[str]:
        if self._counts is None:
            self._counts = count_ops(self.root)
        return self._counts

    def has(self, *names: str) -> bool:
        """Whether any of these ops is present. A name without a dot stands for a whole dialect."""
        return any(op in names or op.partition(".")[0] in names for op in self.counts)

    def mentions(self, pattern: bytes) -> bool:
        """Whether the printed IR matches. This finds every use of a type, and a false alarm only costs a pass."""
        if self._text is None:
            self._text = printing.text(
                self.root, PrintFlags(elide_elements=16, elide_resources=None if IS_OLDER else 16)
            )
        return re.search(pattern, self._text) is not None

    def is_lowered(self) -> bool:
        return all(map(is_lowered_op, self.counts))
