"""How a loop walks through memory."""

from hclopt.kernels.tree.values import Cell


def stride(cell: Cell, name: str) -> int | None:
    """In elements from one iteration to the next. None where that crosses rows or varies."""
    if name not in cell.variables:
        return 0
    if not cell.buffer.is_contiguous or any(name in index.variables for index in cell.indices[:-1]):
        return None
    return cell.indices[-1].coefficient(name)


def distance(cell: Cell, name: str) -> int | None:
    """As `stride`, but also across rows whose length is known."""
    steps = [index.coefficient(name) for index in cell.indices]
    sizes = cell.buffer.strides or [*[None] * (len(steps) - 1), 1 if cell.buffer.is_contiguous else None]
    if any(step is None or (step and size is None) for step, size in zip(steps, sizes, strict=False)):
        return None
    return sum((step or 0) * (size or 0) for step, size in zip(steps, sizes, strict=False))


def short_stride(cell: Cell, name: str) -> int | None:
    """The distance in elements, if it is so short that whole vectors and shuffles fetch them best."""
    elements = distance(cell, name) if cell.buffer.is_contiguous else None
    return elements if elements and 2 <= elements <= 4 else None


def is_scattered(cell: Cell, name: str) -> bool:
    """Whether the lanes of a vector along the loop would have to be fetched one by one."""
    return cell.in_memory and stride(cell, name) not in (-1, 0, 1)


def jumps(cell: Cell, name: str) -> bool:
    """Whether each iteration reaches another cache line."""
    step = stride(cell, name)
    return cell.in_memory and (step is None or abs(step) >= 8)


def runs_along(cell: Cell, name: str) -> bool:
    return cell.in_memory and stride(cell, name) in (-1, 1)
