"""Builds the pipeline tree from text, and refuses what could not run before any input is read."""

from collections.abc import Iterable, Sequence

from hclopt.diagnostics import UsageError
from hclopt.options import PipelineRequest
from hclopt.passes import Pass
from hclopt.pipelines import former_names, registry, syntax, upstream
from hclopt.pipelines.syntax import Element
from hclopt.pipelines.tree import Dynamic, Named, Native, Nest, Own, Step

ROOT = "builtin.module"


def requests(given: Iterable[PipelineRequest], other_flags: Sequence[str] = (), root: str = ROOT) -> list[Step]:
    steps: list[Step] = []
    for kind, text in given:
        if kind == "pipeline":
            steps += pipeline(text, root)
        elif kind == "pass-pipeline":
            steps += pass_pipeline(text, root)
        else:
            name, _, options = text.partition("=")
            for element in former_names.current((Element(name, options),)):
                if not registry.knows(element.name) and not upstream.exists(element.name):
                    raise _unknown(name, other_flags)
                steps.append(_with_full_reach(element, root))
    return steps


def pipeline(text: str, root: str = ROOT) -> list[Step]:
    """Each pass finds its own targets, at any depth."""
    return [_with_full_reach(element, root) for element in _below_root(former_names.current(syntax.parse(text)), root)]


def pass_pipeline(text: str, root: str = ROOT) -> list[Step]:
    """Each pass runs exactly where the text puts it."""
    return [_as_written(element, (root,)) for element in _below_root(former_names.current(syntax.parse(text)), root)]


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
    if registry.knows(name):
        created = registry.create(name, options)
        step = Own(name, options, created) if isinstance(created, Pass) else Named(name, options, created)
        return step, () if created.anchor == "any" else (created.anchor,)
    if not upstream.exists(name):
        raise _unknown(name)
    native = Native(name, options)
    upstream.check_options(native)
    return native, upstream.anchors(name)


def _misplaced(name: str, wanted: tuple[str, ...], anchor: str) -> UsageError:
    if ROOT in wanted:
        help = f"move it out of {anchor}(...)"
    else:
        help = f"write {Dynamic(wanted, (Native(name, ''),))}, or use --pipeline={name}, to reach every one"
    return UsageError(f"'{name}' runs on {' or '.join(wanted)}, not on {anchor}", help=help)


def _unknown(name: str, other_flags: Sequence[str] = ()) -> UsageError:
    import difflib

    from hclopt.pipelines import listing

    known = [*listing.names(), *other_flags]
    nearest = difflib.get_close_matches(name, known, n=3) or [each for each in known if name and name in each][:3]
    help = f"did you mean {', '.join(nearest)}?" if nearest else "see hclopt --list-passes and --list-pipelines"
    return UsageError(f"unknown {'flag, ' if other_flags else ''}pass or pipeline '{name}'", help=help)
