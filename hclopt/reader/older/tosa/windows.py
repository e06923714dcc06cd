"""Convolutions, pools and products, which gained zero points, an accumulator's type and stricter strides."""

from hclopt.reader.older import today
from hclopt.reader.older.shapes import is_float
from hclopt.reader.older.tosa.op import TosaOp, storage_type


def matmul(old: TosaOp) -> None:
    if len(old.op.operands) == 2:
        old.append(old.zero_point("a_zp", old.input(0).element), old.zero_point("b_zp", old.input(1).element))


def convolution(old: TosaOp) -> None:
    _add_zero_points(old)
    weights = old.input(1).shape
    kernel = weights[:2] if old.op.name == "tosa.depthwise_conv2d" else weights[1:-1]
    if "*" not in weights and "dilation" in old.attributes:
        steps = zip(kernel, old.integers("dilation"), strict=False)
        _drop_unread_border(old, [None if size == "?" else (int(size) - 1) * step + 1 for size, step in steps])


def transposed_convolution(old: TosaOp) -> None:
    if "out_shape" in old.attributes:
        # It only repeated the result's type.
        extents = zip(old.integers("out_shape"), old.output().shape, strict=False)
        if all(wanted < 0 or str(wanted) == given for wanted, given in extents):
            old.take("out_shape")
    _add_zero_points(old)


def fully_connected(old: TosaOp) -> None:
    """Becomes a convolution over an image of one pixel."""
    op, result = old.op, old.output()
    for number in (0, 1):
        rows, columns = old.input(number).shape
        old.reshape_operand(number, [rows, "1", "1", columns])
    _add_zero_points(old)
    for name, values in (("pad", [0] * 4), ("stride", [1, 1]), ("dilation", [1, 1])):
        old.set_integers(name, values)
    today.require_understood(old.scanner, op.start, op.name, "tosa.conv2d", old.attributes)
    image = result.spelt("tensor", [result.shape[0], "1", "1", result.shape[1]])
    product = old.define("tosa.conv2d", list(zip(op.operands, op.inputs, strict=True)), image, **old.attributes)
    op.name, op.operands, op.inputs, op.attributes = "tosa.reshape", [], [], {}
    old.append(product, old.shape_of(result.shape))


def average_pool(old: TosaOp) -> None:
    if len(old.op.operands) == 1:
        element = old.input(0).element
        old.append(old.zero_point("input_zp", element), old.zero_point("output_zp", old.output().element))
        old.attributes.setdefault("acc_type", _accumulator(old) if is_float(element) else "i32")
    max_pool(old)


def max_pool(old: TosaOp) -> None:
    if "kernel" in old.attributes:
        _drop_unread_border(old, [*old.integers("kernel")])


def _add_zero_points(old: TosaOp) -> None:
    if len(old.op.operands) == 3:
        old.append(old.zero_point("input_zp", old.input(0).element), old.zero_point("weight_zp", old.input(1).element))
        old.attributes.setdefault("acc_type", _accumulator(old))


def _accumulator(old: TosaOp) -> str:
    """Sums were kept in the result's type. TOSA no longer allows that for bf16."""
    element = storage_type(old.output().element)
    return "f32" if is_float(element) and element != "f16" else element


def _drop_unread_border(old: TosaOp, windows: list[int | None]) -> None:
    """The last window now has to end exactly at the border. What lay beyond it was never read, so it is cut off."""
    source = old.input(0)
    if not {"pad", "stride"} <= old.attributes.keys() or len(source.shape) != len(windows) + 2:
        return
    pads, strides, extents = old.integers("pad"), old.integers("stride"), list(source.shape)
    if len(pads) != 2 * len(windows) or len(strides) != len(windows) or min(strides, default=1) < 1:
        return
    for axis, (window, stride) in enumerate(zip(windows, strides, strict=True)):
        if window is None or extents[axis + 1] == "?":
            continue
        extent, before, after = int(extents[axis + 1]), pads[2 * axis], pads[2 * axis + 1]
        unread = max(before + extent + after - window, 0) % stride
        if unread and after >= 0:
            pads[2 * axis + 1] = max(after - unread, 0)
            extents[axis + 1] = str(extent - max(unread - after, 0))
            old.set_integers("pad", pads)
    if extents != source.shape:
        sizes = old.shape([-1 if extent == "?" else int(extent) for extent in extents])
        operands = [old.operand(0), old.shape([0] * len(extents)), sizes]
        old.set_operand(0, old.define("tosa.slice", operands, source.spelt("tensor", extents)))
