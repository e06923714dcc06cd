"""Run-time support: threads that take turns on one core, in an order that depends only on the program.

A thread runs until it ends, waits or gives way. Then those that were woken go first, and after them those that are
new or gave way, each in order of arrival. Threads belong to a group, which their parent opens, joins and closes.

A wait list is one word that is at first zero, and is passed by its address.
"""

from __future__ import annotations

from typing import cast

from hclopt.embedded.core import libc, messages, stacks
from hclopt.embedded.core.stacks import Context, Stack
from hclopt.embedded.language.words import (
    NULL,
    Record,
    address_of,
    cold,
    invoke,
    load,
    out_of_line,
    size_of,
    store,
    thread_local,
)

ALIGNMENT = 64
"""The alignment of a thread's arguments."""

_STACKS_KEPT = 16


class Thread(Record):
    # These three are its Context.
    stack_pointer: int
    program_counter: int
    frame_pointer: int
    next_waiting: Thread
    scheduler: Scheduler
    group: Group
    next_in_group: Thread
    entry: int
    arguments: int
    stack: Stack
    number: int
    """Counts from 1 in order of spawning. The thread that opened the outermost group has 0."""
    has_ended: int


class Group(Record):
    parent: Thread
    first: Thread
    last: Thread
    running: int
    joining: int
    stack_bytes: int
    on_stall: int
    tag: int
    """Whoever opened the group recognises it by this."""
    older: Group
    newer: Group


class Scheduler(Record):
    current: Thread
    woken: int
    later: int
    newest: Group
    """Null while no group is open."""
    spawned: int


def current() -> Thread:
    """Null while no group is open."""
    return thread_local(Scheduler).current


@out_of_line
def open_group(stack_bytes: int, on_stall: object) -> Group:
    """When no thread can run, the newest group's `on_stall(group)` is called. It wakes one, or stops the program."""
    scheduler = thread_local(Scheduler)
    group: Group = messages.allocate(size_of(Group))
    if scheduler.newest:
        scheduler.newest.newer = group
    else:
        scheduler.current = thread_local(Thread)
        scheduler.current.scheduler = scheduler
    group.parent = scheduler.current
    group.stack_bytes = stack_bytes
    group.on_stall = cast(int, on_stall)
    group.older = scheduler.newest
    scheduler.newest = group
    return group


@out_of_line
def spawn(group: Group, entry: object, argument_bytes: int) -> int:
    """Returns zeroed memory, which lasts until the group is closed. Once the caller waits, `entry(memory)` runs."""
    scheduler = group.parent.scheduler
    thread: Thread = messages.allocate(size_of(Thread) + ALIGNMENT + argument_bytes)
    scheduler.spawned += 1
    thread.number = scheduler.spawned
    thread.scheduler = scheduler
    thread.group = group
    thread.entry = cast(int, entry)
    thread.arguments = (cast(int, thread) + size_of(Thread) + ALIGNMENT) & -ALIGNMENT
    if group.last:
        group.last.next_in_group = thread
    else:
        group.first = thread
    group.last = thread
    group.running += 1
    _append(address_of(scheduler.later), thread)
    return thread.arguments


@out_of_line
def join(group: Group) -> None:
    """Waits until each thread of the group has ended."""
    while group.running:
        wait(address_of(group.joining))


@out_of_line
def close_group(group: Group) -> None:
    """Frees a group that has been joined."""
    scheduler = group.parent.scheduler
    while group.first:
        thread = group.first
        group.first = thread.next_in_group
        if thread.stack:
            stacks.give_back(thread.stack)
        libc.free(thread)
    if group.older:
        group.older.newer = group.newer
    if group.newer:
        group.newer.older = group.older
    else:
        scheduler.newest = group.older
    libc.free(group)
    if not scheduler.newest:
        scheduler.current = NULL
        scheduler.woken = scheduler.later = 0
        stacks.unmap_spare(_STACKS_KEPT)


@cold
def release() -> None:
    """Frees the spare stacks, and the threads of a program that was stopped. A host calls it after each entry."""
    while thread_local(Scheduler).newest:
        close_group(thread_local(Scheduler).newest)
    stacks.unmap_spare(0)


def wait(waiters: int) -> None:
    """Sleeps on a wait list until it is woken."""
    scheduler = thread_local(Scheduler)
    _append(waiters, scheduler.current)
    _run_next(scheduler)


@out_of_line
def wake_all(waiters: int) -> None:
    """The caller goes on running."""
    while load(waiters):
        thread = _take_first(waiters)
        _append(address_of(thread.scheduler.woken), thread)


def give_way() -> None:
    """Lets every other thread that can run have a turn."""
    scheduler = thread_local(Scheduler)
    if scheduler.woken or scheduler.later:
        _append(address_of(scheduler.later), scheduler.current)
        _run_next(scheduler)


def _append(waiters: int, thread: Thread) -> None:
    """The word points to the last thread of a ring."""
    last: Thread = load(waiters)
    if last:
        thread.next_waiting = last.next_waiting
        last.next_waiting = thread
    else:
        thread.next_waiting = thread
    store(waiters, thread)


def _take_first(waiters: int) -> Thread:
    last: Thread = load(waiters)
    first = last.next_waiting
    if first == last:
        store(waiters, NULL)
    else:
        last.next_waiting = first.next_waiting
    return first


@out_of_line
def _run_next(scheduler: Scheduler) -> None:
    while not scheduler.woken and not scheduler.later:
        invoke(scheduler.newest.on_stall, scheduler.newest)
    previous = scheduler.current
    thread = _take_first(address_of(scheduler.woken) if scheduler.woken else address_of(scheduler.later))
    scheduler.current = thread
    # A thread gets its stack late, so that threads which never wait all use the same one.
    if not thread.program_counter and thread.number:
        thread.stack = stacks.take(thread.group.stack_bytes, cast(Context, thread), _begin)
    stacks.switch(cast(Context, previous), cast(Context, thread))


def _begin() -> None:
    scheduler = thread_local(Scheduler)
    thread = scheduler.current
    invoke(thread.entry, thread.arguments)
    thread.has_ended = True
    thread.group.running -= 1
    if not thread.group.running:
        wake_all(address_of(thread.group.joining))
    stacks.give_back(thread.stack)
    thread.stack = NULL
    _run_next(scheduler)
