"""Writes programs with schedules, and applies and runs them in this process, which is far quicker than a new one."""

import re

import numpy as np

from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.hcl import boundary
from hclopt.ir.context import open_context
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import Source, read
from hclopt.runtime import arguments, entry, jit
from hclopt.support.diagnostics import HcloptError


def nest(stage, loops, body):
    """Each loop is like `i = 0 to 4`, or `k = 0 to 4 reduction`; `i 4` is short for `i = 0 to 4`."""
    for depth, loop in reversed(list(enumerate(loops))):
        name, bounds, is_reduction = re.fullmatch(r"(\w+) (.*?)( reduction)?", loop).groups()
        labels = f'loop_name = "{name}"' + (f', op_name = "{stage}"' if depth == 0 else "")
        labels += ", reduction" if is_reduction else ""
        body = f"affine.for %{name} {bounds if '=' in bounds else f'= 0 to {bounds}'} {{\n{body}\n}} {{{labels}}}"
    return body


def statement(text, type_="!m", element="i32"):
    """From `B[i, j] = A[i, j + 1] + A[i, j] * B[i, j]`, read left to right. `~` is an op that does not commute."""
    target, _, formula = text.partition(" = ")
    suffix, lines = "f" if element[0] == "f" else "i", []

    def cell(access):
        name, _, indices = access.partition("[")
        return f"%{name}[" + re.sub(r"\b([a-z])\b", r"%\1", indices) + f" : {type_}"

    tag = target[0]
    for number, (sign, access) in enumerate(re.findall(r"([+*~]?) ?(\w+\[.*?\])", formula)):
        new, old = f"%{tag}v{number}", f"%{tag}v{number - 1}"
        lines.append(f"{new}{'x' if number else ''} = affine.load {cell(access)}")
        if sign == "~":
            lines.append(f"{new}y = arith.add{suffix} {old}, {old} : {element}")
            lines.append(f"{new} = arith.sub{suffix} {new}x, {new}y : {element}")
        elif number:
            lines.append(f"{new} = arith.{'add' if sign == '+' else 'mul'}{suffix} {old}, {new}x : {element}")
    return "\n".join([*lines, f"affine.store {new}, {cell(target)}", ""])


def program(body, schedule="", element="i32", shape="16x16", before=""):
    """@top takes the arrays %A, %B and %C. In the schedule `$s` is a stage, and `$s/i` one of its loops."""
    handles = {}

    def handle(match):
        stage, _, loop = match[1].partition("/")
        handles[f"%stage.{stage}"] = f'hcl.create_op_handle "{stage}"'
        if loop:
            handles[f"%loop.{stage}.{loop}"] = f'hcl.create_loop_handle %stage.{stage}, "{loop}"'
        return f"%loop.{stage}.{loop}" if loop else f"%stage.{stage}"

    schedule = re.sub(r"\$([\w./]+)", handle, schedule)
    made = "\n".join(f"{name} = {op}" for name, op in handles.items())
    return f"""!m = memref<{shape}x{element}>
{before}
func.func @top(%A: !m, %B: !m, %C: !m) attributes {{keep_signature}} {{
{body}
{made}
{schedule}
return
}}"""


def scheduled(text, pipeline="schedule", warnings=None):
    """Raises HcloptError on a refusal."""
    report = ([] if warnings is None else warnings).append
    with open_context(report):
        module = read(Source("test", text.encode()), report)
        Executor(report).run(resolve.pipeline(pipeline), module.operation)
        return boundary.text(module.operation, PrintFlags()).decode()


def refusal(text, pipeline="schedule"):
    try:
        printed = scheduled(text, pipeline)
    except HcloptError as error:
        (first,) = error.diagnostics
        return "\n".join([first.message, *(each.message for each in first.notes), first.help])
    raise AssertionError(f"accepted:\n{printed}")


def results(text):
    """What @top returns, and leaves in its arguments, which are random but the same each time."""
    with open_context(print):
        module = read(Source("test", text.encode()), print)
        function = entry.select(module.operation, "top")
        values = arguments.read(["random"] * len(function.arguments), function)
        Executor(lambda _: None).run(resolve.pipeline("lower-llvm"), module.operation)
        outcome = jit.Program(module, function, 0, None, (), print).call(values, read_back=True)
        return [np.array(each) for side in outcome for each in side]


def assert_keeps_results(body, schedule, pipeline="schedule", **options):
    """Returns the scheduled program. It is run from its printed form, so that is tested too."""
    after = scheduled(program(body, schedule, **options), pipeline)
    for old, new in zip(results(program(body, **options)), results(after), strict=True):
        if old.dtype.kind == "f":
            np.testing.assert_allclose(new, old, rtol=1e-4, atol=1e-4, err_msg=after)
        else:
            np.testing.assert_array_equal(new, old, err_msg=f"{schedule}\n{after}")
    return after
