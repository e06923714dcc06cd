"""Moves the code of a gpu.module into the module around it, as functions that are told which thread they are."""

import functools
from collections.abc import Collection
from typing import NamedTuple

from hclopt.embedded.gpu.meetings import SUBGROUP
from hclopt.embedded.library import Library
from hclopt.hcl.dialect import KEEP_SIGNATURE
from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted, segments
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

COORDINATES = ("gpu.thread_id", "gpu.block_id", "gpu.block_dim", "gpu.grid_dim")
THREAD_ARGUMENTS = 3 * len(COORDINATES) + 1
_DERIVED = ("gpu.global_id", "gpu.lane_id", "gpu.subgroup_id", "gpu.num_subgroups", "gpu.subgroup_size")
_WORKGROUP_SPACES = ("#gpu.address_space<workgroup>", "3 : i64", "3 : i32")


def dynamic_memory_type() -> ir.Type:
    return ir.Type.parse("memref<?xi8, #gpu.address_space<workgroup>>")


class Thread:
    """Inside a device function, whose last arguments are x, y and z of each of `COORDINATES`, and dynamic memory."""

    def __init__(self, op: ir.Operation) -> None:
        self.build = Builder.before(op)
        self.arguments = list(ops.body(ops.enclosing(op, ops.FUNCTIONS)).arguments)[-THREAD_ARGUMENTS:]
        *numbers, self.dynamic_memory = self.arguments
        self.place, self.block, self.block_shape, self.grid_shape = (numbers[n : n + 3] for n in range(0, 12, 3))

    @functools.cached_property
    def number(self) -> ir.Value:
        """Within its block."""
        return _flat(self.build, self.place, self.block_shape)

    @functools.cached_property
    def count(self) -> ir.Value:
        return product(self.build, self.block_shape)

    @functools.cached_property
    def lane(self) -> ir.Value:
        return self.build.arith("remui", self.number, self.build.index(SUBGROUP))

    @functools.cached_property
    def number_in_grid(self) -> ir.Value:
        build = self.build
        return build.arith(
            "addi", build.arith("muli", _flat(build, self.block, self.grid_shape), self.count), self.number
        )


def product(build: Builder, values: list[ir.Value]) -> ir.Value:
    return functools.reduce(functools.partial(build.arith, "muli"), values)


def _flat(build: Builder, place: list[ir.Value], shape: list[ir.Value]) -> ir.Value:
    flat = place[2]
    for axis in (1, 0):
        flat = build.arith("addi", build.arith("muli", flat, shape[axis]), place[axis])
    return flat


class DeviceCode(NamedTuple):
    functions: dict[str, ir.Operation]
    """Keys are names in the gpu.module. A kernel takes its own arguments, its workgroup buffers, then a `Thread`'s."""
    workgroup_globals: list[ir.Operation]


def adopt(module: ir.Operation, launched: Collection[str], library: Library) -> DeviceCode:
    """Erases the gpu.module, unless it holds the function that is going to be run."""
    copy = module.clone(ir.InsertionPoint(module)).operation
    symbols = {ops.symbol_name(op): op for op in ops.children(copy)}
    host = set(map(ops.symbol_name, ops.children(library.module)))
    functions, shared = {}, []
    for name, op in symbols.items():
        if _is_kernel(op) and name not in launched:
            op.erase()
        elif name and not ops.is_external(op):
            fresh = library.fresh_name(f"{ops.symbol_name(module)}.{name}")
            ir.SymbolTable.replace_all_symbol_uses(name, fresh, copy)
            ir.SymbolTable.set_symbol_name(op, fresh)
            op.attributes["sym_visibility"] = ir.StringAttr.get("private")
            if op.name in ("gpu.func", "func.func"):
                functions[name] = _as_function(op)
            elif op.name == "memref.global" and is_workgroup(op.attributes["type"].value):
                shared.append(op)
    for op in ops.children(copy):
        if not ops.is_external(op) or ops.symbol_name(op) not in host:
            op.move_before(module)
    copy.erase()
    shared += [_as_global(op, library) for each in functions.values() for op in _workgroup_allocations(each)]
    _tell_of_thread(list(functions.values()))
    _erase_original(module)
    return DeviceCode(functions, shared)


def is_workgroup(type_: ir.Type) -> bool:
    return str(type_.memory_space) in _WORKGROUP_SPACES


def _is_kernel(op: ir.Operation) -> bool:
    return op.name == "gpu.func" or "gpu.kernel" in op.attributes


