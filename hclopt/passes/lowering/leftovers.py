"""Says why an op cannot be lowered to the llvm dialect."""

from collections.abc import Callable, Sequence

from hclopt.ir import layouts, ops
from hclopt.ir.builder import CAST
from hclopt.ir.context import error_at, position
from hclopt.ir.foreign import dialect_remedy, how_to_load
from hclopt.ir.inventory import CONTAINERS, count_ops
from hclopt.native import plugins
from hclopt.native.bindings import PLUGINS, ir
from hclopt.support.diagnostics import Diagnostic, HcloptError, count, note

_DEVICE = "this is device code: lower-nvvm or --emit=ptx compiles it for NVIDIA GPUs, and gpu-on-cpu for the CPU"
_CAUSES = {
    "gpu": _DEVICE,
    "nvgpu": _DEVICE,
    "nvvm": _DEVICE,
    "quant": "run -lower-quant-ops and -strip-func-quant-types first",
    "spirv": "run -convert-spirv-to-llvm first",
    "tosa": "upstream has no lowering for this form of the op",
    "tensor.gather": "upstream has no lowering for it; write it with tensor.generate and tensor.extract",
    "tensor.scatter": "upstream has no lowering for it; write it as a loop of tensor.insert",
    "builtin.unrealized_conversion_cast": "such a cast is only a placeholder, and nothing cancels this one; "
    "use a real conversion such as arith.index_cast, arith.extsi or memref.cast (--repair mends index casts)",
}


def refuse_others(root: ir.Operation, is_allowed: Callable[[str], bool], for_device: bool = False) -> None:
    if names := {name for name in count_ops(root) if not is_allowed(name)}:
        # Casts and terminators are left only because of the other ops, if there are any.
        causes = {name for name in names if name != CAST and not name.endswith((".yield", ".return"))}
        raise refusal(ops.walk(root, causes or names), for_device)


def refuse_control_flow_outside_functions(container: ir.Operation) -> None:
    for op in ops.children(container):
        name = op.name
        if name in CONTAINERS:
            refuse_control_flow_outside_functions(op)
        elif name.startswith("scf."):
            message = "cannot lower a loop or a branch outside any function"
            raise error_at(op, message, help="put the program into a function, such as `func.func @main() { ... }`")


def refusal(leftovers: Sequence[ir.Operation], for_device: bool = False) -> HcloptError:
    """One error for each op name and source position, however many ops it has become."""
    distinct = list({(op.name, position(op.location)): op for op in leftovers}.items())
    target = "llvm or nvvm" if for_device else "llvm"
    diagnostics = [
        Diagnostic(f"cannot lower '{name}' to the {target} dialect", where, help=_cause(op, for_device))
        for (name, where), op in distinct
    ]
    if len(distinct) > 1:
        diagnostics.append(note(f"{count(len(distinct), 'op')} left in all"))
    return HcloptError(diagnostics)


def _cause(op: ir.Operation, for_device: bool) -> str:
    dialect = op.name.partition(".")[0]
    if for_device and _CAUSES.get(dialect) == _DEVICE:
        return "upstream has no lowering for this form of the op, or in this place"
    if not op.context.is_registered_operation(op.name):
        return dialect_remedy(dialect) or f"{how_to_load(dialect)}, and lower it"
    if PLUGINS and not plugins.is_upstream(dialect):
        return f"lower '{dialect}' with a pass of yours, or name that pass with --meaning"
    types = [value.type for value in (*op.operands, *op.results)]
    if op.name == "func.func":
        types = [*ops.function_type(op).inputs, *ops.function_type(op).results]
    return next(filter(None, map(_type_cause, types)), None) or _CAUSES.get(op.name) or _CAUSES.get(dialect, "")


def _type_cause(type_: ir.Type) -> str | None:
    element = type_.element_type if isinstance(type_, ir.ShapedType) else type_
    if isinstance(element, ir.OpaqueType | ir.TupleType | ir.NoneType):
        return f"LLVM has no type for {element}"
    if isinstance(element, ir.FloatType) and (element.width < 16 or str(element) == "tf32"):
        return f"LLVM cannot compute in {element}, and upstream emulates only the basic ops; extend it to f32 first"
    if isinstance(type_, ir.MemRefType):
        if not isinstance(type_.memory_space, ir.IntegerAttr | None):
            return f"the memory space {type_.memory_space} has no meaning on a CPU; only integers have"
        if layouts.strides_and_offset(type_) is None:
            return "a layout that is not strided needs a static shape, no symbols and no negative positions"
    return None
