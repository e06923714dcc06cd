"""The interpreter, with streams that grow. That suits a design whose writers come before its readers."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

import numpy as np

from hclopt.hcl import streams
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.faults import Undefined, Unsupported
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.op import Behaviour, Op
from hclopt.interpreter.values import Lanes, Value
from hclopt.ir import accesses, affine

Queues = defaultdict[tuple[int, ...], deque[Value]]
"""An array of streams."""


class QueueingInterpreter(Interpreter):
    def own_behaviour(self, op: Op) -> Behaviour | None:
        if op.name in streams.CREATORS and streams.is_creator(op.operation):
            return lambda: defaultdict(deque)
        if op.name == "func.call" and any(streams.is_stream(value.type) for value in op.operation.operands):
            return self.callable(self.symbol(op.value("callee"), op.operation))
        if op.name not in streams.DIRECTIONS:
            return None
        if op.name in (*streams.GLOBAL_ACCESSES, "allo.stream_try_put", "allo.stream_empty", "allo.stream_full"):
            raise Unsupported("needs the depth of a stream, or one that outlives the call")
        queue_of = _chooser(op)
        if streams.DIRECTIONS[op.name] == "put":
            slot = 0 if op.name in streams.SHIELDED else -1
            return lambda *given: queue_of(given).append(_item(given[slot]))
        return lambda *given: self._get(op, queue_of(given))

    def _get(self, op: Op, queue: deque[Value]) -> Value:
        is_there, tries = bool(queue), op.name in streams.NON_BLOCKING
        if not is_there and not tries:
            raise Undefined("reads a stream that stays empty")
        item = queue.popleft() if is_there else np.zeros(1, op.kind.dtype).tolist()[0]
        item = self.buffer_holding(item, op.result) if isinstance(item, Lanes) else item
        return [item, -int(is_there)] if tries else item


def _item(value: Value) -> Value:
    return value.read().copy() if isinstance(value, MemRef) else value


def _chooser(op: Op) -> Callable[[Sequence[Value]], deque[Value]]:
    """From the values of an access's operands to its stream."""
    if op.name not in streams.SHIELDED:
        place = tuple(streams.constant_indices(op.operation))
        return lambda given: given[0][place]
    access = accesses.access_of(op.operation)
    map_, dimensions = access.map, streams.selecting_dimensions(access.buffer.type)

    def choose(given: Sequence[Value]) -> deque[Value]:
        queues: Queues = given[access.slot]
        subscripts = given[access.slot + 1 :]
        indices = affine.fold_map(map_, affine.NUMBERS, subscripts) if map_ is not None and dimensions else subscripts
        return queues[tuple(indices[dimension] for dimension in dimensions)]

    return choose
