"""Converts a large module to LLVM and prints it in slices, on several cores. MLIR does both on one thread.

Whatever goes wrong or is said in a slice, the module is untouched, and the ordinary way tells what it was.
"""

import contextlib
import functools
import pickle
from collections.abc import Iterator, Sequence

from hclopt.driver.large import pieces, slices
from hclopt.driver.large.pieces import NotSeparable
from hclopt.driver.steps import StepRunner
from hclopt.engine import executor, tree
from hclopt.engine.native_runner import NativeRunner
from hclopt.engine.options import Instruments
from hclopt.ir.context import entered
from hclopt.ir.inventory import count_ops
from hclopt.native.bindings import ir
from hclopt.support import forks
from hclopt.support.supervisor import Supervisor

# On the ops of slices.DIALECTS, what these passes make of a function depends on no other function's body.
PASSES = {
    *("affine-loop-invariant-code-motion", "affine-loop-normalize", "affine-loop-tile", "affine-loop-unroll"),
    *("affine-scalrep", "arith-expand", "canonicalize", "cse", "expand-strided-metadata", "fold-memref-alias-ops"),
    *("llvm-request-c-wrappers", "loop-invariant-code-motion", "lower-affine", "memref-expand"),
    *("convert-complex-to-standard", "convert-linalg-to-affine-loops", "convert-linalg-to-loops"),
    *("convert-scf-to-cf", "convert-vector-to-scf", "reconcile-unrealized-casts"),
    *(f"convert-{dialect}-to-llvm" for dialect in ("arith", "cf", "complex", "func", "index", "math", "ub", "vector")),
    *("convert-to-llvm", "finalize-memref-to-llvm"),
}
# Their messages become globals, which are numbered across the module.
_WITH_STRINGS = ("cf.assert", "vector.print")
# Small slices stay in the cache, and share the work out evenly.
_MEMBERS_IN_A_SLICE = 32


def run(
    steps: Sequence[tree.Step], runner: StepRunner, root: ir.Operation, instruments: Instruments, supervisor: Supervisor
) -> bytes | None:
    """Runs the steps on `root` and returns None, or returns the plain text that they would have left."""
    tail = _tail_of(steps)
    # The steps before the tail would end with a check that is not wanted.
    if not tail or (len(tail) < len(steps) and not instruments.verify_each):
        runner.run(steps)
        return None
    executor.load_dialects(steps)
    if len(tail) < len(steps):
        runner.run(steps[: -len(tail)])
    supervisor.announce(f"running {tree.text(tail)}")
    if (printed := text_after(tail, root, instruments)) is None:
        runner.run(tail)
    return printed


def _tail_of(steps: Sequence[tree.Step]) -> Sequence[tree.Step]:
    """The last steps, as far back as they can run on slices. Before a conversion, the text would have aliases."""
    start = len(steps)
    while start and _is_local(steps[start - 1]):
        start -= 1
    return steps[start:] if any(call.name.endswith("-to-llvm") for call in tree.calls(steps[start:])) else ()


def _is_local(step: tree.Step) -> bool:
    if isinstance(step, tree.DynamicNest) and "builtin.module" in step.dynamic.op:
        return False  # Several passes would declare functions in one step.
    if isinstance(step, tree.Nest | tree.DynamicNest):
        return all(map(_is_local, step.steps))
    # An option of canonicalize counts its rewrites over the whole module.
    return isinstance(step, tree.NativePass) and step.name in PASSES and "max-num-rewrites" not in step.options


def text_after(steps: Sequence[tree.Step], root: ir.Operation, instruments: Instruments) -> bytes | None:
    """The plain text that `root` would have after the steps. None if that cannot be had in slices."""
    counts = count_ops(root)
    if not all(name.partition(".")[0] in slices.DIALECTS and name not in _WITH_STRINGS for name in counts):
        return None
    with contextlib.suppress(NotSeparable):
        members, workers = pieces.separable_members(root), forks.worth_starting()
        if any(op.name not in slices.MEMBERS for op in members):
            return None
        starts = range(0, len(members), _MEMBERS_IN_A_SLICE)
        spans = [range(start, min(start + _MEMBERS_IN_A_SLICE, len(members))) for start in starts]
        workers, refers = min(workers, len(spans)), not slices.REFERENCES.keys().isdisjoint(counts)

        def work(number: int) -> bytes:
            native = NativeRunner(instruments)
            with entered(root.context, forks.give_up):
                cut = slices.cut(root, members, spans[number::workers], refers)
                return pickle.dumps([_converted(each, steps, native) for each in cut])

        if (results := forks.results(functools.partial(work, number) for number in range(workers))) is not None:
            shares = [pickle.loads(result) for result in results]
            return slices.joined(root, [shares[n % workers][n // workers] for n in range(len(spans))])
    return None


def _converted(part: slices.Slice, steps: Sequence[tree.Step], native: NativeRunner) -> slices.Printed:
    @contextlib.contextmanager
    def around(_: tree.Step) -> Iterator[None]:
        yield
        part.note_declarations()

    executor.Executor(forks.give_up, around, native).run(steps, part.root)
    return part.printed()
