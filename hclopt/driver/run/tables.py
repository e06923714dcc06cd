"""The tables that a run's reports show."""

import io
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hclopt.support.printer import Printer

# A row is never wrapped or cut, so that it can be searched.
_UNLIMITED_WIDTH = 1 << 20


def numbers(heading: str, least_width: int | None = None) -> Column:
    return Column(heading, justify="right", min_width=least_width)


def words(heading: str) -> Column:
    return Column(heading)


def show(printer: Printer, columns: Sequence[Column], rows: Iterable[Sequence[str]]) -> None:
    table, text = Table(*columns, box=None, pad_edge=False), io.StringIO()
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=text, width=_UNLIMITED_WIDTH, color_system=None, force_terminal=False, force_jupyter=False).print(
        table
    )
    heading, *lines = (f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
    printer.draw([(heading, "bold"), ("".join(lines), "")])
