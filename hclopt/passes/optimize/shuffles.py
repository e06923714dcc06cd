"""Rearranges the lanes of vectors. `write` adds an op and gives its name; a vector is its name and its type."""

from collections.abc import Callable, Sequence

Typed = tuple[str, str]
Write = Callable[[str], str]


def vector(lanes: int, element: str) -> str:
    return f"vector<{lanes}x{element}>"


def shuffled(write: Write, first: Typed, second: Typed, mask: Sequence[int], element: str) -> Typed:
    return write(f"vector.shuffle {first[0]}, {second[0]} {list(mask)} : {first[1]}, {second[1]}"), vector(
        len(mask), element
    )


def transposed(write: Write, rows: Sequence[Typed], element: str) -> list[Typed]:
    """Of a square whose side is a power of two. Each round swaps the off-diagonal blocks of one size."""
    rows, side = list(rows), len(rows)
    for size in (1 << power for power in range(side.bit_length() - 1)):
        low = [n - size + side if n & size else n for n in range(side)]
        high = [n + side if n & size else n + size for n in range(side)]
        for top in (n for n in range(side) if not n & size):
            pair = rows[top], rows[top + size]
            rows[top], rows[top + size] = (shuffled(write, *pair, mask, element) for mask in (low, high))
    return rows


def strided(write: Write, load: Callable[[int], Typed], lanes: int, stride: int, element: str) -> Typed:
    """Every `stride`th element, from whole vectors that `load` fetches at an offset. None lies past the last wanted."""
    last = (lanes - 1) * stride
    found, done = load(0), -(-lanes // stride)
    places = [n * stride if n < done else 0 for n in range(lanes)]
    while done < lanes:
        start = min(done * stride, last - lanes + 1)
        more = range(done, min(lanes, (start + lanes - 1) // stride + 1))
        mask = [lanes + n * stride - start if n in more else places[n] for n in range(lanes)]
        found, places, done = shuffled(write, found, load(start), mask, element), list(range(lanes)), more.stop
    return found
