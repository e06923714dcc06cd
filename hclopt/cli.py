"""The `hclopt` command. It imports only what the command line asks for, since that is most of a small run."""

import gc
import os
import signal
import sys
from typing import NoReturn

from hclopt import argv
from hclopt.support import diagnostics


def main() -> NoReturn:
    # Neither a closed pipe nor an early Ctrl-C may end in a traceback.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and little garbage.
    gc.set_threshold(50_000)
    try:
        status = _run(argv.read(sys.argv[1:]))
    except diagnostics.HcloptError as error:
        status = diagnostics.show_failure(error)
    sys.stderr.flush()
    os._exit(status)


def _run(line: argv.CommandLine) -> int:
    if any(line.values.get(name) for name in ("help", "help_all", "version")):
        from hclopt import about
        from hclopt.support import files

        text = about.version() if line.values.get("version") else about.help_page(bool(line.values.get("help_all")))
        files.write("-", f"{text}\n".encode(errors="replace"))
        return 0

    from hclopt import usage
    from hclopt.launch import launch

    options = usage.options_from(line)
    diagnostics.style.form = options.diagnostics
    return launch(options, usage.FLAG_NAMES)
