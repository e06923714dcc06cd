"""Run-time support: the coroutines' stacks, and the switch from one to another.

With a stack of its own, a coroutine can wait anywhere: in a loop, in a callee, among allocas. To every pass, waiting is
then an ordinary call. A stack is only address space until it is used.
"""

from __future__ import annotations

import mmap
import platform
import sys
from typing import cast

from hclopt.embedded.core import libc, messages
from hclopt.embedded.language.words import NULL, WORD, Record, assembly, out_of_line, size_of, thread_local

DEFAULT_BYTES = 8 << 20
OPEN_ENDED_BYTES = 512 << 20
"""This is as much as `--run` has outside a region. Only the pages that are used take memory."""

_GUARD_BYTES = 64 << 10
_CACHE_LINE = 64
_IS_LINUX = sys.platform == "linux"
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
_MAP_NORESERVE = 0x4000 if _IS_LINUX else 0x40
_MAP_FLAGS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
_NO_HUGE_PAGES = getattr(mmap, "MADV_NOHUGEPAGE", mmap.MADV_NORMAL)

# Both save the three words of a Context. Naming every other register as clobbered has LLVM save those that matter.
_X86_64 = (
    "leaq 1f(%rip), %rax; movq %rsp, (%rdi); movq %rax, 8(%rdi); movq %rbp, 16(%rdi);"
    "movq (%rsi), %rsp; movq 16(%rsi), %rbp; jmpq *8(%rsi); 1:",
    "{rdi},{rsi},~{rax},~{rbx},~{r12},~{r13},~{r14},~{r15},~{flags},~{memory}",
)
_AARCH64 = (
    "mov x9, sp\nadr x10, 1f\nstp x9, x10, [x0]\nstr x29, [x0, 16]\n"
    "ldp x9, x10, [x1]\nldr x29, [x1, 16]\nmov sp, x9\nbr x10\n1:",
    ",".join(
        ["{x0},{x1},~{lr},~{cc},~{memory}"]
        + [f"~{{x{number}}}" for number in (9, 10, *range(19, 29))]
        + [f"~{{d{number}}}" for number in range(8, 16)]
    ),
)
_IS_X86 = platform.machine() == "x86_64"
_RETURN_ADDRESS_BYTES = WORD if _IS_X86 else 0


class Context(Record):
    """Where a coroutine goes on."""

    stack_pointer: int
    program_counter: int
    frame_pointer: int


class Stack(Record):
    """Lies at the top of the memory that it describes."""

    base: int
    size: int
    next_spare: Stack


class Pool(Record):
    spare: Stack
    mapped: int


@assembly(*(_X86_64 if _IS_X86 else _AARCH64))
def switch(save: Context, resume: Context) -> None: ...


@out_of_line
def take(size: int, context: Context, start: object) -> Stack:
    """A stack of at least `size` bytes, with `context` made ready to run the function `start` on it."""
    pool = thread_local(Pool)
    stack = pool.spare
    if stack and stack.size >= size:
        pool.spare = stack.next_spare
    else:
        stack = _map(size, pool)
    context.stack_pointer = (cast(int, stack) & -16) - _RETURN_ADDRESS_BYTES
    context.program_counter = cast(int, start)
    return stack


def _map(size: int, pool: Pool) -> Stack:
    base = libc.mmap(NULL, size, _READ_WRITE, _MAP_FLAGS, -1, 0)
    if base == -1 or libc.mprotect(base, _GUARD_BYTES, 0):
        messages.write("the system has no room for the stacks of more than %ld threads", pool.mapped, 0, 0)
        messages.say("error", NULL)
        messages.write("raise the limit on virtual memory (ulimit -v) or on mappings (vm.max_map_count)", 0, 0, 0)
        messages.say("help", NULL)
        messages.stop()
    libc.madvise(base, size, _NO_HUGE_PAGES)
    # Stacks that all began at the end of a page would compete for the same few lines of the cache.
    stack = cast(Stack, base + size - size_of(Stack) - pool.mapped % 13 * 3 * _CACHE_LINE)
    pool.mapped += 1
    stack.base = base
    stack.size = size
    return stack


def give_back(stack: Stack) -> None:
    """The caller may go on using the stack until the next switch."""
    pool = thread_local(Pool)
    stack.next_spare = pool.spare
    pool.spare = stack


@out_of_line
def unmap_spare(keep: int) -> None:
    pool = thread_local(Pool)
    while pool.spare and pool.mapped > keep:
        stack = pool.spare
        pool.spare = stack.next_spare
        pool.mapped -= 1
        libc.munmap(stack.base, stack.size)
