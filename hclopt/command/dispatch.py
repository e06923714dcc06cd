"""Does what a command line says."""

import os
import re
from collections.abc import Sequence

from hclopt.command import about, hcl_opt, parsing
from hclopt.command.words import diagnostics_form, expand_response_files, flags_typed, values_given
from hclopt.engine import config, installed
from hclopt.engine.options import Extensions
from hclopt.process.launch import HandOver, launch, loaded_among
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, UsageError
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor

_ABOUT = ("h", "help", "help-all", "version")
_NEVER_OWN = {"config", "load"}


def dispatch(words: Sequence[str], hand_over: HandOver | None = None) -> int:
    """Returns the exit status."""
    try:
        if list(words[:1]) == ["--with-server"]:
            from hclopt.server.starting import with_server

            return with_server(words[2:] if list(words[1:2]) == ["--"] else words[1:])
        words, response_files = expand_response_files(words)
        supervisor = Supervisor(Printer(diagnostics_form(words)))
        # Help is most wanted when the configuration is broken.
        asks_about = len(words) == 1 and words[0].lstrip("-") in _ABOUT
        defined = config.Config() if asks_about else config.find(next(reversed(values_given(words, "config")), None))
        typed = flags_typed(words)
        own_names = {*defined.pipelines, *installed.names(), *_loaded_names(words, typed, supervisor)} - _NEVER_OWN
        values = parsing.values_of(words, own_names)
        if "with_server" in values:
            raise UsageError("--with-server has to be the first word, with the command after it")
        if values.get("version"):
            files.write("-", about.version().encode(errors="replace"))
        elif values.get("help") or values.get("help_all"):
            files.write("-", about.help_page(bool(values.get("help_all"))).encode())
        else:
            values |= {"response_files": tuple(response_files), "flags_in_use": tuple(typed - own_names)}
            return launch(parsing.request_from(values, defined, own_names), supervisor, hand_over)
    except HcloptError as error:
        return Printer(diagnostics_form(words)).show_failure(error)
    return 0


def _loaded_names(words: Sequence[str], typed: set[str], supervisor: Supervisor) -> list[str]:
    """Asking means loading everything once more, so it is done only where a flag may well be the name of a pass."""
    extensions = Extensions(*(tuple(values_given(words, name)) for name in Extensions.flag_names()))
    if not extensions.files:
        return []
    # hcl-opt's flags are named like passes.
    is_likely = not typed.isdisjoint(hcl_opt.FLAGS) or _mentions(extensions.load, typed)
    return loaded_among(typed, extensions, supervisor) if is_likely else []


def _mentions(paths: Sequence[str], typed: set[str]) -> bool:
    spellings = "|".join(name.replace("-", "[-_]") for name in typed)
    mention = re.compile(rf"""def\s+({spellings})\b|["']({spellings})["']""".encode())
    texts = (files.as_utf8(path, files.read(path).data) for path in paths if os.path.isfile(path))
    return any(map(mention.search, texts))
