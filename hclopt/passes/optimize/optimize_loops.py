import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.analysis import magnitudes, overlap
from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted, relocate
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.kernels import tree
from hclopt.kernels.emit import functions, threads
from hclopt.kernels.plan import costs, machine
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.planner import Planner
from hclopt.kernels.plan.settings import Settings
from hclopt.kernels.transforms import script
from hclopt.kernels.transforms.decision import Decision, Illegal
from hclopt.kernels.tree import Body, printer
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.optimize import OPTIMIZED, buffers, runs
from hclopt.passes.optimize.extraction import LOOPS, Extraction, Unsupported
from hclopt.passes.optimize.private_cells import PrivateCells
from hclopt.support.diagnostics import Diagnostic, Report, count, note

# Below this many ops, a test for overlap and a call cost more than can be won.
_LEAST_WORK = 256


@dataclass(frozen=True)
class OptimizeLoops(Settings, Pass):
    """Distribute, interchange, fuse, tile, jam and vectorise affine and scf loops on memrefs, keeping every bit.

    Each nest moves into a function of its own. Where its buffers might overlap, a test picks between that and the
    original.
    """

    assumes_valid_accesses = True

    decisions: str = field(default="", metadata={"help": "Apply these to each run of nests, and nothing else"})
    trees: bool = field(default=False, metadata={"help": "Show the tree of each run of nests before and after"})

    def __post_init__(self) -> None:
        super().__post_init__()
        script.parse(self.decisions)

    def run(self, root: ir.Operation, report: Report) -> None:
        target, symbols = machine.describe(self, root), Symbols()
        remarks: list[Diagnostic] = []
        for function in find(root, ("func.func",)):
            if OPTIMIZED in function.attributes or ops.enclosing(function, ("gpu.module",)) is not None:
                continue
            private, refuse = PrivateCells(), functools.partial(_refuse, remarks)
            readable = [run for block in ops.blocks(function) for run in runs.find(block, private, refuse)]
            replacements = []
            for run, read in [reading for each in readable for reading in _read(each, private)]:
                journal = Journal()
                body = self._transformed(run, read, target, journal)
                remarks += _remarks(run, read, journal)
                if self.trees:
                    report(_trees(run, read.body, body))
                if journal.changed:
                    replacements.append((run, read, _add_functions(function, run, read, body, symbols)))
            # Last first, because a run may use the results of those before it.
            for run, read, callee in reversed(replacements):
                _replace(run, read, callee)
        if self.remarks:
            for remark in sorted(remarks, key=lambda each: each.position or ()):
                report(remark)

    def _transformed(
        self, run: list[ir.Operation], read: Extraction, target: machine.Machine, journal: Journal
    ) -> Body:
        temporaries = [
            each for value, each in read.buffers.items() if len(run) > 1 and buffers.is_temporary(value, run)
        ]
        context = Context(temporaries=tuple(each for each in temporaries if each.shape and not each.products))
        if self.decisions:
            return _as_decided(script.parse(self.decisions), context, run, read.body, journal)
        if costs.work(context, read.body) < _LEAST_WORK:
            journal.verdict = "it is too short to gain"
            return read.body
        return Planner(target, self.threads, journal).improve(context, read.body)


def _as_decided(
    decisions: list[Decision], context: Context, run: list[ir.Operation], body: Body, journal: Journal
) -> Body:
    for decision in decisions:
        named = [loop for loop in tree.loops(body) if loop.name == decision.loop]
        try:
            body = script.apply(decision, context, body)
        except Illegal as why:
            help = "the option 'trees' shows the names of the loops"
            raise error_at(run[0], f"cannot apply {script.spelt(decision)}: {why}", help=help) from None
        journal.did(named[0], decision.remark)
    return body


def _trees(run: list[ir.Operation], before: Body, after: Body) -> Diagnostic:
    message = f"read as\n{printer.text(before)}\nand written as\n{printer.text(after)}"
    return Diagnostic(message, position(run[0].location), "remark")


def _refuse(remarks: list[Diagnostic], loop: ir.Operation, obstacle: Unsupported) -> None:
    cause = () if obstacle.op == loop else (note("here", position(obstacle.op.location)),)
    remarks.append(
        Diagnostic(f"not optimised: {obstacle.reason}", position(loop.location), "remark", cause, obstacle.remedy)
    )


