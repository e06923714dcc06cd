"""`--repair`, and the explanations that come without it. Both come from one attempt at mending."""

import pkgutil
from collections.abc import Collection

from hclopt.native.bindings import ir
from hclopt.passes import repair
from hclopt.passes.repair import tensor_updates
from hclopt.passes.repair.fault import Fault, Repair
from hclopt.support.diagnostics import HcloptError, Report

_TENSORS = "repair-tensor-updates"
# A program with these faults is valid, so they never stop it from being read.
_CONTRADICTIONS = ("repair-unsigned-ops", "repair-softmax-axis")


def mend_invalid(root: ir.Operation, everything: bool, named: Collection[str], report: Report) -> bool:
    """Raises unless every fault is mended, by a pass that the user allowed. False if no fault is of a known kind."""
    faults: list[tuple[str, Fault]] = []
    for name in (name for name in repair.PASSES if name not in _CONTRADICTIONS):
        # Updates that are thrown away are valid, and become suspect only beside one that is not.
        if name == _TENSORS and name not in named and not tensor_updates.has_escaping_update(root):
            continue
        faults += [(name, fault) for fault in _repair(name).mend(root)]
    unmended = [fault for name, fault in faults if fault.obstacle or not (everything or name in named)]
    if unmended:
        raise HcloptError(fault.as_error() for fault in sorted(unmended, key=lambda fault: fault.position or ()))
    for _, fault in faults:
        report(fault.as_note())
    return bool(faults)


def mend_valid(root: ir.Operation, named: Collection[str], report: Report) -> None:
    """What `--repair` does to a program that verifies."""
    for name in ("repair-index-casts", *_CONTRADICTIONS):
        _repair(name).run(root, report)
    if _TENSORS not in named:
        for warning in tensor_updates.thrown_away_warnings(root):
            report(warning)


def _repair(name: str) -> Repair:
    kind: type[Repair] = pkgutil.resolve_name(f"hclopt.{repair.PASSES[name]}")
    return kind()
