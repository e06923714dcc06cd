"""Run-time support: diagnostics from inside a compiled program.

A site is a string `file:line:column`, or null. A message is put together by `write` and sent by `say`. It goes to
standard error, unless a host such as the JIT has asked for it.
"""

from typing import Any

from hclopt.embedded.core import libc
from hclopt.embedded.language.words import NULL, Record, cold, invoke, static, thread_local

_LONGEST = 4096
_STANDARD_ERROR = 2


class Host(Record):
    listen: int
    """If set, is called with the kind, the site and the text of each message."""
    leave: int
    """If set, is called to end the program after an error."""


class Draft(Record):
    text: int
    length: int


@cold
def write(template: str, first: object, second: object, third: object) -> None:
    """Adds to the message, as printf would. Integers take `%ld`."""
    draft = thread_local(Draft)
    if not draft.text:
        draft.text = libc.calloc(_LONGEST, 1)
    if draft.text:
        added = libc.snprintf(draft.text + draft.length, _LONGEST - draft.length, template, first, second, third)
        draft.length = min(draft.length + added, _LONGEST - 1)


@cold
def say(kind: str, site: str) -> None:
    """`kind` is `error` or `warning`, or else `note` or `help`, which belong to the message before."""
    draft = thread_local(Draft)
    text = draft.text if draft.text else "out of memory"
    libc.fflush(NULL)
    if static(Host).listen:
        invoke(static(Host).listen, kind, site, text)
    else:
        libc.dprintf(_STANDARD_ERROR, "%s%s%s: %s\n", site if site else "", ": " if site else "  ", kind, text)
    libc.free(draft.text)
    draft.text = draft.length = 0


@cold
def stop() -> None:
    """Ends the program with status 1."""
    if static(Host).leave:
        invoke(static(Host).leave)
    libc.exit(1)


@cold
def out_of_memory() -> None:
    write("out of memory", 0, 0, 0)
    say("error", NULL)
    stop()


def allocate(size: int) -> Any:
    """Memory full of zeros."""
    address = libc.calloc(max(size, 1), 1)
    if not address:
        out_of_memory()
    return address
