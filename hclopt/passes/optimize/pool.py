"""Writes the calls that share work among threads. pool.mlir has the code that runs them."""

from collections.abc import Sequence

from hclopt.ir import linking, ops
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

RUN = "hclopt.pool.run"
DECLARATIONS = f"llvm.func @{RUN}(!llvm.ptr, !llvm.ptr, i64)\nllvm.func @sched_yield() -> i32"
"""For text that is parsed by itself. `link` has the real ones."""
_TASK = "(!llvm.ptr, i64) -> ()"


def starter(symbol: str, task_symbol: str, worker: str, types: Sequence[str], threads: int) -> str:
    """Two functions. The first calls `worker` on each thread, with the thread's number and its own arguments."""
    fields = list(map(_lowered, types))
    record = f"!llvm.struct<({', '.join(fields)})>"
    packing, unpacking = [], []
    for n, (type_, field) in enumerate(zip(types, fields, strict=True)):
        place = f"%at{n} = llvm.getelementptr %context[0, {n}] : (!llvm.ptr) -> !llvm.ptr, {record}"
        packing.append(f"""{place}
            %field{n} = builtin.unrealized_conversion_cast %given{n} : {type_} to {field}
            llvm.store %field{n}, %at{n} : {field}, !llvm.ptr""")
        unpacking.append(f"""{place}
            %field{n} = llvm.load %at{n} : !llvm.ptr -> {field}
            %given{n} = builtin.unrealized_conversion_cast %field{n} : {field} to {type_}""")
    parameters = ", ".join(f"%given{n}: {type_}" for n, type_ in enumerate(types))
    arguments = ", ".join(["%thread", *(f"%given{n}" for n in range(len(types)))])
    return f"""
    func.func private {symbol}({parameters}) {{
      %one = arith.constant 1 : i64
      %count = arith.constant {threads} : i64
      %context = llvm.alloca %one x {record} : (i64) -> !llvm.ptr
      {" ".join(packing)}
      %task = func.constant {task_symbol} : {_TASK}
      %address = builtin.unrealized_conversion_cast %task : {_TASK} to !llvm.ptr
      llvm.call @{RUN}(%address, %context, %count) : (!llvm.ptr, !llvm.ptr, i64) -> ()
      return
    }}
    func.func private {task_symbol}(%context: !llvm.ptr, %thread: i64) {{
      {" ".join(unpacking)}
      func.call {worker}({arguments}) : ({", ".join(["i64", *types])}) -> ()
      return
    }}"""


def _lowered(spelling: str) -> str:
    type_ = ir.Type.parse(spelling)
    if isinstance(type_, ir.MemRefType):
        return f"!llvm.struct<(ptr, ptr, i64{f', array<{type_.rank} x i64>' * 2 if type_.rank else ''})>"
    if isinstance(type_, ir.FloatType) and type_.width <= 8:
        return f"i{type_.width}"
    return spelling.replace("index", "i64")


def link(module: ir.Block) -> None:
    if RUN in map(ops.symbol_name, ops.ops_in(module)):
        return
    pool = linking.parse(__package__, "pool.mlir", module.owner.location)
    if (namesake := linking.conflict(pool, module)) is not None:
        help = "rename this one, or declare it as an llvm.func of the C library's type"
        raise error_at(namesake, f"--threads needs the C library's @{ops.symbol_name(namesake)}", help=help)
    linking.add(pool, module)
