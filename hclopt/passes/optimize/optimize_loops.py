from collections.abc import Collection
from dataclasses import dataclass, field

from hclopt.analysis.linear import Linear, variables_of
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.kernels import tree
from hclopt.kernels.plan import costs, machine, versions
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.planner import Planner
from hclopt.kernels.plan.settings import Settings
from hclopt.kernels.transforms import script
from hclopt.kernels.transforms.decision import Illegal
from hclopt.kernels.tree import Body
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED, Pass
from hclopt.passes.optimize import buffers, draft, remarks, runs
from hclopt.passes.optimize.carrying import ALL_LOOPS
from hclopt.passes.optimize.obstacles import Unsupported
from hclopt.passes.optimize.replacement import Replacement
from hclopt.passes.optimize.runs import Run
from hclopt.support.diagnostics import Diagnostic, Report

# Below this many ops, a test for overlap and a call cost more than can be won.
_LEAST_WORK, _LEAST_TRIPS = 256, 8


@dataclass(frozen=True)
class OptimizeLoops(Settings, Pass):
    """Distribute, interchange, fuse, tile, jam and vectorise affine and scf loops on memrefs, keeping every bit.

    Each nest moves into a function of its own. Where its buffers might overlap, a test picks between that and the
    original. A nest that does not gain stays as it was, unless it shares a variable in a cell with one that does.
    """

    assumes_valid_accesses = True

    decisions: str = field(default="", metadata={"help": "Apply these to each run of nests, and nothing else"})
    trees: bool = field(default=False, metadata={"help": "Show the tree of each run of nests before and after"})

    def __post_init__(self) -> None:
        super().__post_init__()
        script.parse(self.decisions)

    def run(self, root: ir.Operation, report: Report) -> None:
        target, symbols = machine.describe(self, root), Symbols()
        drafts = draft.Drafts(symbols)
        # No function changes until all are planned, since one may be inlined into another.
        plans = [
            (function, _Plans.for_best_draft(self, target, drafts, function))
            for function in find(root, ("func.func",))
            if OPTIMIZED not in function.attributes
            and ops.enclosing(function, ("gpu.module",)) is None
            and ops.walk(function, ALL_LOOPS)
        ]
        for function, each in plans:
            each.carry_out(function, symbols)
        for tree_remark in (remark for _, each in plans for remark in each.trees):
            report(tree_remark)
        if self.remarks:
            for remark in sorted((r for _, each in plans for r in each.remarks), key=lambda each: each.position or ()):
                report(remark)


class _Plans:
    """For the nests of one draft."""

    def __init__(self, options: OptimizeLoops, target: machine.Machine, function: ir.Operation) -> None:
        self._options, self._target, self._draft = options, target, function
        self.remarks: list[Diagnostic] = []
        self.trees: list[Diagnostic] = []
        self._gains: list[tuple[Run, Body]] = []
        for block in ops.blocks(function):
            runs.visit(block, self._take, self._refuse)

    @staticmethod
    def for_best_draft(
        options: OptimizeLoops, target: machine.Machine, drafts: draft.Drafts, function: ir.Operation
    ) -> "_Plans":
        def attempt(spared: Collection[int]) -> tuple[_Plans, list[int]]:
            plans = _Plans(options, target, drafts.of(function, spared))
            replaced = [op for run, _ in plans._gains for op in run.ops]
            return plans, draft.changed_in_vain(function, plans._draft, replaced)

        first, in_vain = attempt(())
        if not in_vain or not first._gains:
            return first
        first._draft.erase()
        second, _ = attempt(in_vain)
        # With their calls inlined, those nests have shown what really stands in their way.
        second.remarks = first.remarks
        return second

    def carry_out(self, original: ir.Operation, symbols: Symbols) -> None:
        if not self._gains:
            self._draft.erase()
            return
        replacements = [
            Replacement(self._draft, run, body, self._target.abilities, symbols) for run, body in self._gains
        ]
        # Last first, because a run may use the results of those before it.
        for replacement in reversed(replacements):
            replacement.apply()
        original.erase()
        symbols.add(self._draft)

    def _refuse(self, loop: ir.Operation, obstacle: Unsupported) -> None:
        self.remarks.append(remarks.of_refusal(loop, obstacle))

    def _take(self, run: Run) -> bool:
        """False if the loops inside it are to be taken one at a time instead."""
        journal = Journal()
        body = self._transformed(run, journal)
        if journal.follows_data:
            journal = journal.undone("data steers it, and no loop around that part gains from vectors")
        self.remarks += remarks.of_plan(run, journal)
        if self._options.trees:
            self.trees.append(remarks.of_trees(run, body if journal.changed else run.read.body))
        if journal.changed:
            self._gains.append((run, body))
        return bool(journal.changed) or tree.is_regular(run.read.body)

    def _transformed(self, run: Run, journal: Journal) -> Body:
        context, body = _context(run), tree.without_empty_loops(run.read.body)
        if self._options.decisions:
            return self._as_decided(context, run, journal)
        if costs.work(context, body) < _LEAST_WORK:
            journal.verdict = "it is too short to gain"
            return body
        body = Planner(self._target, self._options.threads, journal).improve(context, body)
        run.read.assumptions.for_gain = _is_long_enough(run)
        choice = body[0] if len(body) == 1 and versions.is_choice(body[0]) else None
        if not isinstance(choice, tree.If) or any(each.threads > 1 for each in tree.loops(choice.otherwise)):
            return body
        # The original loops are there in any case, and make the best fallback.
        run.read.assumptions.for_gain += choice.conditions
        return choice.body

    def _as_decided(self, context: Context, run: Run, journal: Journal) -> Body:
        body = run.read.body
        for decision in script.parse(self._options.decisions):
            named = [loop for loop in tree.loops(body) if loop.name == decision.loop]
            try:
                body = script.apply(decision, context, body)
            except Illegal as why:
                help = "the option 'trees' shows the names of the loops"
                raise error_at(run.ops[0], f"cannot apply {script.spelt(decision)}: {why}", help=help) from None
            journal.did(named[0], decision.remark)
        return body


def _is_long_enough(run: Run) -> tuple[Linear, ...]:
    """An innermost loop that is taken by itself may be short, and entered very often."""
    loops = tree.loops(run.read.body)
    if len(loops) > 1 or loops[0].trips is not None or ops.enclosing(run.ops[0], ALL_LOOPS) is None:
        return ()
    return tuple(each + 1 - _LEAST_TRIPS for each in loops[0].entry_conditions)


def _context(run: Run) -> Context:
    given = run.read.buffers.by_memref
    temporaries = (each for memref, each in given.items() if len(run.ops) > 1 and buffers.is_temporary(memref, run.ops))
    in_bounds = variables_of(bound for loop in tree.loops(run.read.body) for bound in (*loop.lower, *loop.upper))
    facts = tuple(each for each in run.read.assumptions.conditions if each.variables <= in_bounds)
    return Context((), facts, tuple(each for each in temporaries if each.shape and not each.products))
