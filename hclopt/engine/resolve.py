"""Builds the pipeline tree from text, and refuses what could not run before any input is read."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hclopt.engine import former_names, registry, syntax, tree, upstream
from hclopt.engine.config import Config
from hclopt.engine.syntax import Element
from hclopt.engine.tree import Dynamic, Named, Native, Nest, Own, Step
from hclopt.options import PipelineRequest
from hclopt.passes import Pass
from hclopt.support.diagnostics import UsageError

if TYPE_CHECKING:
    from hclopt.engine.definitions import Definitions

ROOT = "builtin.module"


class _Unknown(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def requests(
    given: Iterable[PipelineRequest], config: Config, other_flags: Sequence[str] = (), root: str = ROOT
) -> list[Step]:
    steps: list[Step] = []
    for kind, text in given:
        elements = (syntax.parse_flag(text),) if kind == "flag" else syntax.parse(text)
        if config.pipelines:
            elements = definitions(config, root).expand(elements)
        elements = _below_root(former_names.current(elements), root)
        try:
            steps += (
                _as_written(each, (root,)) if kind == "pass-pipeline" else _with_full_reach(each, root)
                for each in elements
            )
        except _Unknown as unknown:
            raise _suggestion(unknown.name, config, other_flags if kind == "flag" else ()) from None
    return steps


def definitions(config: Config, root: str = ROOT) -> "Definitions":
    from hclopt.engine.definitions import Definitions

    def reach(element: Element) -> tuple[Element, ...]:
        try:
            steps = [_with_full_reach(each, root) for each in _below_root(former_names.current((element,)), root)]
        except _Unknown as unknown:
            raise _suggestion(unknown.name, config, ()) from None
        return syntax.parse(tree.text(steps))

    return Definitions(config, reach)


def pipeline(text: str) -> list[Step]:
    """As `--pipeline` reads it."""
    return requests([PipelineRequest("pipeline", text)], Config())


def exists(name: str) -> bool:
    if registry.knows(name) or upstream.exists(name):
        return True

    from hclopt.engine import plugins

    plugins.load_installed(name)
    return registry.knows(name)


def _below_root(elements: tuple[Element, ...], root: str) -> tuple[Element, ...]:
    if len(elements) == 1 and elements[0].name in (root, "any") and not elements[0].options:
        return elements if elements[0].children is None else elements[0].children
    return elements


def _with_full_reach(element: Element, root: str) -> Step:
    if element.children is not None:
        return _as_written(element, (root,))
    step, wanted = _call(element)
    return step if not wanted or root in wanted else Dynamic(wanted, (step,))


def _as_written(element: Element, anchors: tuple[str, ...]) -> Step:
    if element.children is None:
        step, wanted = _call(element)
        for anchor in anchors:
            if wanted and anchor != "any" and anchor not in wanted:
                raise _misplaced(element.name, wanted, anchor)
        return step
    if element.name == "dynamic":
        targets = _dynamic_targets(element.options)
        return Dynamic(targets, tuple(_as_written(child, targets) for child in element.children))
    if element.options or ("." not in element.name and element.name != "any"):
        raise UsageError(
            f"'{element.name}(' does not start a nest",
            help="a nest is an op's name, 'any' or 'dynamic', as in func.func(cse); options go in braces: pass{a=1}",
        )
    return Nest(element.name, tuple(_as_written(child, (element.name,)) for child in element.children))


def _dynamic_targets(text: str) -> tuple[str, ...]:
    options = syntax.parse_options(text)
    targets = tuple(options.pop("op", "func.func").split(","))
    if options or not all("." in target for target in targets):
        raise UsageError(f"bad options for 'dynamic': {text}", help="its one option names ops: dynamic{op=gpu.module}")
    return targets


def _call(element: Element) -> tuple[Step, tuple[str, ...]]:
    """The step, and the ops that it can run on (none for any)."""
    name, options = element.name, element.options
    if not exists(name):
        raise _Unknown(name)
    if registry.knows(name):
        created = registry.create(name, options)
        step = Own(name, options, created) if isinstance(created, Pass) else Named(name, options, created)
        return step, () if created.anchor == "any" else (created.anchor,)
    native = Native(name, options)
    upstream.check_options(native)
    return native, upstream.anchors(name)


def _misplaced(name: str, wanted: tuple[str, ...], anchor: str) -> UsageError:
    if ROOT in wanted:
        help = f"move it out of {anchor}(...)"
    else:
        help = f"write {Dynamic(wanted, (Native(name, ''),))}, or use --pipeline={name}, to reach every one"
    return UsageError(f"'{name}' runs on {' or '.join(wanted)}, not on {anchor}", help=help)


def _suggestion(name: str, config: Config, other_flags: Sequence[str]) -> UsageError:
    import difflib

    from hclopt.engine import listing

    known = [*listing.names(), *config.pipelines, *other_flags]
    nearest = difflib.get_close_matches(name, known, n=3) or [each for each in known if name and name in each][:3]
    help = f"did you mean {', '.join(nearest)}?" if nearest else "see hclopt --list-passes and --list-pipelines"
    return UsageError(f"unknown {'flag, ' if other_flags else ''}pass or pipeline '{name}'", help=help)
