"""`--run --interpret`: has the interpreter call the entry function."""

from hclopt.driver.run.compiled import Run
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.faults import Aborted, Stop, TooLong, Undefined
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.types import Type, spelt
from hclopt.interpreter.values import Lanes, Poison, Value
from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.reader.unit import Unit
from hclopt.runtime import entry, interpreted
from hclopt.runtime.elements import Array
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Slot
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, note

DEFAULT_STEPS = 100_000_000
_LONGEST_TRAIL = 16


class Interpret(Run):
    def lowering(self, unit: Unit) -> str:
        if not Inventory(unit.root).has("func.call"):
            return ""

        from hclopt.passes.hcl.define_library_functions import library_declarations

        return "define-library-functions" if library_declarations(unit.root) else ""

    def _call(self, unit: Unit, read_back: bool) -> Outcome:
        described, machine = self._execution.entry, Interpreter(unit.root)
        function = entry.find_function(unit.root, described.path)
        self._supervisor.announce(f"interpreting @{described.name}")
        printed: list[str] = []
        try:
            if function.name != "func.func":
                raise Stop(f"@{described.name} is '{function.name}', which the interpreter does not know")
            signature = ops.function_type(function)
            parameters, results = (list(map(machine.type, each)) for each in (signature.inputs, signature.results))
            if (len(parameters), len(results)) != (len(described.arguments), len(described.results)):
                raise Stop(f"the passes have changed the signature of @{described.name}")
            machine.start(self._options.max_steps or DEFAULT_STEPS)
            machine.write = printed.append
            arguments = [
                machine.buffer_holding(value, type_) if type_.form == "memref" else value
                for given, slot, type_ in zip(self._execution.values, described.arguments, parameters, strict=True)
                for value in [interpreted.from_array(given, slot, type_)]
            ]
            returned = machine.call(function, arguments)
            outcome = Outcome(
                [
                    _read(f"result{n}", *each)
                    for n, each in enumerate(zip(returned, described.results, results, strict=True))
                ],
                [
                    _read(f"arg{n}", *each)
                    for n, each in enumerate(zip(arguments, described.arguments, parameters, strict=True))
                ]
                if read_back
                else [],
            )
        except Stop as stop:
            raise HcloptError(
                [_explained(stop)._replace(position=stop.site.position if stop.site else described.position)]
            ) from None
        finally:
            files.write("-", "".join(printed).encode())
        return outcome


def _read(name: str, value: Value, slot: Slot, type_: Type) -> Array:
    try:
        value = value.read() if isinstance(value, MemRef) else value
    except Undefined as fault:
        fault.why = f"{name} is a buffer that has ended"
        raise
    if isinstance(poison := value.first_poison() if isinstance(value, Lanes) else value, Poison):
        place = value.first_poisoned_index() if isinstance(value, Lanes) and value.shape else None
        undefined = Undefined(f"{name}{'' if place is None else spelt(place)} is not defined")
        undefined.passes(poison.origin, poison.site)
        raise undefined
    return interpreted.to_array(value, slot, type_)


def _explained(stop: Stop) -> Diagnostic:
    trail = stop.trail
    if len(trail) > _LONGEST_TRAIL:
        trail = [*trail[: _LONGEST_TRAIL - 4], note(f"and {len(trail) - _LONGEST_TRAIL} more"), *trail[-4:]]
    if isinstance(stop, Undefined):
        prefix = "" if isinstance(stop, Aborted) else "undefined behaviour: "
        return Diagnostic(prefix + stop.summary, notes=tuple(trail))
    help = "raise --max-steps, or run it compiled" if isinstance(stop, TooLong) else "run it without --interpret"
    return Diagnostic(stop.summary, notes=tuple(trail), help=help)
