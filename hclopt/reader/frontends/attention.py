"""tm_tensor.attention as linalg. Its own loops subtract one maximum from all rows, which empties those far below it."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir

Operand = tuple[ir.Value, str]
"""A tensor, with a letter for each of its last loops: q for queries, k for keys, d and v for their features."""


def expand(root: ir.Operation) -> None:
    for op in ops.walk(root, ("tm_tensor.attention",)):
        if all(isinstance(each.type, ir.RankedTensorType) for each in op.operands):
            ops.replace(op, [_Attention(op).result()])


class _Attention:
    def __init__(self, op: ir.Operation) -> None:
        self._op, self._build = op, Builder.before(op)
        self._query, self._key, self._value, *self._masks, self._room = op.operands
        given = self._query.type.element_type
        self._real = given if given.width >= 32 else ir.F32Type.get()
        rank = self._query.type.rank
        self._batch = [f"b{number}" for number in range(rank - 2)]
        self._extents = {name: (self._query, number) for number, name in enumerate([*self._batch, "q", "d"])}
        self._extents |= {"k": (self._key, rank - 2), "v": (self._value, rank - 1)}

    def result(self) -> ir.Value:
        real, product = self._real, "%p = arith.mulf %x0, %x1 : T\n%new = arith.addf %old, %p : T"
        scores = self._step([(self._query, "qd"), (self._key, "kd")], "qk", product, start=0.0)
        scores = self._step([(scores, "qk")], "qk", "%new = arith.mulf %x0, %scale : T", scale=self._scale())
        for mask in self._masks:
            if mask.type.element_type == integer(1):
                body = "%bias = arith.select %x1, %zero, %never : T\n%new = arith.addf %x0, %bias : T"
            else:
                body = "%new = arith.addf %x0, %x1 : T"
            numbers = {"zero": self._number(0.0), "never": self._number(float("-inf"))}
            scores = self._step([(scores, "qk"), (mask, "qk")], "qk", body, **numbers)
        # A row that is masked throughout gives zeros, so its maximum starts finite and its sum counts as 1.
        lowest = -3.4028234663852886e38 if real.width == 32 else -1.7976931348623157e308
        tops = self._step([(scores, "qk")], "q", "%new = arith.maximumf %old, %x0 : T", start=lowest)
        body = "%below = arith.subf %x0, %x1 : T\n%new = math.exp %below : T"
        weights = self._step([(scores, "qk"), (tops, "q")], "qk", body)
        sums = self._step([(weights, "qk")], "q", "%new = arith.addf %old, %x0 : T", start=0.0)
        body = "%sum = arith.maximumf %x1, %one : T\n%new = arith.divf %x0, %sum : T"
        weights = self._step([(weights, "qk"), (sums, "q")], "qk", body, one=self._number(1.0))
        mixed = self._step([(weights, "qk"), (self._value, "kv")], "qv", product, start=0.0)
        return self._generic(
            [(mixed, "qv")], (self._room, "qv"), "%new = arith.addf %x0, %zero : T", zero=self._number(-0.0)
        )

    def _number(self, number: float) -> ir.Value:
        return self._build.value("arith.constant", [], self._real, value=ir.FloatAttr.get(self._real, number))

    def _extent(self, name: str) -> ir.Value:
        tensor, dimension = self._extents[name]
        return self._build.value("tensor.dim", [tensor, self._build.index(dimension)], ir.IndexType.get())

    def _scale(self) -> ir.Value:
        if (given := ops.attribute(self._op, "scale")) is not None:
            return self._number(given.value)
        build = self._build
        features = build.value("arith.index_cast", [self._extent("d")], integer(64))
        root = build.value("math.sqrt", [build.value("arith.sitofp", [features], self._real)], self._real)
        return build.arith("divf", self._number(1.0), root)

    def _step(
        self, inputs: Sequence[Operand], loops: str, body: str, /, start: float | None = None, **numbers: ir.Value
    ) -> ir.Value:
        """A new tensor over these loops. A reduction has a `start`."""
        names = [*self._batch, *loops]
        shape = [tensor.type.shape[dimension] for tensor, dimension in map(self._extents.__getitem__, names)]
        type_ = ir.RankedTensorType.get(shape, self._real)
        dynamic = [self._extent(name) for number, name in enumerate(names) if type_.is_dynamic_dim(number)]
        room = self._build.value("tensor.empty", dynamic, type_)
        if start is not None:
            fill = f"%filled = linalg.fill ins(%start : {self._real}) outs(%room : {type_}) -> {type_}"
            [room] = self._build.snippet(fill, {"start": self._number(start), "room": room}, {"filled": type_})
        return self._generic(inputs, (room, loops), body, **numbers)

    def _generic(self, inputs: Sequence[Operand], output: Operand, body: str, /, **numbers: ir.Value) -> ir.Value:
        """`body` makes %new from %x0, %x1 and %old, all of the type T that the work is done in."""
        real, (room, kept) = self._real, output
        loops = [*self._batch, *dict.fromkeys(kept + "".join(letters for _, letters in inputs))]
        maps = [
            f"affine_map<({', '.join(loops)}) -> ({', '.join([*self._batch, *each])})>" for _, each in [*inputs, output]
        ]
        kinds = ['"parallel"' if name in [*self._batch, *kept] else '"reduction"' for name in loops]
        parameters, lines = [], []
        for number, (tensor, _) in enumerate(inputs):
            element = tensor.type.element_type
            is_converted = element not in (real, integer(1))
            parameters.append(f"%{'given' if is_converted else 'x'}{number}: {element}")
            if is_converted:
                lines.append(f"%x{number} = {_conversion(f'%given{number}', element, real)}")
        lines.append(body.replace(": T", f": {real}"))
        if (stored := room.type.element_type) != real:
            lines.append(f"%stored = {_conversion('%new', real, stored)}")
        tensors = {f"input{number}": tensor for number, (tensor, _) in enumerate(inputs)}
        text = f"""%result = linalg.generic
            {{indexing_maps = [{", ".join(maps)}], iterator_types = [{", ".join(kinds)}]}}
            ins({", ".join(f"%{name}" for name in tensors)} : {", ".join(str(each.type) for each in tensors.values())})
            outs(%room : {room.type}) {{
            ^element({", ".join(parameters)}, %old: {stored}):
              {" ".join(lines)}
              linalg.yield {"%new" if stored == real else "%stored"} : {stored}
            }} -> {room.type}"""
        return self._build.snippet(text, {**tensors, **numbers, "room": room}, {"result": room.type})[0]


def _conversion(value: str, source: ir.Type, target: ir.Type) -> str:
    return f"arith.{'extf' if source.width < target.width else 'truncf'} {value} : {source} to {target}"
