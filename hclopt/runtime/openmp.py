"""Gives a program with omp ops an OpenMP runtime: the system's, or else one that has a single thread."""

import ctypes
import functools
import os
from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import integer, relocate
from hclopt.native.bindings import ir
from hclopt.runtime import libraries

_NAMES = ("libomp.so", "libomp.so.5", "libiomp5.so", "libomp.dylib")
_PROOF = "__kmpc_fork_call"
_HIDDEN = 1
_TYPES = {"p": "!llvm.ptr", "4": "i32", "8": "i64"}

# With one thread, these do no more than answer. A letter of `_TYPES` stands for each parameter.
_ANSWERS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(("barrier", "for_static_fini", "end_single", "end_master", "end_masked"), ("p4", None)),
    **dict.fromkeys(("ordered", "end_ordered", "taskgroup", "end_taskgroup"), ("p4", None)),
    **dict.fromkeys(("serialized_parallel", "end_serialized_parallel"), ("p4", None)),
    **dict.fromkeys((f"dispatch_fini_{width}" for width in ("4u", "8u")), ("p4", None)),
    **dict.fromkeys(("critical", "end_critical", "end_reduce", "end_reduce_nowait"), ("p4p", None)),
    **dict.fromkeys(("push_num_threads", "push_proc_bind"), ("p44", None)),
    **dict.fromkeys(("single", "master"), ("p4", 1)),
    **dict.fromkeys(("reduce", "reduce_nowait"), ("p448ppp", 1)),
    "critical_with_hint": ("p4p4", None),
    "flush": ("p", None),
    "global_thread_num": ("p", 0),
    "omp_taskwait": ("p4", 0),
    "omp_taskyield": ("p44", 0),
}
_USERS_CALLS = {"omp_get_thread_num": 0, "omp_get_num_threads": 1, "omp_get_max_threads": 1, "omp_in_parallel": 0}

_REGIONS = """
llvm.func @__kmpc_fork_call(%where: !llvm.ptr, %count: i32, %body: !llvm.ptr, ...) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %room = llvm.mlir.constant(8 : i32) : i32
  %thread = llvm.alloca %room x i32 : (i32) -> !llvm.ptr
  llvm.store %zero, %thread : i32, !llvm.ptr
  %list = llvm.alloca %room x i64 : (i32) -> !llvm.ptr
  llvm.intr.vastart %list : !llvm.ptr
  %shared = llvm.va_arg %list : (!llvm.ptr) -> !llvm.ptr
  llvm.intr.vaend %list : !llvm.ptr
  %is_empty = llvm.icmp "eq" %count, %zero : i32
  llvm.cond_br %is_empty, ^bare, ^with_shared
^bare:
  llvm.call %body(%thread, %thread) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
^with_shared:
  llvm.call %body(%thread, %thread, %shared) : !llvm.ptr, (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}
llvm.func @__kmpc_masked(%where: !llvm.ptr, %thread: i32, %wanted: i32) -> i32 {
  %is_wanted = llvm.icmp "eq" %thread, %wanted : i32
  %answer = llvm.zext %is_wanted : i1 to i32
  llvm.return %answer : i32
}
"""
# The one thread gets all of a loop's iterations as one chunk.
_LOOPS = """
llvm.func @__kmpc_for_static_init_WIDTH(%where: !llvm.ptr, %thread: i32, %kind: i32, %last: !llvm.ptr,
    %lower: !llvm.ptr, %upper: !llvm.ptr, %stride: !llvm.ptr, %step: INT, %chunk: INT) {
  %yes = llvm.mlir.constant(1 : i32) : i32
  llvm.store %yes, %last : i32, !llvm.ptr
  %top = llvm.load %upper : !llvm.ptr -> INT
  %count = llvm.add %top, %step : INT
  %none = llvm.mlir.constant(0 : INT) : INT
  %is_empty = llvm.icmp "eq" %count, %none : INT
  %whole = llvm.select %is_empty, %step, %count : i1, INT
  llvm.store %whole, %stride : INT, !llvm.ptr
  llvm.return
}
llvm.mlir.global internal thread_local @hclopt_left_WIDTH(0 : INT) : INT
llvm.func @__kmpc_dispatch_init_WIDTH(%where: !llvm.ptr, %thread: i32, %kind: i32, %lower: INT, %upper: INT,
    %step: INT, %chunk: INT) {
  %left = llvm.mlir.addressof @hclopt_left_WIDTH : !llvm.ptr
  llvm.store %upper, %left : INT, !llvm.ptr
  llvm.return
}
llvm.func @__kmpc_dispatch_next_WIDTH(%where: !llvm.ptr, %thread: i32, %last: !llvm.ptr, %lower: !llvm.ptr,
    %upper: !llvm.ptr, %stride: !llvm.ptr) -> i32 {
  %none = llvm.mlir.constant(0 : INT) : INT
  %one = llvm.mlir.constant(1 : INT) : INT
  %left = llvm.mlir.addressof @hclopt_left_WIDTH : !llvm.ptr
  %count = llvm.load %left : !llvm.ptr -> INT
  llvm.store %none, %left : INT, !llvm.ptr
  llvm.store %one, %lower : INT, !llvm.ptr
  llvm.store %count, %upper : INT, !llvm.ptr
  llvm.store %one, %stride : INT, !llvm.ptr
  %has_some = llvm.icmp "ne" %count, %none : INT
  %answer = llvm.zext %has_some : i1 to i32
  llvm.store %answer, %last : i32, !llvm.ptr
  llvm.return %answer : i32
}
"""


@functools.cache
def find_library(given: tuple[str, ...]) -> str | None:
    for name in (*(os.path.abspath(path) if os.path.exists(path) else path for path in given), *_NAMES):
        try:
            if hasattr(ctypes.CDLL(name), _PROOF):
                return name
        except OSError:
            continue
    return None


def provide(root: ir.Operation, shared_libs: Sequence[str]) -> list[str]:
    """Returns the libraries that the program now needs."""
    if found := find_library(tuple(shared_libs)):
        return list(dict.fromkeys([*shared_libs, libraries.loaded_from(found)]))
    present = {ops.symbol_name(op): op for op in ops.children(root)}
    answers = {f"__kmpc_{name}": each for name, each in _ANSWERS.items()}
    answers |= {name: ("", n) for name, n in _USERS_CALLS.items() if name in present and ops.is_external(present[name])}
    loops = (_LOOPS.replace("WIDTH", width).replace("INT", _TYPES[width[0]]) for width in ("4u", "8u"))
    runtime = ir.Module.parse("".join([_REGIONS, *loops, *(_answering(name, *each) for name, each in answers.items())]))
    relocate(runtime.operation, root.location)
    for op in ops.children(runtime.operation):
        if ops.symbol_name(op) in present:
            present[ops.symbol_name(op)].erase()
        if op.name == "llvm.func":
            # Exported, it would take the real runtime's place in a program that links this one.
            op.attributes["visibility_"] = ir.IntegerAttr.get(integer(64), _HIDDEN)
        op.clone(ir.InsertionPoint(ops.body(root)))
    return list(shared_libs)


def _answering(name: str, letters: str, answer: int | None) -> str:
    head = f"llvm.func @{name}({', '.join(f'%p{n}: {_TYPES[letter]}' for n, letter in enumerate(letters))})"
    if answer is None:
        return f"{head} {{ llvm.return }}\n"
    return f"{head} -> i32 {{\n%n = llvm.mlir.constant({answer} : i32) : i32\nllvm.return %n : i32\n}}\n"
