"""The state of a running design. The JIT reads these records too."""

from __future__ import annotations

import enum
from typing import cast

from hclopt.embedded.core import scheduler
from hclopt.embedded.core.scheduler import Group, Thread
from hclopt.embedded.language.words import NULL, Record, size_of, static, thread_local

UNLIMITED = 1 << 62
"""The depth of a stream that grows."""
REGION = 1
"""The tag of a group whose threads are kernels."""


class State(enum.IntEnum):
    RUNNING = 0
    PUTTING = 1
    GETTING = 2
    FOLLOWING = 3
    """An earlier kernel has to end first."""


class Event(enum.IntEnum):
    """What `Watch.on_event` is told of, with a kernel, a subject and a site."""

    FREED = 0
    """The subject is an Array."""
    STARTED = 1
    ENDED = 2
    PUT = 3
    """The subject is a Stream, as for the next three."""
    GOT = 4
    WAITS_TO_PUT = 5
    WAITS_TO_GET = 6
    FOLLOWS = 7
    """The subject is an earlier RunningKernel, which has ended."""


class Stream(Record):
    """A ring whose capacity is a power of two, and grows as far as it is filled."""

    puts: int
    gets: int
    put_limit: int
    """A put takes the slow path if the stream holds this many items or more."""
    get_limit: int
    """A get takes the slow path if it holds this many or fewer."""
    items: int
    mask: int
    item_bytes: int
    waiting_readers: int
    waiting_writers: int
    array: Array
    peak: int
    full_waits: int
    empty_waits: int
    # Each three of these are an End.
    reader: RunningKernel
    reader_name: str
    reader_cohort: int
    writer: RunningKernel
    writer_name: str
    writer_cohort: int


class End(Record):
    kernel: RunningKernel
    """Null if it has ended, or is not known."""
    name: str
    cohort: int


class Array(Record):
    """What one op creates. The Streams follow it in memory."""

    name: str
    site: str
    family: int
    """The number by which a host sets its depth, or 0."""
    serial: int
    depth: int
    count: int
    rank: int
    extents: int
    is_channel: int
    """Whether it joins kernels, so that values left in it are a mistake."""
    is_global: int
    older: Array
    newer: Array


class RunningKernel(Record):
    """Its arguments and results follow it in memory."""

    name: str
    site: str
    number: int
    cohort: int
    """The same for all the kernels of one run of a region."""
    parent: RunningKernel
    body: int
    state: int
    is_polling: int
    awaited: Stream
    wait_site: str
    region: Group
    """The one that it has opened."""
    predecessors: Predecessor
    followers: int
    claims: Claim
    has_ended: int
    mark: int


class Predecessor(Record):
    next: Predecessor
    kernel: RunningKernel
    shared: str
    """What both use. Null if the later one needs a result, which is then copied from `source` to `target`."""
    source: int
    target: int
    size: int


class Claim(Record):
    next: Claim
    end: End
    outer: RunningKernel
    """Takes the end back afterwards."""


class Design(Record):
    """One for each of the system's threads."""

    newest: Array
    changes: int
    """How many arrays were made, and how many kernels have ended."""
    idle_polls: int
    last_progress: int
    marks: int


class Globals(Record):
    newest: Array


class Watch(Record):
    """Set by a host that looks on."""

    on_event: int
    is_tracing: int
    """Whether it wants every event, and not only FREED."""
    depths: int
    """If set, a table with a word for each family."""
    deepens: int
    """Whether a stream that stalls the design is made deeper."""
    is_brief: int
    """Whether a deadlock is reported without looking for its cure."""


def stream_at(array: Array, index: int) -> Stream:
    return cast(Stream, cast(int, array) + size_of(Array) + index * size_of(Stream))


def first_array() -> Array:
    return thread_local(Design).newest if thread_local(Design).newest else static(Globals).newest


def next_array(array: Array) -> Array:
    return array.older if array.older or array.is_global else static(Globals).newest


def kernel_of(thread: Thread) -> RunningKernel:
    """Null for a thread that is no kernel."""
    if thread and thread.group and thread.group.tag == REGION:
        return cast(RunningKernel, thread.arguments)
    return cast(RunningKernel, NULL)


def current_kernel() -> RunningKernel:
    return kernel_of(scheduler.current())
