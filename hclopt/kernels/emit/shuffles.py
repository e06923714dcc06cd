"""Fetches scattered elements as whole vectors, and rearranges those."""

from collections.abc import Callable, Sequence

from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.tree import BYTES

# Shuffles are cheapest within this many bytes.
_NEAR = 16


def joined(code: Code, parts: Sequence[Held]) -> Held:
    """They are alike, and a power of two in number."""
    while len(parts) > 1:
        parts = [code.shuffled(a, b, range(2 * a.lanes)) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def parted(code: Code, whole: Held, length: int) -> list[Held]:
    if length == whole.lanes:
        return [whole]
    return [code.shuffled(whole, whole, range(first, first + length)) for first in range(0, whole.lanes, length)]


def interleaved(code: Code, fields: Sequence[Held]) -> Held:
    """Of two to four vectors, in the form that LLVM knows."""
    lanes, half = fields[0].lanes, (len(fields) + 1) // 2
    first, second = joined(code, fields[:half]), joined(code, [*fields, fields[-1]][half : 2 * half])
    return code.shuffled(first, second, [field * lanes + lane for lane in range(lanes) for field in range(len(fields))])


def transposed(code: Code, rows: Sequence[Held]) -> list[Held]:
    """Of squares that stand side by side, and whose side is a power of two."""
    rows, side, lanes = list(rows), len(rows), rows[0].lanes
    near = min(side, _NEAR // BYTES[rows[0].element])
    # Each of these rounds swaps the off-diagonal blocks of one size.
    for size in (1 << power for power in range(near.bit_length() - 1, side.bit_length() - 1)):
        low = [n - size + lanes if n & size else n for n in range(lanes)]
        high = [n + lanes if n & size else n + size for n in range(lanes)]
        for top in (n for n in range(side) if not n & size):
            pair = rows[top], rows[top + size]
            rows[top], rows[top + size] = (code.shuffled(*pair, mask) for mask in (low, high))
    # Each of these interleaves the upper half of a small square with its lower half.
    halves = [[n - n % near + n % near // 2 + first + n % 2 * lanes for n in range(lanes)] for first in (0, near // 2)]
    for _ in range(near.bit_length() - 1):
        tops = (n for n in range(side) if n % near < near // 2)
        rows = [code.shuffled(rows[top], rows[top + near // 2], mask) for top in tops for mask in halves]
    return rows


def scanned(code: Code, name: str, terms: Held, neutral: Held | None) -> Held:
    """Each lane combined with all before it. Without a `neutral` element, the op may take a term twice."""
    for shift in (1 << power for power in range((terms.lanes - 1).bit_length())):
        filling = terms if neutral is None else code.widened(neutral, terms.lanes)
        earlier = code.shuffled(
            filling, terms, [n if n < shift else terms.lanes + n - shift for n in range(terms.lanes)]
        )
        terms = code.apply(name, terms.element, [earlier, terms])
    return terms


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