def _read(run: list[ir.Operation], private: PrivateCells) -> list[tuple[list[ir.Operation], Extraction]]:
    try:
        return [(run, Extraction(run, private))]
    except Unsupported:  # One loop gathers from a buffer that another writes.
        return [([loop], Extraction([loop], private)) for loop in run]


def _add_functions(
    function: ir.Operation, run: list[ir.Operation], read: Extraction, body: Body, symbols: Symbols
) -> str:
    """Gives the name of the one that does the run's work."""
    stem = f"{ops.symbol_name(function)}_loops"
    names = ("@" + quoted(symbols.numbered_name(function, stem)) for _ in itertools.count())
    parameters: dict[str | tree.Buffer, str] = {buffer: buffer.type for buffer in read.buffers.values()}
    parameters |= {given.name: given.type for given in read.scalars.values()}
    texts = functions.functions(names, parameters, body, list(read.results.values()))
    parsed = ir.Module.parse("\n".join([*texts, threads.DECLARATION]))
    if any(loop.threads > 1 for loop in tree.loops(body)):
        threads.link(function.parent.operation)
    relocate(parsed.operation, run[0].location)
    for loop in reversed(ops.walk(parsed.operation, ("scf.for",))):
        if functions.LABEL in loop.attributes:
            loop.location = read.loops[ops.string_attribute(loop, functions.LABEL)].location
            del loop.attributes[functions.LABEL]
    defined = [op for op in ops.children(parsed.operation) if op.name == "func.func"]
    added = [op.clone(ir.InsertionPoint(function)).operation for op in defined]
    for op in added:
        op.attributes[OPTIMIZED] = ir.UnitAttr.get()
    return ops.symbol_name(added[0])


def _doubtful(read: Extraction) -> list[overlap.Pair]:
    changed = {store.target.buffer for store in tree.stores(read.body)}
    return overlap.doubtful_pairs(
        list(read.buffers), [value for value, each in read.buffers.items() if each in changed]
    )


def _replace(run: list[ir.Operation], read: Extraction, callee: str) -> None:
    results, inputs, doubtful = list(read.results), [*read.buffers, *read.scalars], _doubtful(read)
    build, types = Builder.before(run[0]), [value.type for value in results]
    users = [ops.uses(value) for value in results]

    def call(at: Builder) -> ir.Operation:
        return at.op("func.call", inputs, types, callee=ir.FlatSymbolRefAttr.get(callee))

    limits = {
        value: limit
        for value, given in read.scalars.items()
        if (limit := read.forms.limits.get(given.as_index)) and not magnitudes.is_below(value, limit)
    }
    if is_tested := doubtful or limits:
        is_safe = overlap.all_apart(build, doubtful)
        for value, limit in limits.items():
            is_safe = build.arith("andi", is_safe, _is_below(build, value, limit))
        replacement = build.op("scf.if", [is_safe], types, regions=2)
        fast, slow = (Builder.at_end(region.blocks.append(), build.location) for region in replacement.regions)
        fast.op("scf.yield", list(call(fast).results))
        for op in run:
            ops.body(replacement, 1).append(op)
        slow.op("scf.yield", results)
    else:
        replacement = call(build)
    for uses, value in zip(users, replacement.results, strict=True):
        for user, slot in uses:
            user.operands[slot] = value
    if not is_tested:
        for op in reversed(run):
            op.erase()


def _is_below(build: Builder, value: ir.Value, limit: int) -> ir.Value:
    index = ir.IndexType.get()
    wide = value if value.type == index else build.value("arith.index_cast", [value], index)
    return build.compare("ult", build.arith("addi", wide, build.index(limit)), build.index(2 * limit))


def _remarks(run: list[ir.Operation], read: Extraction, journal: Journal) -> Iterator[Diagnostic]:
    """One for each nest, with a note for each loop in it."""
    tests = len(_doubtful(read))
    labels = {op: label for label, op in read.loops.items()}
    for nest in run:
        inside = {labels[op]: op for op in ops.walk(nest, LOOPS)}
        notes = [
            note("; ".join(journal.lines[n]), position(op.location)) for n, op in inside.items() if n in journal.lines
        ]
        message = gist = f"not optimised: {journal.verdict}" if journal.changed.isdisjoint(inside) else "optimised"
        if tests and not journal.changed.isdisjoint(inside):
            message += f", if a test finds no overlap in {count(tests, 'pair')} of buffers"
        yield Diagnostic(message, position(nest.location), "remark", tuple(notes), gist=gist)
