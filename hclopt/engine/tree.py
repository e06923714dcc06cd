"""The one tree that flags, `--pipeline`, `--pass-pipeline` and named pipelines all build."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hclopt.dynamic import Dynamic
from hclopt.passes import Pass
from hclopt.pipelines import Pipeline


def _spelt(call: "Call") -> str:
    """The name, with its options as they were written."""
    return f"{call.name}{{{call.options}}}" if call.options else call.name


class NativePass(NamedTuple):
    """An upstream pass or pipeline."""

    name: str
    options: str

    def __str__(self) -> str:
        return _spelt(self)


class PythonPass(NamedTuple):
    """A pass of hclopt's or of a user's."""

    name: str
    options: str
    implementation: Pass

    def __str__(self) -> str:
        return _spelt(self)


class NamedPipeline(NamedTuple):
    name: str
    options: str
    implementation: Pipeline

    def __str__(self) -> str:
        return _spelt(self)


class Nest(NamedTuple):
    """Runs on the direct children that have the anchor's name, as upstream."""

    anchor: str
    steps: "tuple[Step, ...]"

    def __str__(self) -> str:
        return f"{self.anchor}({text(self.steps)})"


class DynamicNest(NamedTuple):
    """Runs on the ops that the dynamic pass finds, at any depth."""

    dynamic: Dynamic
    steps: "tuple[Step, ...]"

    def __str__(self) -> str:
        return f"{self.dynamic}({text(self.steps)})"


Call = NativePass | PythonPass | NamedPipeline
Step = Call | Nest | DynamicNest


def text(steps: Iterable[Step]) -> str:
    return ",".join(map(str, steps))


def indented_text(steps: Iterable[Step]) -> str:
    """One step to a line, as `--pass-pipeline` reads it back."""
    lines = ",\n".join(f"  {step}" for step in steps)
    return f"builtin.module(\n{lines}\n)\n" if lines else "builtin.module()\n"


def single_passes(steps: Iterable[Step]) -> Iterator[Step]:
    """The same pipeline with one pass to each nest."""
    for step in steps:
        if isinstance(step, Nest | DynamicNest):
            yield from (step._replace(steps=(inner,)) for inner in single_passes(step.steps))
        else:
            yield step


def calls(steps: Iterable[Step]) -> Iterator[Call]:
    for step in steps:
        if isinstance(step, Nest | DynamicNest):
            yield from calls(step.steps)
        else:
            yield step


def short_name(step: Step) -> str:
    """The names of its passes, without nests or options."""
    return "+".join(call.name for call in calls([step]))
