from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl import signedness
from hclopt.ir import dominance, ops
from hclopt.ir.builder import Builder
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair, Unsafe, name_of
from hclopt.passes.repair.relocation import Relocation, updates_in_place
from hclopt.passes.repair.tensor_variables import is_update_of


@dataclass(frozen=True)
class RepairCallerValues(Repair):
    """Pass a function the values of its caller that it uses, and move their definitions above the call."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        foreign: dict[tuple[ir.Block, ir.Value], Fault] = {}
        for user, number in dominance.stray_uses(root):
            value, function = user.operands[number], dominance.function_of(user)
            home = dominance.function_defining(value)
            if function is not None and (home is None or home != function):
                problem = f"@{ops.symbol_name(function)} uses {name_of(value)}, a value defined outside the region"
                fault = Fault.of_use(user, value, problem, "the front end should pass it as an argument")
                foreign.setdefault((ops.body(function), value), fault)
        program = _Program(root)
        for (body, value), fault in foreign.items():
            try:
                fault.mend = _supply(body.owner.operation, value, program)
            except Unsafe as obstacle:
                fault.obstacle = obstacle
            yield fault


class _Program:
    """What each fault needs to know of the whole."""

    def __init__(self, root: ir.Operation) -> None:
        self.symbols, self.updates = Symbols(), updates_in_place(root)
        self._users: dict[tuple[ir.Operation, str], list[ir.Operation]] = defaultdict(list)
        for op in ops.walk(root, ("func.call", "func.constant")):
            if (caller := dominance.function_of(op)) is not None:
                name = ops.string_attribute(op, "callee" if op.name == "func.call" else "value")
                self._users[caller.parent.operation, name].append(op)

    def calls_of(self, function: ir.Operation) -> list[ir.Operation]:
        """Whoever replaces a call updates this list."""
        users = self._users[function.parent.operation, name := ops.symbol_name(function)]
        if taken := [op for op in users if op.name == "func.constant"]:
            raise Unsafe(f"the address of @{name} is taken, so its signature cannot change", taken[0])
        return users


def _supply(function: ir.Operation, value: ir.Value, program: _Program) -> str:
    definition = ops.defining_op(value)
    if definition is not None and definition.name == "arith.constant":
        copy = definition.clone(ir.InsertionPoint.at_block_begin(ops.body(function)))
        _redirect(function, value, copy.results[0])
        return "copies the constant"
    home = dominance.function_defining(value)
    if home is None or function.name != "func.func":
        raise Unsafe("it belongs to no function that could pass it")
    for user, _ in ops.uses(value):
        if function in ops.ancestors(user) and any(is_update_of(result, value) for result in user.results):
            raise Unsafe("the function updates its caller's tensor, and it is unclear who should see that", user)
    chain = _functions_on_the_way(function, home, program)
    letter = signedness.letter_for(value, program.symbols)
    calls = [call for each in chain for call in program.calls_of(each)]
    early = [call for call in calls if home in ops.ancestors(call) and not dominance.dominates(value, call)]
    for call in early:
        Relocation(program.updates).add(value, call)
    # The calls change first, so that those inside the chain are then redirected like any other use.
    is_early = {call: call in early for call in calls}
    for listed in map(program.calls_of, chain):
        listed[:] = [_passing(call, value, is_early.pop(call), program) for call in listed]
    for each in chain:
        _redirect(each, value, _add_argument(each, value, letter))
    return "passes it as an argument, and defines it above the call" if early else "passes it as an argument"


def _passing(call: ir.Operation, value: ir.Value, is_early: bool, program: _Program) -> ir.Operation:
    if is_early:
        relocation = Relocation(program.updates)
        relocation.add(value, call)
        value = relocation.carry_out().get(value, value)
    new = Builder.before(call).op(call.name, [*call.operands, value], call.results.types, **_call_attributes(call))
    ops.replace(call, list(new.results))
    return new


def _functions_on_the_way(function: ir.Operation, home: ir.Operation, program: _Program) -> list[ir.Operation]:
    """The function and its callers, which must all be called from `home` and from nowhere else."""
    chain = [function]
    for each in chain:
        calls = program.calls_of(each)
        if not calls:
            raise Unsafe(
                f"@{ops.symbol_name(each)} is not called from @{ops.symbol_name(home)}, which has the value", each
            )
        for caller in map(dominance.function_of, calls):
            if caller is not None and caller != home and caller not in chain:
                chain.append(caller)
    return chain


def _call_attributes(call: ir.Operation) -> dict[str, ir.Attribute]:
    attributes = ops.attributes(call)
    if "arg_attrs" in attributes:
        attributes["arg_attrs"] = ir.ArrayAttr.get([*attributes["arg_attrs"], ir.DictAttr.get({})])
    return attributes


def _add_argument(function: ir.Operation, value: ir.Value, letter: str) -> ir.Value:
    type_ = ops.function_type(function)
    count = len(type_.inputs)
    ops.set_function_type(function, [*type_.inputs, value.type], type_.results)
    if "itypes" in function.attributes or letter == "u":
        letters = ops.string_attribute(function, "itypes")[:count].ljust(count, "_")
        function.attributes["itypes"] = ir.StringAttr.get(letters + letter)
    if "arg_attrs" in function.attributes:
        function.attributes["arg_attrs"] = _call_attributes(function)["arg_attrs"]
    return ops.body(function).add_argument(value.type, value.location)


def _redirect(function: ir.Operation, old: ir.Value, new: ir.Value) -> None:
    for user, number in ops.uses(old):
        if function in ops.ancestors(user):
            user.operands[number] = new
