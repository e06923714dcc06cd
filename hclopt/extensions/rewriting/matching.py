"""Tries patterns on one op, and carries out what the one that matches has asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from hclopt.engine.users_code import Explained, raised
from hclopt.extensions.rewriting.rewriter import Adaptor, AnyOp, Rewriter
from hclopt.extensions.rewriting.types import TypeConverter
from hclopt.ir import ops
from hclopt.ir.builder import CAST
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.support.diagnostics import Diagnostic, Position, note

MOST_IN_A_ROW = 20_000
"""How many rewrites may follow from that of one op."""


class Pattern(NamedTuple):
    root: str
    function: Callable[..., object]
    benefit: int

    @property
    def title(self) -> str:
        return f"the pattern {getattr(self.function, '__name__', f'for {self.root}')}"

    def error(self, message: str, op: ir.Operation | None = None, help: str = "") -> Explained:
        code = getattr(self.function, "__code__", None)
        where = Position(code.co_filename, code.co_firstlineno, 1) if code else None
        notes = () if op is None else (_while_rewriting(op),)
        return Explained([Diagnostic(f"{self.title} {message}", where, notes=notes, help=help)])


class Editor(Protocol):
    """MLIR's own rewriter is one."""

    def replace_op(self, op: ir.Operation, values: Sequence[ir.Value]) -> None: ...

    def erase_op(self, op: ir.Operation) -> None: ...


class Matcher:
    def __init__(self, patterns: Iterable[Pattern], types: TypeConverter | None = None) -> None:
        self.by_root: dict[str, list[Pattern]] = {}
        for pattern in sorted(patterns, key=lambda each: -each.benefit):
            _refuse_misspelt(pattern)
            self.by_root.setdefault(pattern.root, []).append(pattern)
        self._types = types
        self.matches = Counter[Pattern]()
        self._erased: set[int] = set()
        # The bindings cannot step back from an op, so what a pattern builds is found by stepping on from a marker.
        self._parking = ir.Module.create()
        self._marker, self._bay = (ir.Operation.create(CAST, ip=ir.InsertionPoint(self._parking.body)) for _ in "ab")

    def is_erased(self, op: ir.Operation) -> bool:
        """Whether a pattern for another op has erased this one. A new op may be taken for one whose place it has."""
        return bool(self._erased) and address_of(op) in self._erased

    def forget_erased(self) -> None:
        self._erased.clear()

    def endless(self) -> Explained:
        [(pattern, times)] = self.matches.most_common(1)
        help = "a pattern has to leave alone what it, or another, has made"
        return pattern.error(f"does not settle: it has matched {times:,} times", help=help)

    def rewrite(self, op: ir.Operation, editor: Editor) -> list[ir.Operation] | None:
        """The ops that now stand in its place, itself among them if it is still there. None if nothing has matched."""
        for pattern in self.by_root.get(op.name, ()):
            rewriter = Rewriter(ir.InsertionPoint(op), self._types)
            self._marker.move_before(op)
            try:
                returned = self._call(pattern, op, rewriter)
                built = self._built_before(op)
            except RuntimeError:
                raise pattern.error("has erased its op by itself", help="call rewriter.erase_op") from None
            finally:
                self._marker.move_before(self._bay)
            if rewriter._is_used:
                self.matches[pattern] += 1
                removals = rewriter._removals
                doomed = [each for each, _ in removals]
                staying = [each for each in (*built, op) if each not in doomed]
                self._remove(removals, pattern, op, editor)
                return staying
            if isinstance(returned, ir.Value | AnyOp):
                raise pattern.error("returns what it has built", op, "give that to rewriter.replace_op")
            self._discard(built, pattern, op)
        return None

    def _call(self, pattern: Pattern, op: ir.Operation, rewriter: Rewriter) -> object:
        view = op.opview
        arguments = (view, Adaptor(view, self._types), rewriter) if self._types else (view, rewriter)
        try:
            with rewriter.ip, op.location:
                return pattern.function(*arguments)
        except Explained:
            raise
        except (Exception, SystemExit) as error:
            raise Explained([raised(error, pattern.title, _while_rewriting(op))]) from error

    def _built_before(self, op: ir.Operation) -> list[ir.Operation]:
        built, current = [], self._marker
        while (following := ir.InsertionPoint.after(current).ref_operation) is not None and following != op:
            built.append(current := following.operation)
        return built

    def _discard(self, built: list[ir.Operation], pattern: Pattern, op: ir.Operation) -> None:
        """A pattern may build ops and then find that it does not apply."""
        for each in reversed(built):
            if any(map(ops.is_used, each.results)):
                help = "make such a change within `with rewriter.modify_op_in_place(op):`"
                raise pattern.error("has changed the IR without using the rewriter", op, help)
            each.erase()

    def _remove(
        self,
        removals: list[tuple[ir.Operation, list[ir.Value] | None]],
        pattern: Pattern,
        root: ir.Operation,
        editor: Editor,
    ) -> None:
        if len(removals) == 1 and removals[0][0] == root and (values := removals[0][1]) is not None:
            editor.replace_op(root, values)
            return
        replacements = {
            old: new for op, values in removals if values for old, new in zip(op.results, values, strict=True)
        }
        doomed = [op for op, _ in removals]
        for op in doomed:
            if op != root:
                self._erased.update(map(address_of, ops.walk(op)))
        for old, new in replacements.items():
            for _ in replacements:
                new = replacements.get(new, new)
            old.replace_all_uses_with(new)
        # What is inside an op goes with it, and users go before what they use.
        waiting = [op for op in doomed if not any(above == each for above in ops.ancestors(op) for each in doomed)]
        while waiting:
            if (number := next((n for n, op in enumerate(waiting) if _can_go(op)), None)) is None:
                raise pattern.error(f"erases a '{waiting[0].name}' that is still used", waiting[0])
            editor.erase_op(waiting.pop(number))


def _can_go(op: ir.Operation) -> bool:
    return not any(map(ops.is_used, op.results))


def _while_rewriting(op: ir.Operation) -> Diagnostic:
    return note(f"while rewriting this '{op.name}'", position(op.location))


def _refuse_misspelt(pattern: Pattern) -> None:
    context = ir.Context.current
    if context.is_registered_operation(pattern.root):
        return
    try:
        context.get_dialect_descriptor(dialect := pattern.root.partition(".")[0])
    except ValueError:
        return  # Its ops may be unregistered ones, or the dialect not be in use.
    raise pattern.error(f"is for '{pattern.root}', which is no op of the dialect '{dialect}'")
