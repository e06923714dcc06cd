"""Turns the words of a command line into the values of its flags, and those into a request."""

import itertools
import os
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import click

from hclopt.command import flags, hcl_opt, rules
from hclopt.command.words import normalise
from hclopt.engine.config import Config
from hclopt.engine.options import Instruments, PassRequest
from hclopt.process.request import Request
from hclopt.support.diagnostics import UsageError

Group = TypeVar("Group", bound=tuple[Any, ...])

_CHECK_EACH = "HCLOPT_CHECK_EACH"
_NO_CONFIG = Config()
_COMMA_LISTS = ("shared_libs", "print_before", "print_after", "debug_counter", "log_mlir_actions_filter")


def values_of(words: Sequence[str], own_names: Collection[str] = ()) -> dict[str, Any]:
    """The value of each flag that is given, by the name of its field."""
    normalised = list(normalise(words, own_names))
    # click's time grows with the number of its options, so it gets only those in use.
    names = {word[2:].partition("=")[0] for word in itertools.takewhile("--".__ne__, normalised) if word[:2] == "--"}
    in_use = [flags.BY_NAME[name] for name in sorted(names - {"step"})]
    parameters = [*in_use, click.Option(["--step", "steps"], multiple=True), click.Argument(["inputs"], nargs=-1)]
    try:
        return (
            click.Command("hclopt", params=parameters, add_help_option=False).make_context("hclopt", normalised).params
        )
    except click.UsageError as error:
        raise UsageError(error.format_message(), help="see hclopt --help") from None


def request_from(given: dict[str, Any], defined: Config = _NO_CONFIG, own_names: Collection[str] = ()) -> Request:
    requests, implied = hcl_opt.adapt([PassRequest(*step.split(":", 1)) for step in given["steps"]], own_names)
    values = {
        **implied,
        **given,
        "inputs": given["inputs"] or ("-",),
        "requests": requests,
        "config": defined,
        "triple": given.get("target_triple"),
        "cpu": given.get("target_cpu"),
        "known_flags": (*(flag.long_name for flag in flags.BY_NAME.values()), *hcl_opt.FLAGS),
    }
    for name in given.keys() & _COMMA_LISTS:
        values[name] = tuple(item for items in given[name] for item in items.split(",") if item)
    if given.get("emit_bytecode"):
        values["emit"] = "bytecode"
    if (given.get("emit_vivado_hls") or "hls_project" in given) and values.setdefault("emit", "hls") != "hls":
        raise UsageError(f"--emit={values['emit']} does not go with --emit-vivado-hls or --hls-project")
    if given.get("estimate") and values.setdefault("emit", "estimate") != "estimate":
        raise UsageError("--estimate does not go with another form of output, or with --hls-project")
    if given.get("prove"):
        values["check_each"] = True
    request = _filled(Request(), values)
    rules.check(request)
    return _with_checks_of_environment(request) if "check_each" not in values else request


def _with_checks_of_environment(request: Request) -> Request:
    """The variable serves a whole lit suite, so it spares a run that observers would change or cannot check."""
    wanted, task = os.environ.get(_CHECK_EACH, "0"), request.task
    if wanted not in ("", "0", "1", "prove"):
        raise UsageError(f"{_CHECK_EACH} is '{wanted}', and has to be 0, 1 or prove")
    shows_passes = task.passes.instruments != Instruments() or task.passes.profile
    if (
        wanted in ("", "0")
        or shows_passes
        or task.reading.no_implicit_module
        or request.debugging.reduce
        or request.only_lists
    ):
        return request
    return request._replace(
        debugging=request.debugging._replace(check_each=True, prove=wanted == "prove", only_blames=True)
    )


def _filled(group: Group, values: dict[str, Any]) -> Group:
    """Fills a group of options, and the groups within it, each with the values that it has fields for."""
    fields: dict[str, Any] = group._asdict()  # type: ignore[attr-defined]
    for name, default in fields.items():
        if name in values:
            fields[name] = values[name]
        elif hasattr(default, "_fields"):
            fields[name] = _filled(default, values)
    return type(group)(**fields)