def _erase_original(module: ir.Operation) -> None:
    if not any(KEEP_SIGNATURE in op.attributes for op in ops.children(module)):
        module.erase()
        return
    for op in ops.children(module):
        if _is_kernel(op):
            op.erase()


def _as_function(old: ir.Operation) -> ir.Operation:
    for name in {KEEP_SIGNATURE, "gpu.kernel", "llvm.emit_c_interface", "arg_attrs"}.intersection(old.attributes):
        del old.attributes[name]
    if old.name == "func.func":
        return old
    kept = {name: old.attributes[name] for name in ("sym_name", "sym_visibility", "function_type")}
    new = Builder.before(old).op("func.func", regions=1, **kept)
    shared = len(ops.function_type(old).inputs) + getattr(ops.attribute(old, "workgroup_attributions"), "value", 0)
    for block in ops.blocks(old):
        block.append_to(new.regions[0])
    old.erase()
    body = ops.body(new)
    for number in reversed(range(shared, len(body.arguments))):
        private = body.arguments[number]
        build = Builder.at_start(body, new.location)
        private.replace_all_uses_with(build.value("memref.alloca", [], private.type, **segments(0, 0)))
        body.erase_argument(number)
    for op in ops.walk(new, ("gpu.return",)):
        Builder.before(op).op("func.return", list(op.operands))
        op.erase()
    return new


def _workgroup_allocations(function: ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.walk(function, ("memref.alloc", "memref.alloca")) if is_workgroup(op.result.type)]


def _as_global(allocation: ir.Operation, library: Library) -> ir.Operation:
    """All the threads of a block get the same buffer. Blocks run one after another."""
    if len(allocation.operands):
        raise error_at(allocation, "workgroup memory needs a static size", "or use gpu.dynamic_shared_memory")
    name, type_ = library.fresh_name("workgroup_buffer"), allocation.result.type
    declared = Builder.before(ops.enclosing(allocation, ops.FUNCTIONS)).declare(
        f'memref.global "private" @{quoted(name)} : {type_} = uninitialized {{alignment = 64}}'
    )
    for user in [user for user, _ in ops.uses(allocation.result) if user.name == "memref.dealloc"]:
        user.erase()
    buffer = Builder.before(allocation).value("memref.get_global", [], type_, name=ir.FlatSymbolRefAttr.get(name))
    ops.replace(allocation, [buffer])
    return declared


def _tell_of_thread(functions: list[ir.Operation]) -> None:
    names = set(map(ops.symbol_name, functions))
    for function in functions:
        body = ops.body(function)
        for type_ in [*[ir.IndexType.get()] * 12, dynamic_memory_type()]:
            body.add_argument(type_, function.location)
        ops.set_function_type(function, body.arguments.types, ops.function_type(function).results)
        for op in ops.walk(function, ("func.call", "gpu.dynamic_shared_memory", *COORDINATES, *_DERIVED)):
            thread = Thread(op)
            if op.name != "func.call":
                ops.replace(op, [_answer(op, thread)])
            elif ops.string_attribute(op, "callee") in names:
                operands = [*op.operands, *thread.arguments]
                ops.replace(
                    op, thread.build.op(op.name, operands, op.results.types, callee=op.attributes["callee"]).results
                )


def _answer(op: ir.Operation, thread: Thread) -> ir.Value:
    build = thread.build
    if "dimension" in op.attributes:
        axis = ("#gpu<dim x>", "#gpu<dim y>", "#gpu<dim z>").index(str(op.attributes["dimension"]))
        if op.name in COORDINATES:
            return thread.arguments[3 * COORDINATES.index(op.name) + axis]
        return build.arith(
            "addi", build.arith("muli", thread.block[axis], thread.block_shape[axis]), thread.place[axis]
        )
    match op.name:
        case "gpu.lane_id":
            return thread.lane
        case "gpu.subgroup_id":
            return build.arith("divui", thread.number, build.index(SUBGROUP))
        case "gpu.num_subgroups":
            return build.arith("ceildivui", thread.count, build.index(SUBGROUP))
        case "gpu.subgroup_size":
            return build.index(SUBGROUP)
    return thread.dynamic_memory


def as_index(build: Builder, value: ir.Value) -> ir.Value:
    return (
        value if isinstance(value.type, ir.IndexType) else build.value("arith.index_cast", [value], ir.IndexType.get())
    )
