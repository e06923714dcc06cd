"""`--check-each` and `--prove`: judges every function that a pass has changed, and names the pass that breaks one."""

import contextlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from hclopt.checking import showing
from hclopt.checking.behaviour import Behaviour
from hclopt.checking.judge import Judge, Settings
from hclopt.checking.pair import Finding
from hclopt.checking.promises import Promises
from hclopt.checking.snapshot import Snapshot
from hclopt.checking.verdict import Verdict
from hclopt.debug import DebugOptions
from hclopt.debug.meaning import Meaning
from hclopt.driver.steps import Observer
from hclopt.driver.task import Task
from hclopt.engine.tree import Step, short_name
from hclopt.interpreter.faults import Stop
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, count, note
from hclopt.support.supervisor import Supervisor

_LONGEST_ARGUMENTS = 1000


def _blame(step: Step) -> str:
    return f"{short_name(step)} changes what the program does"


class Miscompilation(HcloptError):
    def __init__(self, step: Step, diagnostics: list[Diagnostic]) -> None:
        self.blame = _blame(step)
        super().__init__(diagnostics)


@dataclass
class _Record:
    """What has become of one function."""

    judge: Judge
    name: str
    position: Position | None
    verdicts: list[Verdict] = field(default_factory=list)
    unjudged: dict[str, str] = field(default_factory=dict)
    """The passes since the last verdict that held, each with the reason."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Those for which no later verdict can make up."""
    has_warned: bool = False


