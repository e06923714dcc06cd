"""The tree as text, for people. Two trees that print alike do the same, given the same buffers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from hclopt.analysis.linear import Linear
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Assertion, Branch, Buffer, Cell, Fold, Given, If, Loop, Node, Store, Test, Value


def text(body: Iterable[Node]) -> str:
    return "\n".join(_Printer().lines(body, ""))


def spelt(linear: Linear) -> str:
    terms = []
    for term, factor in linear.terms.items():
        name = term if isinstance(term, str) else f"({spelt(term.dividend)}) // {term.divisor}"
        terms.append(name if factor == 1 else f"{factor} * {name}" if isinstance(term, str) else f"{factor} * ({name})")
    if linear.constant or not terms:
        terms.append(str(linear.constant))
    return " + ".join(terms).replace("-1 * ", "-").replace("+ -", "- ")


def _extreme(which: str, bounds: Sequence[Linear]) -> str:
    return spelt(bounds[0]) if len(bounds) == 1 else f"{which}({', '.join(map(spelt, bounds))})"


class _Printer:
    def __init__(self) -> None:
        self._numbers: dict[Buffer, int] = {}

    def lines(self, body: Iterable[Node], indent: str) -> Iterator[str]:
        for node in body:
            if isinstance(node, Store):
                yield from (indent + line for line in self._store(node))
                continue
            if isinstance(node, If):
                yield f"{indent}if {' and '.join(f'{spelt(each)} >= 0' for each in node.conditions)}:"
            elif isinstance(node, Branch):
                yield from (indent + line for line in self._store(node.test, "if {}:"))
            elif isinstance(node, Loop):
                yield f"{indent}{self._header(node)}:"
            else:
                yield f"{indent}with {', '.join(f'{self._name(each)}: {each.type}' for each in node.buffers)}:"
            yield from self.lines(node.body, indent + "  ")
            if isinstance(node, If | Branch) and node.otherwise:
                yield f"{indent}else:"
                yield from self.lines(node.otherwise, indent + "  ")

    def _header(self, loop: Loop) -> str:
        words = [f"for {loop.name} in {_extreme('max', loop.lower)} .."]
        words += [_extreme("min", loop.upper)] if loop.upper else []
        words += [f"{name} {getattr(loop, name)}" for name in ("step", "lanes", "threads") if getattr(loop, name) > 1]
        words += ["steps back"] if loop.steps_back else []
        words += [f"prefetch {self._cell(cell)}" for cell in loop.prefetched]
        return " ".join(words)

    def _name(self, buffer: Buffer) -> str:
        if buffer.kind == "given":
            return buffer.name
        return f"{buffer.name}{self._numbers.setdefault(buffer, len(self._numbers))}"

    def _cell(self, cell: Cell) -> str:
        return f"{self._name(cell.buffer)}[{', '.join(map(spelt, cell.indices))}]"

    def _store(self, store: Store, as_test: str = "leave unless {}") -> Iterator[str]:
        """A part that is used twice gets a line of its own."""
        uses = Counter(operand for op in store.ops for operand in op.operands)
        texts: dict[Value, str] = {}
        for part in tree.parts(store.value):
            texts[part] = self._part(part, texts)
            if uses[part] > 1 and isinstance(part, Apply) and part.operands:
                yield f"t{len(texts)} = {texts[part]}"
                texts[part] = f"t{len(texts)}"
        if isinstance(store, Assertion):
            yield f"assert {texts[store.value]}, {store.message} {store.location}"
        elif isinstance(store, Test):
            yield as_test.format(texts[store.value])
        else:
            yield f"{'fold ' if isinstance(store, Fold) else ''}{self._cell(store.target)} = {texts[store.value]}"

    def _part(self, part: Value, texts: dict[Value, str]) -> str:
        if isinstance(part, Cell):
            return self._cell(part)
        if isinstance(part, Given):
            return part.name
        if not isinstance(part, Apply):
            return spelt(part.linear)
        if part.name == "arith.constant":
            return f"({part.attributes.removeprefix('value = ')})"
        words = [texts[operand] for operand in part.operands]
        words += [each for each in part.attributes.split(", ") if each and not each.endswith("<none>")]
        is_cast = any(operand.type != part.type for operand in part.operands)
        return f"{part.name.partition('.')[2]}{f'<{part.type}>' if is_cast else ''}({', '.join(words)})"
