"""Shares each kernel of a graph among threads that stay awake for the whole graph.

Waking a thread takes as long as a small kernel. So each thread goes through all the kernels, claims its own share
and any that is still unclaimed, and spins until all are done. That is right however few of the threads get to run.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Each kernel has a counter of finished shares, then a flag for each share.
_LINE = 64


class Call(NamedTuple):
    callee: str
    arguments: str
    types: str
    tasks: int
    location: str

    def text(self, begin: str, end: str) -> str:
        return f"func.call {self.callee}({begin}, {end}{self.arguments}) : (i64, i64{self.types}) -> () {self.location}"


def state_bytes(calls: int, threads: int) -> int:
    return calls * _stride(threads)


def _stride(threads: int) -> int:
    return -(-(8 + threads) // _LINE) * _LINE


def helpers(claim: str, finish: str, threads: int) -> str:
    return f"""
    func.func private {claim}(%state: !llvm.ptr, %thread: i64, %turn: i64, %tasks: i64) -> (i1, i64, i64) {{
      %count = arith.constant {threads} : i64
      %one = arith.constant 1 : i64
      %taken = arith.constant 1 : i8
      %sum = arith.addi %thread, %turn : i64
      %share = arith.remui %sum, %count : i64
      %flags = llvm.getelementptr %state[8] : (!llvm.ptr) -> !llvm.ptr, i8
      %flag = llvm.getelementptr %flags[%share] : (!llvm.ptr, i64) -> !llvm.ptr, i8
      %was = llvm.atomicrmw xchg %flag, %taken monotonic : !llvm.ptr, i8
      %is_mine = arith.cmpi ne, %was, %taken : i8
      %next = arith.addi %share, %one : i64
      %low = arith.muli %share, %tasks : i64
      %high = arith.muli %next, %tasks : i64
      %begin = arith.ceildivui %low, %count : i64
      %end = arith.ceildivui %high, %count : i64
      return %is_mine, %begin, %end : i1, i64, i64
    }}
    func.func private {finish}(%state: !llvm.ptr, %shares: i64) {{
      %count = arith.constant {threads} : i64
      %one = arith.constant 1 : i64
      %patience = arith.constant 100000 : i64
      llvm.atomicrmw add %state, %shares release : !llvm.ptr, i64
      cf.br ^look(%one : i64)
    ^look(%tries: i64):
      %done = llvm.load %state atomic acquire {{alignment = 8}} : !llvm.ptr -> i64
      %is_done = arith.cmpi eq, %done, %count : i64
      %more = arith.addi %tries, %one : i64
      cf.cond_br %is_done, ^leave, ^wait
    ^wait:
      %is_long = arith.cmpi ugt, %tries, %patience : i64
      cf.cond_br %is_long, ^give_way, ^look(%more : i64)
    ^give_way:
      llvm.call @sched_yield() : () -> i32
      cf.br ^look(%more : i64)
    ^leave:
      return
    }}"""


def shared(calls: Sequence[Call], claim: str, finish: str, threads: int) -> Iterator[str]:
    """The work of the thread `%thread`, on the zeroed memory `%state`."""
    yield f"%count = arith.constant {threads} : i64"
    for n, call in enumerate(calls):
        yield f"""
        %state{n} = llvm.getelementptr %state[{n * _stride(threads)}] : (!llvm.ptr) -> !llvm.ptr, i8
        %tasks{n} = arith.constant {call.tasks} : i64
        %shares{n} = scf.for %turn = %zero to %count step %one iter_args(%so_far = %zero) -> i64 : i64 {{
          %is_mine, %begin, %end = func.call {claim}(%state{n}, %thread, %turn, %tasks{n})
              : (!llvm.ptr, i64, i64, i64) -> (i1, i64, i64)
          scf.if %is_mine {{
            {call.text("%begin", "%end")}
          }}
          %this = arith.extui %is_mine : i1 to i64
          %sum = arith.addi %so_far, %this : i64
          scf.yield %sum : i64
        }} {{loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}}
        func.call {finish}(%state{n}, %shares{n}) : (!llvm.ptr, i64) -> ()"""


def started(starter: str, arguments: str, types: str, size: int) -> str:
    """Zeroes `%state`, and has a function of `shared` called on each thread."""
    return f"""
    scf.execute_region {{
      %size = arith.constant {size} : i64
      %nothing = arith.constant 0 : i8
      "llvm.intr.memset"(%state, %nothing, %size) <{{isVolatile = false}}> : (!llvm.ptr, i8, i64) -> ()
      func.call {starter}({arguments}) : ({types}) -> ()
      scf.yield
    }}"""
