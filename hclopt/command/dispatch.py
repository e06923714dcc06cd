"""Does what a command line says."""

from collections.abc import Sequence

from hclopt.command import about, parsing
from hclopt.command.words import diagnostics_form, expand_response_files
from hclopt.process.launch import HandOver, launch
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, UsageError
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor


def dispatch(words: Sequence[str], hand_over: HandOver | None = None) -> int:
    """Returns the exit status."""
    try:
        if list(words[:1]) == ["--with-server"]:
            from hclopt.server.starting import with_server

            return with_server(words[2:] if list(words[1:2]) == ["--"] else words[1:])
        words = expand_response_files(words)
        values = parsing.values_of(words)
        if "with_server" in values:
            raise UsageError("--with-server has to be the first word, with the command after it")
        if values.get("version"):
            files.write("-", about.version().encode(errors="replace"))
        elif values.get("help") or values.get("help_all"):
            files.write("-", about.help_page(bool(values.get("help_all"))).encode())
        else:
            supervisor = Supervisor(Printer(values.get("diagnostics", "text")))
            return launch(parsing.request_from(values), supervisor, hand_over)
    except HcloptError as error:
        return Printer(diagnostics_form(words)).show_failure(error)
    return 0
