"""Hands --fast-math, --threads, --remarks and --target-cpu to the `optimize` pipeline, wherever it stands."""

from collections.abc import Sequence

from hclopt.engine import registry, tree
from hclopt.options import Options
from hclopt.pipelines import Pipeline
from hclopt.support.diagnostics import Diagnostic, UsageError


def apply(steps: Sequence[tree.Step], options: Options) -> list[tree.Step]:
    """Refuses those flags where nothing would heed them."""
    flags = {"fast-math": options.fast_math, "threads": options.threads, "remarks": options.remarks}
    if not any(call.name == "optimize" for call in tree.calls(steps)):
        problems = [f"--{name} needs the optimize pipeline" for name, value in flags.items() if value]
        if problems:
            raise UsageError(Diagnostic(each, help="add --pipeline=optimize") for each in problems)
        for flag, value in (("-O", options.opt_level), ("--target-cpu", options.target_cpu)):
            if value is not None and not options.compiles:
                raise UsageError(f"{flag} needs --run or --emit=llvm, obj or shared")
        return list(steps)
    given = {**flags, "cpu": options.target_cpu}
    return _tuned(
        steps, " ".join(name if value is True else f"{name}={value}" for name, value in given.items() if value)
    )


def _tuned(steps: Sequence[tree.Step], settings: str) -> list[tree.Step]:
    found: list[tree.Step] = []
    for step in steps:
        if isinstance(step, tree.Nest | tree.Dynamic):
            step = step._replace(steps=tuple(_tuned(step.steps, settings)))
        elif isinstance(step, tree.Named) and step.name == "optimize":
            text = f"{step.options} {settings}".strip()
            created = registry.create(step.name, text)
            assert isinstance(created, Pipeline)
            step = tree.Named(step.name, text, created)
        found.append(step)
    return found
