"""Users' pipelines. Each stands for its passes, written out, so a reproducer needs no configuration."""

import re
from collections.abc import Callable, Iterable

from hclopt.engine import own_names, pipeline_text, registry
from hclopt.engine.config import Config
from hclopt.engine.pipeline_text import Element
from hclopt.support.diagnostics import HcloptError, UsageError

# Definitions that each use another twice grow exponentially.
MOST_PASSES = 10_000
_MOST_DEPTH = 100
_OUTSIDE_EFFECTS = {
    "toolkit": "names programs to run",
    "opts": "gives arguments to a program",
    "cmd-options": "gives arguments to a program",
    "snapshot-op-locations": "writes a file",
    "transform-library-paths": "loads scripts, which can run any pass",
}

Reach = Callable[[Element], tuple[Element, ...]]
"""Checks an element, and spells out where it runs."""


def check_names(config: Config) -> None:
    for name in config.pipelines:
        if objection := f"'{name}' is already a pass of yours" if name in registry.USERS else own_names.objection(name):
            raise config.error(objection, f"{name}=")


class Definitions:
    def __init__(self, config: Config, reach: Reach) -> None:
        self._config, self._reach = config, reach
        self._expanded: dict[str, tuple[Element, ...]] = {}
        self._open: list[str] = []

    def expand(self, elements: Iterable[Element]) -> tuple[Element, ...]:
        passes: list[Element] = []
        for element in elements:
            if element.children is not None:
                passes.append(element._replace(children=self.expand(element.children)))
            elif element.name not in self._config.pipelines or self._extends_built_in(element.name):
                passes.append(element)
            elif element.options:
                raise UsageError(f"'{element.name}' takes no options", help=f"set them in {self._config.path}")
            else:
                passes += self._passes_of(element.name)
            if len(passes) > MOST_PASSES:
                break
        if _size(passes, MOST_PASSES) > MOST_PASSES:
            raise UsageError(f"this pipeline has more than {MOST_PASSES} passes")
        return tuple(passes)

    def _extends_built_in(self, name: str) -> bool:
        """In a pipeline's own definition, its name means the one that it hides."""
        return self._open[-1:] == [name] and registry.is_built_in(name)

    def _passes_of(self, name: str) -> tuple[Element, ...]:
        if name in self._open:
            cycle = " -> ".join([*self._open[self._open.index(name) :], name])
            raise self._config.error(f"these pipelines form a cycle: {cycle}", f"{self._open[-1]}=", name)
        if len(self._open) >= _MOST_DEPTH:
            raise UsageError(f"pipelines use each other more than {_MOST_DEPTH} deep")
        if name not in self._expanded:
            self._open.append(name)
            passes: list[Element] = []
            for step in self._config.pipelines[name].steps:
                passes += self._step(name, step)
                if _size(passes, MOST_PASSES) > MOST_PASSES:
                    raise self._config.error(f"'{name}' has more than {MOST_PASSES} passes", f"{name}=")
            self._expanded[self._open.pop()] = tuple(passes)
        return self._expanded[name]

    def _step(self, name: str, text: str) -> list[Element]:
        passes: list[Element] = []
        try:
            for element in self.expand(pipeline_text.parse(text)):
                _refuse_outside_effects(element)
                passes += self._reach(element)
        except HcloptError as error:
            problem = error.diagnostics[0]
            if problem.position is not None:
                raise
            # The message quotes the name at fault, if there is one.
            quoted = [word for word in problem.message.split("'")[1::2] if word and word in text]
            where = (*sorted(quoted, key=text.index),) or text.split()[:1]
            error.diagnostics = self._config.error(problem.message, f"{name}=", *where, help=problem.help).diagnostics
            raise
        return passes


def _refuse_outside_effects(element: Element) -> None:
    """Upstream takes an option's name in quotes or braces too, and whole pipelines as values, but knows no escapes."""
    for child in element.children or ():
        _refuse_outside_effects(child)
    words = [] if element.name in registry.USERS else [element.name, *re.findall(r"[\w-]+", element.options)]
    for word in words:
        if effect := _OUTSIDE_EFFECTS.get("cmd-options" if word.endswith("cmd-options") else word):
            raise UsageError(f"'{word}' {effect}, so it works only on the command line")


def _size(elements: Iterable[Element], enough: int) -> int:
    total = 0
    for element in elements:
        total += 1 if element.children is None else 1 + _size(element.children, enough - total)
        if total > enough:
            break
    return total