class CheckEach(Observer):
    def __init__(self, task: Task, options: DebugOptions, report: Report, supervisor: Supervisor) -> None:
        self._task, self._options, self._report, self._supervisor = task, options, report, supervisor
        self._settings = Settings(task.invocation, task.code, supervisor, options.prove)
        self._records: dict[str, _Record] = {}
        self._steps: list[Step] = []
        self._changed: set[str] = set()
        self._meaning = Meaning(task.passes)
        self._has_given_up = False

    def start(self, unit: Unit) -> None:
        self._snapshot, self._entry, call = self._taken(unit, "the input"), None, self._task.invocation
        if call.entry is not None or call.arguments:
            from hclopt.runtime import arguments, entry

            function = entry.find_function(self._snapshot.unit.root, call.entry)
            self._entry = next((path for path, op in self._snapshot.functions.items() if op == function), None)
            if call.arguments:
                arguments.read(call.arguments, entry.signature_of(function, is_interpreted=True))

    def _taken(self, unit: Unit, what: str) -> Snapshot:
        try:
            return Snapshot(self._meaning.of(unit))
        except HcloptError as error:
            if not self._options.only_blames:
                raise HcloptError([*error.diagnostics, note(f"while giving {what} its --meaning")]) from None
            self._has_given_up = True
            return Snapshot(unit)

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        yield
        self._steps.append(step)
        self._supervisor.announce(f"checking {short_name(step)}")
        before, after = self._snapshot, self._taken(unit, f"the result of {short_name(step)}")
        if self._has_given_up or not (changed := after.changed_since(before)):
            return
        self._snapshot = after
        self._changed |= changed & before.functions.keys() & after.functions.keys()
        promises, blames = Promises.made_to(step, before.unit.root), list[Diagnostic]()
        for path in before.affected_by(changed):
            if path == self._entry or (before.is_root(path) and self._task.invocation.entry is None):
                with np.errstate(all="ignore"):
                    blames += self._judge(step, path, before, after, promises)
        if blames:
            raise Miscompilation(step, blames)

    def _judge(
        self, step: Step, path: str, before: Snapshot, after: Snapshot, promises: Promises
    ) -> Iterator[Diagnostic]:
        function = before.functions[path]
        if path not in after.functions and not ops.is_public(function):
            return
        if path not in self._records:
            arguments = self._task.invocation.arguments if path == self._entry else ()
            judge = Judge(path, before, self._settings, arguments)
            self._records[path] = _Record(judge, ops.symbol_path(function), position(function.location))
        record = self._records[path]
        if path not in after.functions:
            record.skipped[short_name(step)] = "it is no function any more"
            return
        verdict = record.judge.verdict(after, promises)
        if not verdict.is_judged:
            (record.unjudged if record.judge.lags else record.skipped)[short_name(step)] = verdict.obstacle
            return
        record.verdicts.append(verdict)
        if verdict.finding and not verdict.finding.case.given.shared:
            yield self._diagnostic(step, record, verdict.finding)
        elif verdict.finding and not record.has_warned:
            record.has_warned = True
            self._report(self._diagnostic(step, record, verdict.finding)._replace(severity="warning"))
        record.unjudged.clear()

    def _diagnostic(self, step: Step, record: _Record, finding: Finding) -> Diagnostic:
        given, changed = finding.case.given, finding.changed
        message = _blame(step)
        if given.shared:
            message += f" when arguments {given.shared[0]} and {given.shared[1]} are one buffer"
        message += f": {finding.difference}"
        if record.unjudged:
            message += f" (or one of {', '.join(record.unjudged)}, which went unchecked)"
        values = [
            given.values[given.shared[0]] if given.shared and n == given.shared[1] else value
            for n, value in enumerate(given.values)
        ]
        arguments = (
            showing.shown(value, type_.element) for value, type_ in zip(values, record.judge.parameters, strict=True)
        )
        notes = [note(f"for {record.name}({', '.join(arguments)})")]
        if outcome := showing.outcome(finding.case.original):
            notes.append(note(f"before: {outcome}"))
            notes += [note(f"after:  {showing.outcome(changed)}")] if isinstance(changed, Behaviour) else []
        if isinstance(changed, Stop) and changed.site:
            notes += [note(f"after: {changed.summary}", changed.site.position), *changed.trail[:4]]
        help = f"to replay it: {self._command(record, finding)}; with --reduce, that shrinks the function"
        return Diagnostic(message, record.position, notes=tuple(notes), help=help)

    def _command(self, record: _Record, finding: Finding) -> str:
        task, source = self._task, self._snapshot.unit.source
        words = [
            "hclopt",
            "-" if source.name == "<stdin>" else source.name,
            *task.flags_for_replay,
        ]
        if task.passes.meaning:
            words.append(f"--meaning={task.passes.meaning}")
            words += [f"--config={task.passes.config.path}"] if task.passes.config.pipelines else []
        if task.reading.repair:
            words.append("--repair")
        words += ["-p", f"{self._snapshot.unit.root.name}({','.join(map(str, self._steps))})"]
        words += ["--prove" if self._options.prove else "--check-each", "-o", "/dev/null"]
        words += [
            f"--{name}={value}" for name in ("rtol", "atol") if (value := getattr(task.invocation, name)) is not None
        ]
        if task.reading.split_marker is not None:  # Only one part has the function.
            return shlex.join([*words, f"--split-input-file={task.reading.split_marker}"])
        arguments = [f"--arg={text}" for text in _as_arguments(record.judge, finding)]
        words.append(f"--entry={record.name.replace('@', '')}")
        if sum(map(len, arguments)) <= _LONGEST_ARGUMENTS:
            words += arguments
        return shlex.join(words)

    def finish(self, unit: Unit, succeeded: bool) -> None:
        if self._options.only_blames:
            return
        records = self._records.values()
        judged = [record for record in records if record.verdicts]
        if self._options.prove:
            for record in judged:
                self._report(note(f"{record.name}: {_claim(record.verdicts)}"))
        if not succeeded:
            return
        for record in records:
            if gaps := record.skipped | record.unjudged:
                message = (
                    f"--check-each cannot judge {record.name} after {', '.join(gaps)}: {next(iter(gaps.values()))}"
                )
                self._report(Diagnostic(message, record.position, "warning"))
        if records and not judged:
            help = "check the earlier passes alone with --stop-after, or give an input with --entry and --arg"
            if self._task.extensions.files and not self._task.passes.meaning:
                help = "for a dialect of your own, name the pipeline that lowers it with --meaning"
            raise HcloptError("--check-each has compared nothing", help=help)
        if not self._options.prove or not judged:
            self._report(note(self._coverage(judged)))

    def _coverage(self, judged: list[_Record]) -> str:
        if not judged:
            return "--check-each had nothing to compare: no pass has changed a function that it follows"
        verdicts = [verdict for record in judged for verdict in record.verdicts]
        text = f"--check-each compared {count(len(judged), 'function')}"
        if called := len(self._changed - self._records.keys()) if self._task.invocation.entry is None else 0:
            text += f", and through those {called} more,"
        text += f" on {count(sum(verdict.inputs for verdict in verdicts), 'input')}"
        compiled = sum(verdict.inputs for verdict in verdicts if verdict.was_compiled)
        return f"{text}, {compiled} of them compiled" if compiled else text


def _claim(verdicts: list[Verdict]) -> str:
    """The weakest of those for each pass."""
    if any(verdict.finding and not verdict.finding.case.given.shared for verdict in verdicts):
        return "refuted"
    if unproved := next((verdict for verdict in verdicts if not verdict.proof), None):
        return f"tested only, on {count(sum(verdict.inputs for verdict in verdicts), 'input')}: {unproved.obstacle}"
    return max((verdict.proof for verdict in verdicts), key=len)


def _as_arguments(judge: Judge, finding: Finding) -> list[str]:
    """Nothing if `--arg` cannot say it. The same command finds the same input anyway."""
    from hclopt.runtime import entry, interpreted, results

    if finding.case.given.shared or finding.case.original.used_stand_ins:
        return []
    try:
        slots = entry.signature_of(judge.function, is_interpreted=True).arguments
    except HcloptError:
        return []
    arrays = list(map(interpreted.to_array, finding.case.given.values, slots, judge.parameters))
    if sum(array.size for array in arrays) > _LONGEST_ARGUMENTS:
        return []
    return results.text(results.Outcome(arrays, [])).replace(" ", "").split()
