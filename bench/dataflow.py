"""Streams against unbounded ones and against C++ threads, and how a systolic array's cost grows."""

import subprocess
from argparse import Namespace
from pathlib import Path

from bench.measure import HCLOPT, header, kernel_seconds, ratios, require, row, run_once, spread

VALUES = 10_000_000
THREADED_VALUES = 100_000
STREAM = "!allo.stream<i32, 4>"
PIPE = f"""
func.func @source(%s: {STREAM}) {{
  affine.for %i = 0 to {VALUES} {{
    %x = arith.index_cast %i : index to i32
    allo.stream_put(%s, [], %x) : {STREAM} contains i32
  }}
  return
}}
func.func @sink(%s: {STREAM}) -> i32 {{
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to {VALUES} iter_args(%total = %zero) -> i32 {{
    %x = allo.stream_get(%s, []) : {STREAM} -> i32
    %next = arith.addi %total, %x : i32
    affine.yield %next : i32
  }}
  return %sum : i32
}}
func.func @top() -> i32 attributes {{dataflow}} {{
  %s = allo.stream_construct() : {STREAM}
  call @source(%s) : ({STREAM}) -> ()
  %sum = call @sink(%s) : ({STREAM}) -> i32
  return %sum : i32
}}"""
THREADS = f"""
#include <condition_variable>
#include <mutex>
#include <thread>
std::mutex lock; std::condition_variable not_full, not_empty;
unsigned ring[4], put, got;
int main() {{
  std::thread source([] {{
    for (unsigned i = 0; i < {THREADED_VALUES}; i++) {{
      std::unique_lock held(lock);
      not_full.wait(held, [] {{ return put - got < 4; }});
      ring[put++ % 4] = i;
      not_empty.notify_one();
    }}
  }});
  unsigned sum = 0;
  for (unsigned i = 0; i < {THREADED_VALUES}; i++) {{
    std::unique_lock held(lock);
    not_empty.wait(held, [] {{ return put != got; }});
    sum += ring[got++ % 4];
    not_full.notify_one();
  }}
  source.join();
  return sum == 1;
}}"""


def systolic(side: int) -> str:
    """As Allo prints one: a function for each element. The edges make their own values, and drop those that leave."""
    out, functions, top = f"memref<{side}x{side}xi32>", [], []
    for i, j in ((i, j) for i in range(side) for j in range(side)):
        inputs = {"a": f"%a{i}_{j - 1}" * (j > 0), "b": f"%b{i - 1}_{j}" * (i > 0)}
        outputs = {"a": f"%a{i}_{j}" * (j < side - 1), "b": f"%b{i}_{j}" * (i < side - 1)}
        body = [
            f"%{x} = allo.stream_get({s}, []) : {STREAM} -> i32" if s else f"%{x} = arith.index_cast %k : index to i32"
            for x, s in inputs.items()
        ]
        body += [f"allo.stream_put({s}, [], %{x}) : {STREAM} contains i32" for x, s in outputs.items() if s]
        used = [s for s in (*inputs.values(), *outputs.values()) if s]
        functions.append(f"""func.func private @pe{i}_{j}(%c: {out}, {", ".join(f"{s}: {STREAM}" for s in used)})
            attributes {{df.kernel}} {{ %zero = arith.constant 0 : i32
            %sum = affine.for %k = 0 to 1000 iter_args(%total = %zero) -> i32 {{ {" ".join(body)}
              %p = arith.muli %a, %b : i32  %next = arith.addi %total, %p : i32  affine.yield %next : i32 }}
            affine.store %sum, %c[{i}, {j}] : {out}  return }}""")
        top += [f"{s} = allo.stream_construct() : {STREAM}" for s in outputs.values() if s]
        top.append(f"call @pe{i}_{j}(%c, {', '.join(used)}) : ({out}{f', {STREAM}' * len(used)}) -> ()")
    return "\n".join([*functions, f"func.func @top(%c: {out}) attributes {{dataflow}} {{", *top, "return }"])


def measure(wanted: Namespace, scratch: Path) -> None:
    require("g++", "it compiles the peer")
    pipe, threads, rounds = scratch / "pipe.mlir", scratch / "threads", range(wanted.repeats)
    pipe.write_text(PIPE)
    subprocess.run(
        ["g++", "-O2", "-std=c++17", "-pthread", "-xc++", "-", "-o", threads], input=THREADS.encode(), check=True
    )
    bounded = [kernel_seconds([str(pipe)], 3) for _ in rounds]
    unbounded = [kernel_seconds([str(pipe), "--unbounded-streams"], 3) for _ in rounds]
    threaded = [run_once([str(threads)]).seconds * VALUES / THREADED_VALUES for _ in rounds]
    growth = {}
    for side in (10, 32):
        (array := scratch / f"{side}.mlir").write_text(systolic(side))
        growth[side] = [run_once([HCLOPT, str(array), "--run", "--arg=random"]).seconds / side**2 for _ in rounds]
    header("Work", "Ratio: median (range)")
    row("Time of ten million values through depth 4 / with `--unbounded-streams`", spread(ratios(bounded, unbounded)))
    row("Time for each value of two C++ threads with a mutex / at depth 4", spread(ratios(threaded, bounded)))
    row(
        "Time for each kernel to compile and run a systolic array of 1,024 / of 100",
        spread(ratios(growth[32], growth[10])),
    )
