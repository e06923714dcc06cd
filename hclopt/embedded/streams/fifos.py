"""Making, using and freeing streams. A stream is passed as the address of its record."""

from typing import cast

from hclopt.embedded.core import libc, messages, scheduler
from hclopt.embedded.language.words import (
    NULL,
    WORD,
    address_of,
    cold,
    invoke,
    load,
    out_of_line,
    size_of,
    static,
    store,
    thread_local,
)
from hclopt.embedded.streams import naming, stalls
from hclopt.embedded.streams.records import (
    UNLIMITED,
    Array,
    Design,
    Event,
    Globals,
    State,
    Stream,
    Watch,
    current_kernel,
    stream_at,
)

_LEAST_RING_BYTES = 64


@out_of_line
def create(name: str, site: str, count: int, item_bytes: int, depth: int, is_channel: bool, family: int) -> Stream:
    """Returns the first of `count` streams."""
    design = thread_local(Design)
    array: Array = messages.allocate(size_of(Array) + count * size_of(Stream))
    design.changes += 1
    array.serial = design.changes
    array.name = name
    array.site = site
    array.count = count
    array.is_channel = is_channel
    array.family = family
    array.depth = load(static(Watch).depths + WORD * family) if static(Watch).depths and family else depth
    array.older = design.newest
    if design.newest:
        design.newest.newer = array
    design.newest = array
    for index in range(count):
        stream = stream_at(array, index)
        stream.array = array
        stream.item_bytes = item_bytes
        stream.mask = -1
    return stream_at(array, 0)


def _array_of(first: Stream) -> Array:
    return cast(Array, cast(int, first) - size_of(Array))


@cold
def add_dimension(first: Stream, extent: int) -> None:
    """Only messages need the shape."""
    array = _array_of(first)
    array.extents = _resize(array.extents, WORD * (array.rank + 1))
    store(array.extents + WORD * array.rank, extent)
    array.rank += 1


@cold
def make_global(first: Stream) -> None:
    array = _array_of(first)
    _unlink(array)
    array.is_global = True
    array.older = static(Globals).newest
    static(Globals).newest = array


@out_of_line
def destroy(first: Stream) -> None:
    array = _array_of(first)
    if array.is_channel:
        warn_of_leftovers(array)
    discard(array)


@out_of_line
def discard(array: Array) -> None:
    if static(Watch).on_event:
        invoke(static(Watch).on_event, Event.FREED, NULL, array, NULL)
    for index in range(array.count):
        libc.free(stream_at(array, index).items)
    _unlink(array)
    libc.free(array.extents)
    libc.free(array)


def _unlink(array: Array) -> None:
    if array.older:
        array.older.newer = array.newer
    if array.newer:
        array.newer.older = array.older
    else:
        thread_local(Design).newest = array.older


@out_of_line
def warn_of_leftovers(array: Array) -> None:
    for index in range(array.count):
        stream = stream_at(array, index)
        if stream.puts != stream.gets and naming.may_warn(array.name):
            naming.write_values(stream.puts - stream.gets)
            messages.write(" %s left over in ", "is" if stream.puts - stream.gets == 1 else "are", 0, 0)
            naming.write_stream(stream)
            messages.write(", of %ld that %s put", stream.puts, "was" if stream.puts == 1 else "were", 0)
            messages.say("warning", array.site)


def put(stream: Stream, site: str) -> int:
    """Waits for room, and returns the address at which the caller is to store the item."""
    if stream.puts - stream.gets >= stream.put_limit:
        _before_put(stream, site)
    item = stream.items + (stream.puts & stream.mask) * stream.item_bytes
    stream.puts += 1
    if stream.waiting_readers:
        scheduler.wake_all(address_of(stream.waiting_readers))
    return item


def get(stream: Stream, site: str) -> int:
    """Waits for an item, and returns its address, which is good until the caller's next access to a stream."""
    if stream.puts - stream.gets <= stream.get_limit:
        _before_get(stream, site)
    item = stream.items + (stream.gets & stream.mask) * stream.item_bytes
    stream.gets += 1
    if stream.waiting_writers:
        scheduler.wake_all(address_of(stream.waiting_writers))
    return item


