"""Finds out whether deeper streams would cure a deadlock, by trying it in a copy of the process.

The copy deepens a stream each time that the design stalls, as in Parks's scheduling of process networks. Whatever it
prints, writes or does wrong stays in the copy.
"""

import mmap
import resource
from typing import cast

from hclopt.embedded.core import libc, messages, scheduler
from hclopt.embedded.core.messages import Host
from hclopt.embedded.language.words import NULL, Record, address_of, cold, out_of_line, size_of, static
from hclopt.embedded.streams import waits
from hclopt.embedded.streams.records import Array, Watch, stream_at

_SECONDS = 5
_MOST_BYTES = 1 << 28
_MOST_NAMED = 8
_SHARED_BYTES = 4096
_EXACT_BITS = 12
"""Below a depth of this many bits a stream grows by one at a time, and so by no more than it needs."""
_UNKNOWN, _CURED, _INCURABLE = range(3)


class Verdict(Record):
    """Lies in memory that both processes share. The Changes follow it."""

    outcome: int
    changes: int
    has_more: int


class Change(Record):
    name: str
    site: str
    before: int
    after: int


class Trial(Record):
    verdict: Verdict
    """Set only in the copy."""
    is_too_deep: int
    soft_limit: int
    hard_limit: int


@out_of_line
def deepen() -> bool:
    """Lets one stalled writer go on. False if there is none, or its stream is too large already."""
    writer = waits.stalled_writer()
    if not writer:
        return False
    array = writer.awaited.array
    if array.depth * writer.awaited.item_bytes > _MOST_BYTES:
        static(Trial).is_too_deep = True
        return False
    before = array.depth
    array.depth += 1 + (before >> _EXACT_BITS)
    if static(Trial).verdict:
        _record(static(Trial).verdict, array, before)
    for index in range(array.count):
        scheduler.wake_all(address_of(stream_at(array, index).waiting_writers))
    return True


def _change(verdict: Verdict, number: int) -> Change:
    return cast(Change, cast(int, verdict) + size_of(Verdict) + number * size_of(Change))


@cold
def _record(verdict: Verdict, array: Array, before: int) -> None:
    for number in range(verdict.changes):
        change = _change(verdict, number)
        if change.name == array.name and change.site == array.site:
            change.after = max(change.after, array.depth)
            return
    if verdict.changes == _MOST_NAMED:
        verdict.has_more = True
        return
    change = _change(verdict, verdict.changes)
    verdict.changes += 1
    change.name = array.name
    change.site = array.site
    change.before = before
    change.after = array.depth


def end_trial(is_cured: bool) -> None:
    """Returns only if this is no trial."""
    trial = static(Trial)
    if trial.verdict:
        trial.verdict.outcome = _CURED if is_cured else _UNKNOWN if trial.is_too_deep else _INCURABLE
        _leave()


@cold
def _leave() -> None:
    libc.exit_at_once(0)


@cold
def advise() -> bool:
    """Adds the verdict to a report. True in the copy, which is to go on with the design."""
    if not waits.stalled_writer():
        messages.write("deeper streams would not cure it: no kernel waits for room", 0, 0, 0)
        messages.say("help", NULL)
        return False
    shared = libc.mmap(NULL, _SHARED_BYTES, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED | mmap.MAP_ANON, -1, 0)
    if shared == -1:
        return False
    child = libc.fork()
    if not child:
        _begin_trial(shared)
        return True
    if child > 0:
        libc.waitpid(child, NULL, 0)
    _write_verdict(shared)
    messages.say("help", NULL)
    libc.munmap(shared, _SHARED_BYTES)
    return False


@cold
def _begin_trial(verdict: Verdict) -> None:
    trial = static(Trial)
    trial.verdict = verdict
    libc.setrlimit(resource.RLIMIT_CORE, address_of(trial.soft_limit))
    trial.soft_limit = trial.hard_limit = _SECONDS
    libc.setrlimit(resource.RLIMIT_CPU, address_of(trial.soft_limit))
    libc.alarm(4 * _SECONDS)
    nowhere = libc.creat("/dev/null", 0)
    libc.dup2(nowhere, 1)
    libc.dup2(nowhere, 2)
    static(Host).listen = static(Watch).on_event = static(Watch).is_tracing = 0
    static(Host).leave = cast(int, _leave)
    static(Watch).deepens = True


@cold
def _write_verdict(verdict: Verdict) -> None:
    if verdict.outcome == _INCURABLE:
        messages.write(
            "deeper streams would not cure it: with them it goes further, and then waits for a value", 0, 0, 0
        )
    elif verdict.outcome == _UNKNOWN:
        messages.write("deeper streams let it go on, but it then failed, or did not end in %ld seconds", _SECONDS, 0, 0)
        messages.write(" and %ld MB", _MOST_BYTES >> 20, 0, 0)
    else:
        messages.write("deeper streams would cure it: the region runs to its end with ", 0, 0, 0)
        for number in range(verdict.changes):
            change = _change(verdict, number)
            messages.write("%s'%s' at depth %ld", ", " if number else "", change.name, change.after)
            messages.write(" (not %ld)", change.before, 0, 0)
        messages.write("%s; --size-streams finds the least depths", " and more" if verdict.has_more else "", 0, 0)
