"""Decisions as text, such as `jam(i0, 4) vectorize(i1, [16])`, and their way to the loops that they name."""

import dataclasses
import json
import re
import typing
from collections.abc import Sequence

from hclopt.kernels import tree
from hclopt.kernels.transforms import (
    compressing,
    diagonals,
    distribution,
    fusion,
    interchange,
    jamming,
    packing,
    pairing,
    reductions,
    registers,
    scanning,
    searching,
    serial_parts,
    splitting,
    squares,
    threading,
    tiles,
    unrolling,
    vectors,
    wavefront,
)
from hclopt.kernels.transforms.decision import Decision, Illegal, JoiningDecision, LoopDecision, require
from hclopt.kernels.tree import Body, Branch, If, Loop, Node, Store, dependences
from hclopt.kernels.tree.dependences import Context
from hclopt.support.diagnostics import UsageError

DECISIONS: dict[str, type[Decision]] = {
    "block": interchange.Block,
    "compress": compressing.Compress,
    "diagonals": diagonals.Diagonals,
    "distribute": distribution.Distribute,
    "distribute_strips": distribution.DistributeStrips,
    "fuse": fusion.Fuse,
    "hold": registers.Hold,
    "interchange": interchange.Interchange,
    "jam": jamming.Jam,
    "pack": packing.Pack,
    "pair": pairing.Pair,
    "reduce": reductions.ReduceInLanes,
    "scan": scanning.Scan,
    "search": searching.Search,
    "skew": wavefront.Skew,
    "split_at_write": splitting.SplitAtWrite,
    "split_edges": splitting.SplitEdges,
    "split_serial": serial_parts.SplitSerial,
    "split_triangle": splitting.SplitTriangle,
    "split_whole": splitting.SplitWhole,
    "squares": squares.Squares,
    "sweep": wavefront.Sweep,
    "threads": threading.Threads,
    "tile": tiles.Tile,
    "unroll": unrolling.Unroll,
    "unroll_period": unrolling.UnrollPeriod,
    "vectorize": vectors.Vectorize,
}
_CALL = re.compile(r"\s*(\w+)\(([^()]*)\)[\s;]*")
_LARGEST = 1 << 16


def parse(text: str) -> list[Decision]:
    if rest := _CALL.sub("", text).strip():
        raise UsageError(f"cannot read '{rest}' as a decision", help="one looks like jam(i0, 4)")
    return [_decision(*call) for call in _CALL.findall(text)]


def _decision(name: str, arguments: str) -> Decision:
    if name not in DECISIONS:
        raise UsageError(f"there is no decision named '{name}'", help=f"there are {', '.join(DECISIONS)}")
    fields = dataclasses.fields(DECISIONS[name])
    misfit = UsageError(f"cannot read '{name}({arguments})'", help=f"it is {name}({', '.join(f.name for f in fields)})")
    try:
        values = json.loads("[" + re.sub(r"\b(?!true\b|false\b)[A-Za-z]\w*", r'"\g<0>"', arguments) + "]")
        decision = DECISIONS[name](*map(_frozen, values))
    except (ValueError, TypeError):
        raise misfit from None
    types = typing.get_type_hints(type(decision))
    if not all(_fits(value, types[field.name]) for value, field in zip(values, fields, strict=False)):
        raise misfit
    return decision


def _frozen(value: typing.Any) -> typing.Any:
    return tuple(value) if isinstance(value, list) else value


def _fits(value: object, type_: type) -> bool:
    if element := typing.get_args(type_):
        return isinstance(value, list) and bool(value) and all(_fits(each, element[0]) for each in value)
    return type(value) is type_ and (type(value) is not int or 0 <= value <= _LARGEST)


def spelt(decision: Decision) -> str:
    name = next(name for name, type_ in DECISIONS.items() if type(decision) is type_)
    values = [getattr(decision, field.name) for field in dataclasses.fields(decision)]
    return name + "(" + json.dumps(values)[1:-1].replace('"', "") + ")"


def apply(decision: Decision, context: Context, body: Body) -> Body:
    """To the first loop of its name. Raises `Illegal`."""
    changed = _applied(decision, context, body)
    if changed is None:
        raise Illegal("there is no such loop")
    return changed


def _applied(decision: Decision, context: Context, body: Body) -> Body | None:
    for place, node in enumerate(body):
        if isinstance(node, Loop) and node.name == decision.loop:
            count = decision.nests if isinstance(decision, JoiningDecision) else 1
            here = context if count == len(body) else context.for_part()
            return (*body[:place], *_at(decision, here, body[place : place + count], count), *body[place + count :])
        if not isinstance(node, Store) and (changed := _within(decision, context, node)) is not None:
            return (*body[:place], changed, *body[place + 1 :])
    return None


def _within(decision: Decision, context: Context, node: Loop | If | Branch | tree.Scope) -> Node | None:
    if isinstance(node, If | Branch):
        facts = node.conditions if isinstance(node, If) else ()
        if (body := _applied(decision, context.given(facts), node.body)) is not None:
            return dataclasses.replace(node, body=body)
        otherwise = _applied(decision, context.for_part(), node.otherwise)
        return None if otherwise is None else dataclasses.replace(node, otherwise=otherwise)
    body = _applied(decision, context.inside(node) if isinstance(node, Loop) else context.for_part(), node.body)
    return None if body is None else dataclasses.replace(node, body=body)


def _at(decision: Decision, context: Context, nodes: Sequence[Node], count: int) -> Body:
    loops = [node for node in nodes if isinstance(node, Loop)]
    require(len(loops) == count > 0, "too few loops follow it")
    require(all(each.lanes == 1 for each in context.loops), "it lies in a vector loop")
    require(decision.takes_irregular_loops or tree.is_regular(loops), "data decides what it runs, or where it writes")
    require(not _sizes_a_buffer(loops), "the size of a scratch buffer in it depends on it: decide from the outside in")
    if not decision.takes_transformed_loops:
        is_plain = all(
            each.step == each.lanes == each.threads == 1 and not each.prefetched for each in tree.loops(loops)
        )
        require(is_plain, "it or a loop in it has been cut already: decide from the outside in")
    if isinstance(decision, JoiningDecision):
        changed = decision.apply(context, loops)
    else:
        assert isinstance(decision, LoopDecision)
        changed = decision.apply(context, loops[0])
    for site in dependences.sites(changed):
        names = [loop.name for loop in (*context.loops, *site.loops)]
        require(len(set(names)) == len(names), "it has been cut in this way already")
    return changed


def _sizes_a_buffer(loops: Sequence[Loop]) -> bool:
    """A transform renames and shifts indices, but leaves the shapes of buffers as they are."""
    names = {loop.name for loop in tree.loops(loops)}
    return any(node.bound_variables & names for node in tree.walk(loops) if isinstance(node, tree.Scope))
