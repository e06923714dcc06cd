"""The threads of a block as coroutines, which meet at barriers, shuffles and reductions."""

from typing import cast

from hclopt.embedded.core import libc, messages, scheduler
from hclopt.embedded.core.scheduler import Group
from hclopt.embedded.gpu import races
from hclopt.embedded.language.words import NULL, Record, address_of, cold, out_of_line, size_of, thread_local

SUBGROUP = 32
EVERY_LANE = (1 << SUBGROUP) - 1
SLOT_BYTES = 128
"""Room for the value that a thread shows to the others."""


class Meeting(Record):
    """Where all the threads of a block meet."""

    arrived: int
    waiting: int
    site: str


class Lane(Record):
    is_waiting: bool
    waiting: int
    what: str
    site: str
    wanted: int
    """The lanes of its subgroup that it waits for, a bit each, and then those that came. 0 for the whole block."""
    rank: int
    """See passes/gpu/convergence.py. It is 0 if all that are wanted have to come."""


class Count(Record):
    lanes: int


class Launch(Record):
    keeper: Group
    """Stays open, so that the stacks of one block serve the next."""
    threads: int
    block: int
    meeting: Meeting
    counts: int
    """For each subgroup, how many of its lanes wait for others of it."""
    lanes: int
    slots: int


@out_of_line
def begin(threads: int, stack_bytes: int) -> None:
    launch = thread_local(Launch)
    _free(launch)  # An earlier launch may have been stopped.
    launch.keeper = scheduler.open_group(stack_bytes, _on_stall)
    launch.threads = threads
    launch.block = -1
    launch.meeting = messages.allocate(size_of(Meeting))
    launch.counts = messages.allocate((threads // SUBGROUP + 1) * size_of(Count))
    launch.lanes = messages.allocate(threads * size_of(Lane))
    launch.slots = messages.allocate(threads * SLOT_BYTES)


@out_of_line
def open_block() -> Group:
    launch = thread_local(Launch)
    launch.block += 1
    return scheduler.open_group(launch.keeper.stack_bytes, _on_stall)


@out_of_line
def end() -> None:
    scheduler.close_group(thread_local(Launch).keeper)
    _free(thread_local(Launch))


def _free(launch: Launch) -> None:
    libc.free(launch.meeting)
    libc.free(launch.counts)
    libc.free(launch.lanes)
    libc.free(launch.slots)
    launch.meeting = NULL
    launch.counts = launch.lanes = launch.slots = 0


def slot(thread: int) -> int:
    return thread_local(Launch).slots + thread * SLOT_BYTES


def _lane(thread: int) -> Lane:
    return cast(Lane, thread_local(Launch).lanes + thread * size_of(Lane))


def _count(thread: int) -> Count:
    return cast(Count, thread_local(Launch).counts + thread // SUBGROUP * size_of(Count))


@out_of_line
def meet_block(thread: int, what: str, site: str, orders_memory: bool) -> None:
    launch = thread_local(Launch)
    meeting = launch.meeting
    if orders_memory and meeting.arrived + 1 == launch.threads:
        races.next_phase()
    lane = _arrive(thread, 0, 0, what, site)
    if not meeting.arrived:
        meeting.site = site
    # A thread at another site is not counted, so the meeting never ends, and that is reported.
    meeting.arrived += meeting.site == site
    if meeting.arrived == launch.threads:
        meeting.arrived = 0
        scheduler.wake_all(address_of(meeting.waiting))
    else:
        scheduler.wait(address_of(meeting.waiting))
    lane.is_waiting = False


@out_of_line
def meet_lanes(thread: int, wanted: int, rank: int, what: str, site: str) -> int:
    """Returns the lanes that have met. One that is not among the wanted meets nobody."""
    first = thread - thread % SUBGROUP
    wanted &= (1 << min(thread_local(Launch).threads - first, SUBGROUP)) - 1
    if not wanted >> thread - first & 1:
        return 0
    lane = _arrive(thread, wanted, rank, what, site)
    count = _count(thread)
    count.lanes += 1
    if count.lanes >= _ones(wanted) and _beside(thread) == wanted:
        _release(first, wanted)
    else:
        scheduler.wait(address_of(lane.waiting))
    return lane.wanted


def _arrive(thread: int, wanted: int, rank: int, what: str, site: str) -> Lane:
    lane = _lane(thread)
    lane.is_waiting = True
    lane.wanted = wanted
    lane.rank = rank
    lane.what = what
    lane.site = site
    return lane


def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


def _are_together(one: Lane, other: Lane) -> bool:
    return other.is_waiting and other.site == one.site and other.wanted == one.wanted and other.rank == one.rank


@out_of_line
def _beside(thread: int) -> int:
    """The lanes of its subgroup that wait where it does."""
    first = thread - thread % SUBGROUP
    lanes = 0
    size = min(thread_local(Launch).threads - first, SUBGROUP)
    for number in range(size):
        lanes |= _are_together(_lane(thread), _lane(first + number)) << number
    return lanes


@out_of_line
def _release(first: int, lanes: int) -> None:
    count = _count(first)
    for number in range(SUBGROUP):
        if lanes >> number & 1:
            lane = _lane(first + number)
            lane.is_waiting = False
            lane.wanted = lanes
            count.lanes -= 1
            scheduler.wake_all(address_of(lane.waiting))


@out_of_line
def _on_stall(group: Group) -> None:
    threads = thread_local(Launch).threads
    has_released = False
    for subgroup in range((threads + SUBGROUP - 1) // SUBGROUP):
        first = subgroup * SUBGROUP
        lowest = -1
        size = min(threads - first, SUBGROUP)
        for number in range(size):
            lane = _lane(first + number)
            if lane.is_waiting and lane.rank and (lowest < 0 or lane.rank < _lane(lowest).rank):
                lowest = first + number
        if lowest >= 0:
            _release(first, _beside(lowest))
            has_released = True
    if not has_released:
        _deadlock()


@cold
def _deadlock() -> None:
    launch = thread_local(Launch)
    first = 0
    while not _lane(first).is_waiting or not (_lane(first).wanted or _lane(first).site == launch.meeting.site):
        first += 1
    lane = _lane(first)
    arrived = _ones(_beside(first)) if lane.wanted else launch.meeting.arrived
    missing = first - first % SUBGROUP if lane.wanted else 0
    while _are_together(lane, _lane(missing)) or (lane.wanted and not lane.wanted >> missing % SUBGROUP & 1):
        missing += 1
    expected = _ones(lane.wanted) if lane.wanted else launch.threads
    messages.write("deadlock: only %ld of %ld threads reach this %s", arrived, expected, lane.what)
    messages.write(", in block %ld", launch.block, 0, 0)
    messages.say("error", lane.site)
    if _lane(missing).is_waiting:
        messages.write("thread %ld waits at this %s instead", missing, _lane(missing).what, 0)
        messages.say("note", _lane(missing).site)
    else:
        messages.write("thread %ld has ended without reaching it", missing, 0, 0)
        messages.say("note", NULL)
    messages.write("take it out of every branch and loop that depends on the thread", 0, 0, 0)
    messages.say("help", NULL)
    messages.stop()
