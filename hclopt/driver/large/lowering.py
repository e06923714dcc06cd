"""Shares hclopt's own passes on a large module among several cores, where they treat each function by itself.

The slices come back as bytecode. Whatever goes wrong or is said in one, the module is untouched, and the ordinary way
tells what it was.
"""

import functools
import itertools
from collections.abc import Sequence

from hclopt.driver.large import slices
from hclopt.driver.large.pieces import NotSeparable
from hclopt.engine import registry, tree
from hclopt.engine.executor import Executor
from hclopt.hcl import types
from hclopt.ir import ops, printing
from hclopt.ir.context import entered, native_errors
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.reader import Source
from hclopt.reader.unit import Unit
from hclopt.support import forks, heap
from hclopt.support.diagnostics import HcloptError
from hclopt.support.supervisor import Supervisor

_DIALECTS = {*slices.DIALECTS, "allo", "bufferization", "hcl", "llvm", "tensor"}
_MEMBERS = (*slices.MEMBERS, "llvm.func", "llvm.mlir.global")
# Read back from bytecode, these would be others than the ones that this process has.
_WITH_IDENTITY = (b"dense_resource", b"distinct")
_LEAST_MEMBERS_IN_A_SLICE = 8


def run(unit: Unit, supervisor: Supervisor, steps: Sequence[tree.Step], inventory: Inventory) -> bool:
    """Whether it has run the steps."""
    root = unit.root
    if inventory.root != root or not _are_local(steps) or not _survives_bytecode(unit.source):
        return False
    members = ops.children(root)
    count = min(forks.worth_starting(), len(members) // _LEAST_MEMBERS_IN_A_SLICE)
    if count < 2 or not _is_separable(members, inventory):
        return False
    supervisor.announce(f"running {tree.text(steps)}", "pass")
    spans = itertools.starmap(range, itertools.pairwise(len(members) * n // count for n in range(count + 1)))
    refers = inventory.has(*slices.REFERENCES)

    def lowered(span: range) -> bytes:
        known = types.stand_ins().pattern()
        with entered(root.context, forks.give_up):
            [part] = slices.cut(root, members, [span], refers)
            heap.never_free(part)
            Executor(forks.give_up).run(steps, part.root)
        # A stand-in that was made here would mean nothing there.
        if (now := types.stand_ins().pattern()) != known and Inventory(part.root).mentions(now):
            forks.give_up()
        return printing.bytecode(part.root)

    results = forks.results(functools.partial(lowered, span) for span in spans)
    return results is not None and _replace_members(root, members, results)


def _are_local(steps: Sequence[tree.Step]) -> bool:
    """A user's pass may have left anything in the module, so there must be none at all."""
    return not registry.USERS and all(isinstance(s, tree.PythonPass) and s.implementation.is_local for s in steps)


def _survives_bytecode(source: Source) -> bool:
    return not source.is_bytecode and not any(sign in source.code for sign in _WITH_IDENTITY)


def _is_separable(members: Sequence[ir.Operation], inventory: Inventory) -> bool:
    has_known_dialects = all(name.partition(".")[0] in _DIALECTS for name in inventory.counts)
    return has_known_dialects and not types.seen(types.Stream) and all(op.name in _MEMBERS for op in members)


def _replace_members(root: ir.Operation, members: Sequence[ir.Operation], results: Sequence[bytes]) -> bool:
    """False, with the module untouched, if the slices' bytecode cannot take their place."""
    try:
        with native_errors("a slice cannot be read back"):
            parts = [ir.Module.parse(data) for data in results]
        new_members = [op for part in parts for op in slices.own_members(part.operation)]
    except (HcloptError, NotSeparable):
        return False
    # Were these freed, what the next passes make would be scattered over their holes.
    heap.never_free(former := ir.Module.create())
    for op in members:
        former.body.append(op)
    body = ops.body(root)
    for op in new_members:
        body.append(op)
    return True
