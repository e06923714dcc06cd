"""Says what became of each nest."""

from collections.abc import Iterator

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.tree import Body, printer
from hclopt.native.bindings import ir
from hclopt.passes.optimize.carrying import ALL_LOOPS
from hclopt.passes.optimize.obstacles import Unsupported
from hclopt.passes.optimize.replacement import doubtful_pairs
from hclopt.passes.optimize.runs import Run
from hclopt.support.diagnostics import Diagnostic, count, note


def of_refusal(loop: ir.Operation, obstacle: Unsupported) -> Diagnostic:
    cause = () if obstacle.op == loop else (note("here", position(obstacle.op.location)),)
    return Diagnostic(f"not optimised: {obstacle.reason}", position(loop.location), "remark", cause, obstacle.remedy)


def of_trees(run: Run, after: Body) -> Diagnostic:
    message = f"read as\n{printer.text(run.read.body)}\nand written as\n{printer.text(after)}"
    return Diagnostic(message, position(run.ops[0].location), "remark")


def of_plan(run: Run, journal: Journal) -> Iterator[Diagnostic]:
    """One for each nest, with a note for each loop in it."""
    labels = {op: label for label, op in run.read.loops.items()}
    for nest in run.ops:
        inside = {labels[op]: op for op in ops.walk(nest, ALL_LOOPS)}
        notes = [
            note("; ".join(journal.lines[n]), position(op.location)) for n, op in inside.items() if n in journal.lines
        ]
        is_changed = not journal.changed.isdisjoint(inside)
        gist = "optimised" if is_changed else f"not optimised: {journal.verdict}"
        message = gist + _proviso(run) if is_changed else gist
        yield Diagnostic(message, position(nest.location), "remark", tuple(notes), gist=gist)


def _proviso(run: Run) -> str:
    findings = [f"no overlap in {count(pairs, 'pair')} of buffers"] if (pairs := len(doubtful_pairs(run.read))) else []
    findings += ["that its subscripts stay within their rows and buffers"] if run.read.assumptions.conditions else []
    findings += ["that no index wraps around"] if run.read.assumptions.limits_sizes else []
    findings += ["that its sizes suit the plan"] if run.read.assumptions.for_gain else []
    return f", if a test finds {'; '.join(findings)}" if findings else ""
