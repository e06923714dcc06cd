"""Turns the passes that were asked for into the steps that will run."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

from hclopt.engine import resolve, tree, upstream
from hclopt.engine.options import PassOptions, PassRequest, Tuning
from hclopt.engine.tree import DynamicNest, NamedPipeline, NativePass, Nest, Step
from hclopt.pipelines import options_text
from hclopt.support.diagnostics import Diagnostic, UsageError

_TUNED = "optimize"
_LOWERING = {"bufferize", "gpu-on-cpu", "lower-llvm", "lower-nvvm", "optimize", "prepare-hls"}


def make(options: PassOptions, root_name: str = resolve.ROOT, flags: Sequence[str] = ()) -> list[Step]:
    """`flags` are offered for a misspelt pass."""
    steps = resolve.Resolver(options.config, root_name, flags).steps(options.requests)
    return list(_tuned(steps, options.tuning._replace(remarks=options.tuning.remarks or options.profile)))


def meaning(options: PassOptions) -> list[Step]:
    return make(options._replace(requests=(PassRequest("pipeline", options.meaning),))) if options.meaning else []


def split_at_lowering(steps: Sequence[Step]) -> tuple[Sequence[Step], Sequence[Step]]:
    """The second half starts with the first of hclopt's pipelines that needs upstream's dialects throughout."""
    for number, step in enumerate(steps):
        if any(isinstance(call, NamedPipeline) and call.name in _LOWERING for call in tree.calls([step])):
            return steps[:number], steps[number:]
    return steps, []


def is_tuned(steps: Iterable[Step]) -> bool:
    return any(isinstance(call, NamedPipeline) and call.name == _TUNED for call in tree.calls(steps))


def refuse_unheeded_tuning(steps: Iterable[Step], tuning: Tuning) -> None:
    # The CPU and the triple may be meant for the code generator.
    flags = [
        name.replace("_", "-") for name, value in tuning._replace(cpu=None, triple=None)._asdict().items() if value
    ]
    if flags and not is_tuned(steps):
        raise UsageError(
            Diagnostic(f"--{name} needs the {_TUNED} pipeline", help=f"add --pipeline={_TUNED}") for name in flags
        )


def _tuned(steps: Iterable[Step], tuning: Tuning) -> Iterator[Step]:
    for step in steps:
        if isinstance(step, Nest | DynamicNest):
            yield step._replace(steps=tuple(_tuned(step.steps, tuning)))
        elif isinstance(step, NamedPipeline) and step.name == _TUNED and any(tuning):
            settings = {name: value for name, value in tuning._asdict().items() if value}
            pipeline = dataclasses.replace(step.implementation, **settings)  # type: ignore[type-var]
            yield NamedPipeline(step.name, options_text(pipeline), pipeline)
        else:
            yield step


def instrumented(steps: Sequence[Step], options: PassOptions, will_execute: bool) -> Sequence[Step]:
    """What is added comes as late as can be, so that it hinders no transformation."""
    if options.check_bounds:
        steps = _inserted(steps, "schedule,check-accesses", _assumes_valid_accesses)
    if options.unbounded_streams:
        steps = _inserted(steps, "schedule,unbound-streams", _lowers_streams)
    if options.check_races or (will_execute and any(map(_is_lower_llvm, steps))):
        steps = _inserted(steps, "gpu-on-cpu{check-races}" if options.check_races else "gpu-on-cpu", _is_lower_llvm)
    return _inserted(steps, "lower-hcl,time-loops", _lowers_loops) if options.profile else steps


def _inserted(steps: Sequence[Step], passes: str, must_follow: Callable[[Step], bool]) -> list[Step]:
    end = next((number for number, step in enumerate(steps) if must_follow(step)), len(steps))
    return [*steps[:end], *resolve.pipeline(passes), *steps[end:]]


def _is_lower_llvm(step: Step) -> bool:
    return any(call.name == "lower-llvm" for call in tree.calls([step]))


def _lowers_streams(step: Step) -> bool:
    names = {call.name for call in tree.calls([step])}
    return not names.isdisjoint(("lower-streams", "lower-hcl", "lower-llvm", "lower-nvvm", "optimize"))


def _lowers_loops(step: Step) -> bool:
    names = [call.name for call in tree.calls([step])]
    return any(name in ("lower-llvm", "convert-scf-to-cf") or upstream.lowers_to_llvm(name) for name in names)


def _assumes_valid_accesses(step: Step) -> bool:
    return any(
        upstream.lowers_to_llvm(call.name)
        if isinstance(call, NativePass)
        else call.implementation.assumes_valid_accesses
        for call in tree.calls([step])
    )
