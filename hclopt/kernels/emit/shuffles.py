"""Fetches scattered elements as whole vectors, and rearranges those."""

from collections.abc import Callable, Sequence

from hclopt.kernels.emit.code import Code, Held


def transposed(code: Code, rows: Sequence[Held]) -> list[Held]:
    """Of a square whose side is a power of two. Each round swaps the off-diagonal blocks of one size."""
    rows, side = list(rows), len(rows)
    for size in (1 << power for power in range(side.bit_length() - 1)):
        low = [n - size + side if n & size else n for n in range(side)]
        high = [n + side if n & size else n + size for n in range(side)]
        for top in (n for n in range(side) if not n & size):
            pair = rows[top], rows[top + size]
            rows[top], rows[top + size] = (code.shuffled(*pair, mask) for mask in (low, high))
    return rows


def strided(code: Code, load: Callable[[int], Held], lanes: int, stride: int) -> Held:
    """Every `stride`th element, from whole vectors that `load` fetches at an offset. None lies past the last wanted."""
    last = (lanes - 1) * stride
    so_far, done = load(0), -(-lanes // stride)
    places = [n * stride if n < done else 0 for n in range(lanes)]
    while done < lanes:
        start = min(done * stride, last - lanes + 1)
        more = range(done, min(lanes, (start + lanes - 1) // stride + 1))
        mask = [lanes + n * stride - start if n in more else places[n] for n in range(lanes)]
        so_far, places, done = code.shuffled(so_far, load(start), mask), list(range(lanes)), more.stop
    return so_far
