"""Builds the pipeline tree from text, and refuses what could not run before any input is read."""

from collections.abc import Iterable, Sequence

from hclopt import dynamic
from hclopt.engine import former_names, installed, own_names, pipeline_text, registry, tree, upstream
from hclopt.engine.config import Config
from hclopt.engine.options import PassRequest
from hclopt.engine.pipeline_text import Element
from hclopt.engine.tree import DynamicNest, NamedPipeline, NativePass, Nest, PythonPass, Step
from hclopt.passes import Pass
from hclopt.pipelines import Pipeline
from hclopt.support.diagnostics import UsageError

ROOT = "builtin.module"


class UnknownPass(UsageError):
    """A name that is no pass or pipeline, at least without some `--load`."""


def pipeline(text: str) -> list[Step]:
    """hclopt's own `--pipeline` text, in which no name of the user's can take the place of one of ours."""
    return Resolver(Config()).steps([PassRequest("own", text)])


def exists(name: str) -> bool:
    return _is_users(name) or registry.is_built_in(name) or upstream.exists(name)


def _is_users(name: str) -> bool:
    if name not in registry.USERS and name in installed.names() and not upstream.exists(name):
        from hclopt.engine import python_passes

        python_passes.load_installed(name)
    return name in registry.USERS


class Resolver:
    def __init__(self, config: Config, root: str = ROOT, flags: Sequence[str] = ()) -> None:
        """`flags` are offered for a misspelt pass."""
        self._config, self._root, self._flags = config, root, flags
        self._is_own_text = False
        self._is_in_flag = False

    def steps(self, requests: Iterable[PassRequest]) -> list[Step]:
        steps: list[Step] = []
        for kind, text in requests:
            elements = (pipeline_text.parse_flag(text),) if kind == "flag" else pipeline_text.parse(text)
            self._is_own_text = kind == "own"
            if self._config.pipelines and kind not in ("own", "stored"):
                from hclopt.engine.definitions import Definitions

                self._is_in_flag = False
                elements = Definitions(self._config, self._spelt_out).expand(elements)
            self._is_in_flag = kind == "flag"
            for element in self._below_root(elements):
                is_exact = kind in ("pass-pipeline", "stored")
                steps.append(self._as_written(element, (self._root,)) if is_exact else self._with_full_reach(element))
        return steps

    def _spelt_out(self, element: Element) -> tuple[Element, ...]:
        return pipeline_text.parse(tree.text(map(self._with_full_reach, self._below_root((element,)))))

    def _below_root(self, elements: tuple[Element, ...]) -> tuple[Element, ...]:
        elements = former_names.current(elements, _is_users)
        if len(elements) == 1 and elements[0].name in (self._root, "any") and not elements[0].options:
            return elements if elements[0].children is None else elements[0].children
        return elements

    def _with_full_reach(self, element: Element) -> Step:
        if element.children is not None:
            return self._as_written(element, (self._root,))
        step, anchors = self._call(element)
        carrier = dynamic.needed_for(anchors, self._root)
        return DynamicNest(carrier, (step,)) if carrier else step

    def _as_written(self, element: Element, anchors: tuple[str, ...]) -> Step:
        if element.children is None:
            step, wanted = self._call(element)
            for anchor in anchors:
                if wanted and anchor != "any" and anchor not in wanted:
                    raise _misplaced(element.name, wanted, anchor)
            return step
        if element.name == "dynamic":
            carrier = registry.built_in("dynamic").create(element.options)
            assert isinstance(carrier, dynamic.Dynamic)
            return DynamicNest(carrier, tuple(self._as_written(child, carrier.op) for child in element.children))
        if element.options or ("." not in element.name and element.name != "any"):
            raise UsageError(
                f"'{element.name}(' does not start a nest",
                help="a nest is an op's name, 'any' or 'dynamic', as in func.func(cse); options are in braces: p{a=1}",
            )
        return Nest(element.name, tuple(self._as_written(child, (element.name,)) for child in element.children))

    def _call(self, element: Element) -> tuple[Step, tuple[str, ...]]:
        """The step, and the ops that it can run on (none for any)."""
        name, options = element.name, element.options
        if not self._is_own_text and _is_users(name):
            created = registry.USERS[name].create(options)
        elif registry.is_built_in(name) and (self._is_own_text or not own_names.is_loaded(name)):
            created = registry.built_in(name).create(options)
        elif not upstream.exists(name):
            raise self._unknown(name)
        else:
            upstream.check_options(native := NativePass(name, options))
            return native, upstream.anchors(name)
        anchors = () if created.anchor == "any" else (created.anchor,)
        if isinstance(created, Pass):
            return PythonPass(name, options, created), anchors
        if isinstance(created, Pipeline):
            return NamedPipeline(name, options, created), anchors
        raise UsageError("'dynamic' needs passes to run", help="write --pipeline='dynamic(cse,sccp)'")

    def _unknown(self, name: str) -> UnknownPass:
        import difflib

        from hclopt.engine import listing

        flags = self._flags if self._is_in_flag else ()
        known = [*listing.names(), *self._config.pipelines, *flags]
        nearest = difflib.get_close_matches(name, known, n=3) or [each for each in known if name and name in each][:3]
        help = f"did you mean {', '.join(nearest)}?" if nearest else "see hclopt --list-passes and --list-pipelines."
        help += " A pass of your own needs --load or --load-pass-plugin, and a pipeline --config or an hclopt.toml"
        return UnknownPass(f"unknown {'flag, ' if flags else ''}pass or pipeline '{name}'", help=help)


def _misplaced(name: str, wanted: tuple[str, ...], anchor: str) -> UsageError:
    if ROOT in wanted:
        help = f"move it out of {anchor}(...)"
    else:
        help = f"write {dynamic.Dynamic(wanted)}({name}), or use --pipeline={name}, to reach every one"
    return UsageError(f"'{name}' runs on {' or '.join(wanted)}, not on {anchor}", help=help)
