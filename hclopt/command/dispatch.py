"""Does what a command line says."""

from collections.abc import Sequence

from hclopt.command import about, parsing
from hclopt.command.words import diagnostics_form, expand_response_files
from hclopt.process.launch import launch
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor


def dispatch(words: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        words = expand_response_files(words)
        values = parsing.values_of(words)
        if values.get("version"):
            files.write("-", about.version().encode(errors="replace"))
        elif values.get("help") or values.get("help_all"):
            files.write("-", about.help_page(bool(values.get("help_all"))).encode())
        else:
            return launch(parsing.request_from(values), Supervisor(Printer(values.get("diagnostics", "text"))))
    except HcloptError as error:
        return Printer(diagnostics_form(words)).show_failure(error)
    return 0
