"""Shares hclopt's own passes on a large module among several cores, where they treat each function by itself.

This process takes the first slice, and forks send the others back as bytecode. If anything goes wrong or is said, the
run starts again on one core.
"""

import functools
import itertools
from collections.abc import Sequence

from hclopt.engine import registry, tree
from hclopt.engine.executor import Executor
from hclopt.engine.native_runner import RetrySerially
from hclopt.hcl import types
from hclopt.ir import ops, printing, slices
from hclopt.ir.context import entered, native_errors
from hclopt.ir.inventory import Inventory
from hclopt.ir.parallel_printing import NotSeparable
from hclopt.native.bindings import ir
from hclopt.reader.unit import Unit
from hclopt.support import forks
from hclopt.support.diagnostics import Diagnostic, HcloptError
from hclopt.support.supervisor import Supervisor

_DIALECTS = {*slices.DIALECTS, "allo", "bufferization", "hcl", "llvm", "tensor"}
_MEMBERS = (*slices.MEMBERS, "llvm.func", "llvm.mlir.global")
# Read back from bytecode, these would be others than the ones that this process has.
_WITH_IDENTITY = (b"dense_resource", b"distinct")
_LEAST_MEMBERS_IN_A_SLICE = 8


def run(unit: Unit, supervisor: Supervisor, steps: Sequence[tree.Step], found: Inventory) -> bool:
    """Whether it has run the steps."""
    root, source = unit.root, unit.source
    if found.root != root or not all(isinstance(s, tree.PythonPass) and s.implementation.is_local for s in steps):
        return False
    if registry.USERS or source.is_bytecode or any(sign in source.code for sign in _WITH_IDENTITY):
        return False
    members = ops.children(root)
    count = min(forks.worth_starting(), len(members) // _LEAST_MEMBERS_IN_A_SLICE)
    is_known = all(name.partition(".")[0] in _DIALECTS for name in found.counts) and not types.seen(types.Stream)
    if count < 2 or not is_known or any(op.name not in _MEMBERS for op in members):
        return False
    supervisor.announce(f"running {tree.text(steps)}", "pass")
    first, *others = itertools.starmap(range, itertools.pairwise(len(members) * n // count for n in range(count + 1)))
    refers = found.has(*slices.REFERENCES)

    def lowered(span: range) -> slices.Slice:
        [part], said = slices.cut(root, members, [span], refers), list[Diagnostic]()
        with entered(root.context, said.append):
            Executor(said.append).run(steps, part.root)
        if said:
            raise RetrySerially
        return part

    def sent(span: range) -> bytes:
        known = types.stand_ins().pattern()
        part = lowered(span)
        # A stand-in that was made here would mean nothing there.
        if (now := types.stand_ins().pattern()) != known and Inventory(part.root).mentions(now):
            forks.give_up()
        return printing.bytecode(part.root)

    try:
        with forks.started(functools.partial(sent, span) for span in others) as results:
            own = lowered(first)
            for op in members[first.stop :]:
                op.erase()
            received = results()
        if received is None:
            raise RetrySerially
        slices.move_back(own.root, root)
        for data in received:
            with native_errors("a slice cannot be read back"):
                slices.move_back(ir.Module.parse(data).operation, root)
    except (HcloptError, NotSeparable):
        raise RetrySerially from None
    return True
