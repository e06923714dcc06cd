"""Finding out what a pipeline does, and which pass goes wrong."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from hclopt.options import Options
from hclopt.support.files import Input

if TYPE_CHECKING:
    from hclopt.job import Watcher


def drive(given: Input, options: Options, announce: Callable[[str], None]) -> int:
    """The driver, with whatever watchers the options ask for."""
    from hclopt import driver

    return driver.drive(given, options, announce, lambda: chosen_watchers(options))


def chosen_watchers(options: Options) -> "list[Watcher]":
    """The last is closest to the pass."""
    wanted: list[Watcher] = []
    if options.check_each:
        from hclopt.debug.check_each import CheckEach

        wanted.append(CheckEach())
    if options.diff or options.timing or options.save_temps is not None:
        from hclopt.debug.watchers import Diff, SaveTemps, Timing

        wanted += [] if options.save_temps is None else [SaveTemps(options.save_temps)]
        wanted += [Diff()] * options.diff + [Timing()] * options.timing
    return wanted