@out_of_line
def _before_put(stream: Stream, site: str) -> None:
    # Outside a region nothing could make room, so there the stream grows past its depth.
    while stream.puts - stream.gets >= stream.array.depth and current_kernel():
        stream.full_waits += 1
        _wait(stream, site, State.PUTTING, address_of(stream.waiting_writers))
    held = stream.puts - stream.gets
    if held > stream.mask:
        _grow(stream)
    stream.put_limit = min(stream.array.depth, stream.mask + 1)
    if static(Watch).on_event:
        stream.peak = max(stream.peak, held + 1)
        stream.put_limit = 0 if static(Watch).is_tracing else min(stream.put_limit, stream.peak)
        stream.get_limit = UNLIMITED if static(Watch).is_tracing else 0
        _trace(Event.PUT, stream, site)


@out_of_line
def _before_get(stream: Stream, site: str) -> None:
    while stream.puts == stream.gets:
        if not current_kernel():
            _read_while_empty(stream, site)
        stream.empty_waits += 1
        _wait(stream, site, State.GETTING, address_of(stream.waiting_readers))
    _trace(Event.GOT, stream, site)


def _wait(stream: Stream, site: str, state: int, waiters: int) -> None:
    kernel = current_kernel()
    kernel.state = state
    kernel.awaited = stream
    kernel.wait_site = site
    _trace(Event.WAITS_TO_PUT if state == State.PUTTING else Event.WAITS_TO_GET, stream, site)
    scheduler.wait(waiters)
    kernel.state = State.RUNNING


def _trace(event: int, stream: Stream, site: str) -> None:
    if static(Watch).is_tracing:
        invoke(static(Watch).on_event, event, current_kernel(), stream, site)


@out_of_line
def _grow(stream: Stream) -> None:
    """Enlarges a ring that is full."""
    before = stream.mask + 1
    after = max(2 * before, 1)
    while after * max(stream.item_bytes, 1) < _LEAST_RING_BYTES:
        after *= 2
    stream.items = _resize(stream.items, max(after * stream.item_bytes, 1))
    # Each item stays where it is or moves up by the old capacity, as one more bit of its count says.
    head = (stream.gets & stream.mask) * stream.item_bytes if before else 0
    size = before * stream.item_bytes
    if stream.gets & before:
        libc.memmove(stream.items + size + head, stream.items + head, size - head)
    else:
        libc.memmove(stream.items + size, stream.items, head)
    stream.mask = after - 1


def _resize(memory: int, size: int) -> int:
    moved: int = libc.realloc(memory, size)
    if not moved:
        messages.out_of_memory()
    return moved


@cold
def _read_while_empty(stream: Stream, site: str) -> None:
    messages.write("stream ", 0, 0, 0)
    naming.write_stream(stream)
    messages.write(" is read while it is empty: its producer has to run first and send enough", 0, 0, 0)
    stalls.stop_outside_region(site)


def is_full(stream: Stream, declared_depth: int) -> bool:
    """A stream that grows for a blocking put still has its declared depth for the ops that ask."""
    return stream.puts - stream.gets >= (declared_depth if stream.array.depth == UNLIMITED else stream.array.depth)


def is_empty(stream: Stream) -> bool:
    return stream.puts == stream.gets


@out_of_line
def poll(stream: Stream, site: str, state: int, has_failed: bool, may_spin: bool) -> None:
    """Gives way after a failed try or a question, since some other kernel has to do what is being waited for."""
    if state == State.PUTTING:
        stream.full_waits += has_failed
    else:
        stream.empty_waits += has_failed
    kernel = current_kernel()
    if kernel:
        kernel.state = state
        kernel.is_polling = True
        kernel.awaited = stream
        kernel.wait_site = site
    if may_spin:
        stalls.count_poll(stream, site)
    if kernel:
        scheduler.give_way()
        kernel.state = State.RUNNING
        kernel.is_polling = False
