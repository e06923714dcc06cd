"""The one tree that flags, `--pipeline`, `--pass-pipeline` and named pipelines all build."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hclopt.passes import Pass
from hclopt.pipelines import Pipeline


def _spelt(call: "Call") -> str:
    """With its options as they were written."""
    return f"{call.name}{{{call.options}}}" if call.options else call.name


class Native(NamedTuple):
    """An upstream pass or pipeline."""

    name: str
    options: str

    def __str__(self) -> str:
        return _spelt(self)


class Own(NamedTuple):
    name: str
    options: str
    implementation: Pass

    def __str__(self) -> str:
        return _spelt(self)


class Named(NamedTuple):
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


class Dynamic(NamedTuple):
    """Runs on the ops with these names at any depth."""

    anchors: tuple[str, ...]
    steps: "tuple[Step, ...]"

    def __str__(self) -> str:
        options = "" if self.anchors == ("func.func",) else f"{{op={','.join(self.anchors)}}}"
        return f"dynamic{options}({text(self.steps)})"


Call = Native | Own | Named
Step = Call | Nest | Dynamic


def text(steps: Iterable[Step]) -> str:
    return ",".join(map(str, steps))


def indented_text(steps: Iterable[Step]) -> str:
    """One step to a line, as `--pass-pipeline` reads it back."""
    lines = ",\n".join(f"  {step}" for step in steps)
    return f"builtin.module(\n{lines}\n)\n" if lines else "builtin.module()\n"


def single_passes(steps: Iterable[Step]) -> Iterator[Step]:
    """The same pipeline with one pass to each nest."""
    for step in steps:
        if isinstance(step, Nest | Dynamic):
            yield from (step._replace(steps=(inner,)) for inner in single_passes(step.steps))
        else:
            yield step


def calls(steps: Iterable[Step]) -> Iterator[Call]:
    for step in steps:
        if isinstance(step, Nest | Dynamic):
            yield from calls(step.steps)
        else:
            yield step
