"""Gives the bindings of LLVM 19, which conda-forge has, the methods of today's that hclopt relies on.

Most come from MLIR's public C API, which had them before the bindings did.
"""

import ctypes
import re
from collections.abc import Callable
from typing import Any, NoReturn

from hclopt.native import c_api
from hclopt.native.capsules import address_of
from hclopt.native.installation import too_old_for

_FILE_POSITION = re.compile(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)')


def fill_gaps(ir: Any, pass_manager: Any) -> None:
    _locations(ir)
    _operations(ir)
    _expressions(ir)
    ir.Module.parseFile = staticmethod(lambda path: _parse_file(ir, path))
    ir.OpAttributeMap.get = lambda self, name, default=None: self[name] if name in self else default  # noqa: SIM401
    ir.OpAttributeMap.__iter__ = lambda self: iter([self[number].name for number in range(len(self))])
    _base(ir).print = _without(_base(ir).print, "use_name_loc_as_prefix", "large_resource_limit", "skip_regions")
    item = ir.OperationList.__getitem__
    ir.OperationList.__getitem__ = lambda self, number: item(self, number + len(self) if number < 0 else number)
    run = pass_manager.run
    # By default a run makes every handle unusable, even one that only counts ops.
    pass_manager.run = lambda self, op: run(self, op, invalidate_ops=False)
    pass_manager.enable_ir_printing = _missing("-mlir-print-ir")
    pass_manager.enable_timing = _missing("-mlir-timing")
    pass_manager.enable_statistics = _missing("-mlir-pass-statistics")


def _base(ir: Any) -> Any:
    """The base class of both `Operation` and `OpView`."""
    return ir.Operation.__base__


def _without(method: Callable[..., object], *newer: str) -> Callable[..., object]:
    """Drops the keywords that it does not know, if they ask for nothing."""

    def call(*arguments: object, **keywords: object) -> object:
        for name in newer:
            if (value := keywords.pop(name, None)) is not None and value is not False:
                _missing(f"the option {name}")()
        return method(*arguments, **keywords)

    return call


def _missing(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise too_old_for(what)

    return refuse


def _parse_file(ir: Any, path: str) -> Any:
    with open(path, "rb") as stream:
        return ir.Module.parse(stream.read())


def _locations(ir: Any) -> None:
    """Any location that has a file position in it counts as that position."""

    def part(number: int, convert: Callable[[str], object]) -> property:
        return property(lambda self: convert(_FILE_POSITION.findall(str(self))[0][number]))

    def unescape(text: str) -> str:
        data = re.sub(
            rb"\\([0-9A-F]{2}|\\)", lambda m: m[1] if len(m[1]) == 1 else bytes.fromhex(m[1].decode()), text.encode()
        )
        return data.decode(errors="replace")

    ir.Location.is_a_file = lambda self: _FILE_POSITION.search(str(self)) is not None
    ir.Location.is_a_name = ir.Location.is_a_callsite = ir.Location.is_a_fused = lambda self: False
    ir.Location.filename, ir.Location.start_line, ir.Location.start_col = part(0, unescape), part(1, int), part(2, int)
    ir.Value.location = property(
        lambda self: (self.owner.owner if isinstance(self.owner, ir.Block) else self.owner).location
    )
    # These bindings cannot change a location, so generated ops keep their own.
    ir.BlockArgument.set_location = lambda self, location: None
    _base(ir).location = property(_base(ir).location.fget, lambda self, location: None)


def _operations(ir: Any) -> None:
    def call(name: str, pointer: int | None) -> int | None:
        address: int | None = c_api.function(name, ctypes.c_void_p, ctypes.c_void_p)(pointer)
        return address

    def block(op: Any) -> Any:
        wanted = call("mlirOperationGetBlock", address_of(op.operation))
        return next(each for region in op.operation.parent.regions for each in region if address_of(each) == wanted)

    def later_ones(op: Any) -> list[int]:
        addresses, address = [], address_of(op.operation)
        while following := call("mlirOperationGetNextInBlock", address):
            addresses.append(address := following)
        return addresses

    def after(op: Any) -> Any:
        count = len(later_ones(op))
        siblings = block(op).operations
        return ir.InsertionPoint(siblings[len(siblings) - count]) if count else ir.InsertionPoint(block(op))

    _base(ir).block = property(block)
    _base(ir).is_before_in_block = lambda self, other: address_of(other.operation) in later_ones(self)
    ir.InsertionPoint.after = staticmethod(after)


def _expressions(ir: Any) -> None:
    names = ("Constant", "Dim", "Symbol", "Add", "Mul", "Mod", "FloorDiv", "CeilDiv")
    kinds = [getattr(ir, f"Affine{name}Expr") for name in names]
    ir.AffineExpr.simplify_affine_expr = _missing("applying a schedule")
    ir.AffineExpr.maybe_downcast = lambda self: next(kind(self) for kind in kinds if kind.isinstance(self))
