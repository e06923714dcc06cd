"""Streams in messages, and warnings that are not repeated."""

from typing import cast

from hclopt.embedded.core import messages
from hclopt.embedded.language.words import NULL, WORD, Record, cold, load, size_of, store, thread_local
from hclopt.embedded.streams.records import Stream, stream_at

_MOST_WARNINGS = 10


class Warnings(Record):
    count: int
    subjects: int


@cold
def write_stream(stream: Stream) -> None:
    """Writes a name such as `'links[2][0]'`."""
    array = stream.array
    messages.write("'%s", array.name, 0, 0)
    index = (cast(int, stream) - cast(int, stream_at(array, 0))) // size_of(Stream)
    stride = array.count
    for dimension in range(array.rank):
        stride //= load(array.extents + WORD * dimension)
        messages.write("[%ld]", index // stride, 0, 0)
        index %= stride
    messages.write("'", 0, 0, 0)


@cold
def write_values(count: int) -> None:
    messages.write("%ld value%s", count, "" if count == 1 else "s", 0)


@cold
def may_warn(subject: object) -> bool:
    """A region in a loop would say the same each time, and a large array of kernels much the same."""
    given = thread_local(Warnings)
    if given.count > _MOST_WARNINGS:
        return False
    if not given.subjects:
        given.subjects = messages.allocate(WORD * (_MOST_WARNINGS + 1))
    for number in range(given.count):
        if load(given.subjects + WORD * number) == subject:
            return False
    store(given.subjects + WORD * given.count, subject)
    given.count += 1
    if given.count > _MOST_WARNINGS:
        messages.write("further warnings about this run are left out", 0, 0, 0)
        messages.say("warning", NULL)
    return given.count <= _MOST_WARNINGS
