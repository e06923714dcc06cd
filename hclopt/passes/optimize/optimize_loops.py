import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.analysis import magnitudes, overlap
from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted, relocate
from hclopt.ir.context import position
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.optimize import OPTIMIZED, buffers, costs, emission, machine, pool, runs, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.extraction import LOOPS, Extraction, Unsupported
from hclopt.passes.optimize.journal import Journal
from hclopt.passes.optimize.planner import Planner
from hclopt.passes.optimize.private_cells import PrivateCells
from hclopt.passes.optimize.settings import Settings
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

    def run(self, root: ir.Operation, report: Report) -> None:
        target = machine.describe(self, root)
        remarks: list[Diagnostic] = []
        say = remarks.append

        def refuse(loop: ir.Operation, obstacle: Unsupported) -> None:
            cause = () if obstacle.op == loop else (note("here", position(obstacle.op.location)),)
            say(
                Diagnostic(
                    f"not optimised: {obstacle.reason}", position(loop.location), "remark", cause, obstacle.remedy
                )
            )

        taken: dict[ir.Block, set[str]] = {}
        for function in find(root, ("func.func",)):
            if OPTIMIZED in function.attributes or ops.enclosing(function, ("gpu.module",)) is not None:
                continue
            if function.block not in taken:
                taken[function.block] = {ops.symbol_name(op) for op in ops.ops_in(function.block)}
            private = PrivateCells()
            found = [run for block in ops.blocks(function) for run in runs.find(block, private, refuse)]
            names = _fresh_names(f"{ops.symbol_name(function)}_loops", taken[function.block])
            readings = [reading for run in found for reading in _read(run, private)]
            planned = [
                (*each, _optimize(function, *each, self._planner(target, *each), names, say)) for each in readings
            ]
            # Last first, because a run may use the results of those before it.
            for run, read, callee in reversed(planned):
                if callee:
                    _replace(run, read, callee)
        for remark in sorted(remarks, key=lambda each: each.position or ()) if self.remarks else ():
            report(remark)

    def _planner(self, target: machine.Machine, run: list[ir.Operation], read: Extraction) -> Planner:
        temporaries = [
            each for value, each in read.buffers.items() if len(run) > 1 and buffers.is_temporary(value, run)
        ]
        return Planner(
            target, self.threads, read.body, [each for each in temporaries if each.shape and not each.products]
        )


def _read(run: list[ir.Operation], private: PrivateCells) -> list[tuple[list[ir.Operation], Extraction]]:
    try:
        return [(run, Extraction(run, private))]
    except Unsupported:  # One loop gathers from a buffer that another writes.
        return [([loop], Extraction([loop], private)) for loop in run]


def _fresh_names(stem: str, taken: set[str]) -> Iterator[str]:
    for number in itertools.count():
        if (name := f"{stem}{number}") not in taken:
            taken.add(name)
            yield f"@{quoted(name)}"


def _optimize(
    function: ir.Operation,
    run: list[ir.Operation],
    read: Extraction,
    planner: Planner,
    names: Iterator[str],
    say: Report,
) -> str | None:
    """Adds a function that does the run's work, and gives its name. None if there is nothing to gain."""
    if costs.work(Context(), read.body) < _LEAST_WORK:
        for op in run:
            say(Diagnostic("not optimised: it is too short to gain", position(op.location), "remark"))
        return None
    body = planner.improve(Context(), read.body)
    for remark in _remarks(run, read, planner.journal):
        say(remark)
    if not planner.journal.changed:
        return None
    parameters: dict[str | tree.Buffer, str] = {buffer: buffer.type for buffer in read.buffers.values()}
    parameters |= {given.name: given.type for given in read.scalars.values()}
    texts = emission.functions(names, parameters, body, list(read.results.values()))
    parsed = ir.Module.parse("\n".join([*texts, pool.DECLARATIONS]))
    if any(loop.threads > 1 for loop in tree.loops(body)):
        pool.link(function.block)
    relocate(parsed.operation, run[0].location)
    for loop in reversed(ops.walk(parsed.operation, ("scf.for",))):
        if emission.LABEL in loop.attributes:
            loop.location = read.loops[ops.string_attribute(loop, emission.LABEL)].location
            del loop.attributes[emission.LABEL]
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
    for found, value in zip(users, replacement.results, strict=True):
        for user, slot in found:
            user.operands[slot] = value
    for op in () if is_tested else reversed(run):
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
        message = "not optimised: no transformation is both legal and promising"
        if not journal.changed.isdisjoint(inside):
            message = "optimised" + f", if a test finds no overlap in {count(tests, 'pair')} of buffers" * bool(tests)
        yield Diagnostic(message, position(nest.location), "remark", tuple(notes))
