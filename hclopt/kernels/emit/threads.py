"""Writes the calls that share work among threads. `pool.mlir` and `stages.mlir` of `embedded` run them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.embedded import linking
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.kernels import tree
from hclopt.kernels.emit import indices
from hclopt.kernels.emit.code import Code, Held, names, types
from hclopt.kernels.tree import POINTER, Loop
from hclopt.native.bindings import ir

_RUN = "hclopt.stages.run"
DECLARATION = f"llvm.func @{_RUN}({POINTER}, {POINTER}, i64, i64)"
"""For text that is parsed by itself. `link` has the real one."""
_TASK = f"({POINTER}, i64, i64) -> ()"


class Call(NamedTuple):
    """Of a function that takes the number of a share, and then these arguments."""

    callee: str
    arguments: Sequence[Held]
    location: str = ""


def share(code: Code, loop: Loop, number: Held) -> tuple[Held, Held, Held]:
    """The start, the end and the step of one share of a loop."""
    start, end = indices.extreme(code, "max", loop.lower), indices.extreme(code, "min", loop.upper)
    own, step = code.apply("arith.index_cast", "index", [number]), code.number(loop.step)
    # Where iterations differ in length, dealing them out in turn evens the load.
    if tree.steers(loop.name, loop.body) and not loop.is_final:
        return code.arith("addi", start, code.arith("muli", own, step)), end, code.number(loop.step * loop.threads)
    length = code.arith("maxsi", code.arith("subi", end, start), code.number(0))
    trips = code.arith("ceildivui", length, step)

    def start_of(share: Held) -> Held:
        before = code.arith("ceildivui", code.arith("muli", share, trips), code.number(loop.threads))
        return code.arith("addi", start, code.arith("muli", before, step))

    return start_of(own), code.arith("minsi", start_of(code.arith("addi", own, code.number(1))), end), step


def run(
    symbols: Iterator[str], calls: Sequence[Call], passed: Sequence[Held], setup: str, threads: int, texts: list[str]
) -> str:
    """An op that makes the calls in turn, each for all shares at once. Adds two functions to `texts`.

    The calls may use the values that are `passed`, and those that the ops of `setup` make of them.
    """
    starter, task = next(symbols), next(symbols)
    fields = [_lowered(each.type) for each in passed]
    record = f"!llvm.struct<({', '.join(fields)})>"
    packing, unpacking = [], []
    for n, (held, field) in enumerate(zip(passed, fields, strict=True)):
        place = f"%field_at{n} = llvm.getelementptr %context[0, {n}] : ({POINTER}) -> {POINTER}, {record}"
        packing.append(f"""{place}
            %field{n} = builtin.unrealized_conversion_cast {held.name} : {held.type} to {field}
            llvm.store %field{n}, %field_at{n} : {field}, {POINTER}""")
        unpacking.append(f"""{place}
            %field{n} = llvm.load %field_at{n} : {POINTER} -> {field}
            {held.name} = builtin.unrealized_conversion_cast %field{n} : {field} to {held.type}""")
    texts.append(f"""
    func.func private {starter}({", ".join(f"{each.name}: {each.type}" for each in passed)}) {{
      %one = arith.constant 1 : i64
      %shares = arith.constant {threads} : i64
      %stages = arith.constant {len(calls)} : i64
      %context = llvm.alloca %one x {record} : (i64) -> {POINTER}
      {" ".join(packing)}
      %task = func.constant {task} : {_TASK}
      %address = builtin.unrealized_conversion_cast %task : {_TASK} to {POINTER}
      llvm.call @{_RUN}(%address, %context, %shares, %stages) : ({POINTER}, {POINTER}, i64, i64) -> ()
      return
    }}
    func.func private {task}(%context: {POINTER}, %stage: i64, %share: i64) {{
      {" ".join(unpacking)}
      {setup}
      %case = arith.index_cast %stage : i64 to index
      scf.index_switch %case {" ".join(f"case {n} {{ {_case(call)} }}" for n, call in enumerate(calls[:-1]))}
      default {{ {_case(calls[-1])} }}
      return
    }}""")
    return f"func.call {starter}({names(passed)}) : ({types(passed)}) -> ()"


def in_turn(call: Call, threads: int) -> str:
    """An op that makes the call for each share, on the thread at hand."""
    return f"""scf.execute_region {{
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %shares = arith.constant {threads} : i64
      scf.for %share = %zero to %shares step %one : i64 {{ {_case(call)} }}
      scf.yield
    }}"""


def _case(call: Call) -> str:
    arguments = [Held("%share", "i64"), *call.arguments]
    return f"func.call {call.callee}({names(arguments)}) : ({types(arguments)}) -> () {call.location}\nscf.yield"


def _lowered(spelling: str) -> str:
    type_ = ir.Type.parse(spelling)
    if isinstance(type_, ir.MemRefType):
        extents = f", array<{type_.rank} x i64>, array<{type_.rank} x i64>" if type_.rank else ""
        return f"!llvm.struct<(ptr, ptr, i64{extents})>"
    if isinstance(type_, ir.FloatType) and type_.width <= 8:
        return f"i{type_.width}"
    return spelling.replace("index", "i64")


def link(module: ir.Operation) -> None:
    present = {ops.symbol_name(op) for op in ops.children(module)}
    if _RUN in present:
        return
    # IR that an earlier release has optimised may have the pool alone.
    if "hclopt.pool.run" not in present and (namesake := linking.conflict(module, "pool")) is not None:
        help = "rename this one, or declare it as an llvm.func of the C library's type"
        raise error_at(namesake, f"--threads needs the C library's @{ops.symbol_name(namesake)}", help=help)
    linking.link(module, "pool")
    linking.link(module, "stages")
