"""What the run-time support takes from the C library."""

import sys
from typing import Any

from hclopt.embedded.language.words import c_function


@c_function("ptr (i64, i64)")
def calloc(count: int, size: int) -> Any: ...


@c_function("ptr (ptr, i64)")
def realloc(address: int, size: int) -> Any: ...


@c_function("void (ptr)")
def free(address: object) -> None: ...


@c_function("ptr (ptr, ptr, i64)")
def memmove(target: int, source: int, size: int) -> Any: ...


@c_function("ptr (ptr, i64, i32, i32, i32, i64)")
def mmap(address: int, size: int, protection: int, flags: int, file: int, offset: int) -> Any: ...


@c_function("i32 (ptr, i64)")
def munmap(address: object, size: int) -> Any: ...


@c_function("i32 (ptr, i64, i32)")
def mprotect(address: int, size: int, protection: int) -> Any: ...


@c_function("i32 (ptr, i64, i32)")
def madvise(address: int, size: int, advice: int) -> Any: ...


@c_function("i32 (ptr, i64, ptr, ...)")
def snprintf(target: int, size: int, template: str, *values: object) -> Any: ...


@c_function("i32 (i32, ptr, ...)")
def dprintf(file: int, template: str, *values: object) -> Any: ...


@c_function("i32 (ptr)")
def fflush(file: int) -> Any: ...


@c_function("void (i32)")
def exit(status: int) -> None: ...


@c_function("void (i32)", name="_exit")
def exit_at_once(status: int) -> None: ...


# A dataflow design may well have a kernel named fork, so glibc's other name for it is used.
@c_function("i32 ()", name="__fork" if sys.platform == "linux" else "fork")
def fork() -> Any: ...


@c_function("i32 (i32, ptr, i32)")
def waitpid(child: int, status: int, options: int) -> Any: ...


@c_function("i32 (i32)")
def alarm(seconds: int) -> Any: ...


@c_function("i32 (i32, ptr)")
def setrlimit(resource: int, limits: int) -> Any: ...


@c_function("i32 (ptr, i32)")
def creat(path: str, mode: int) -> Any: ...


@c_function("i32 (i32, i32)")
def dup2(file: int, target: int) -> Any: ...
