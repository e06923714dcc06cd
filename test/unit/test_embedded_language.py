"""The subset of Python means what Python means, or is refused."""

import ctypes
import enum
import itertools
from typing import cast

import pytest
from mlir.execution_engine import ExecutionEngine

from hclopt.embedded.core import libc
from hclopt.embedded.language import translation
from hclopt.embedded.language.words import (
    NULL,
    WORD,
    Record,
    address_of,
    invoke,
    load,
    size_of,
    static,
    store,
    thread_local,
)
from hclopt.embedded.library import Library
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.runtime import libraries

LIMIT, HALF = 5, 0.5
SIGNED = [-7, -1, 0, 1, 2, 3, 12, 1000]
NATURAL = [1, 2, 3, 12, 40]


class Colour(enum.IntEnum):
    RED = 3
    BLUE = 12


def translated(function):
    module = ir.Module.create()
    library = Library(module.operation)
    name = library.refer(function)
    library.link()
    return module, name


def compiled_results(function, inputs):
    libraries.load_compiler_support()
    with open_context(print):
        module, name = translated(function)
        for op in ops.children(module.operation):
            if ops.symbol_name(op) == name:
                op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<external>")
        engine, results = ExecutionEngine(module), []
        for arguments in inputs:
            words = [ctypes.c_int64(each) for each in (*arguments, 0)]
            table = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.raw_lookup(name))(table)
            results.append(words[-1].value)
        return results


def arithmetic(a: int, b: int) -> int:
    return (a + b) * (a - b) - -a + (a & b) * 7 + (a | b) * 11 + (a ^ b) * 13 + (a << 3)


def comparisons(a: int, b: int) -> int:
    return (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b)


def is_even(a: int) -> bool:
    return not a & 1


def logic(a: int, b: int) -> int:
    flag = a > 2
    return (a and b > 0) + 2 * (flag or is_even(b)) + 4 * (not (a or b)) + 8 * ((a < 0 and not b) or a == b)


def short_circuits(a: int, b: int) -> int:
    if a > 0 and b > 0 and 1000 // a % b:
        return 1
    return 2 if a <= 0 or 5 // a else 3 if b else 4


def branches(a: int, b: int) -> int:
    if a == Colour.RED:
        result = LIMIT
    elif b == Colour.BLUE:
        result = other = min(a, b)
        result += other
    else:
        result = max(a, b)
    return result


def loops(a: int, b: int) -> int:
    total = 0
    for row in range(a):
        if row == b:
            continue
        for column in range(row + b):
            if column > LIMIT:
                break
            total += row * column
    while True:
        total -= 7
        if total < b:
            return total


def divisions(a: int, b: int) -> int:
    a //= 2
    return a // b + 100 * (a % b) + 10000 * (a >> b)


def greatest_divisor(a: int, b: int) -> int:
    return greatest_divisor(b, a % b) if b else a


@pytest.mark.parametrize(
    ("function", "values"),
    [
        *((each, SIGNED) for each in (arithmetic, comparisons, logic, short_circuits, branches, loops)),
        *((each, NATURAL) for each in (divisions, greatest_divisor)),
    ],
)
def test_a_function_gives_the_same_compiled(function, values):
    inputs = list(itertools.product(values, repeat=2))
    assert compiled_results(function, inputs) == [function(*each) for each in inputs]


def wraps(a: int, b: int) -> int:
    return a * b


def halves(a: int, b: int) -> int:
    return a // b


def test_the_differences_that_only_values_show():
    assert compiled_results(wraps, [(1 << 62, 6)]) == [-(1 << 63)]
    assert compiled_results(halves, [(-2, 2)]) == [(1 << 63) - 1]


class Cell(Record):
    before: int
    value: int


def add_to(cell: Cell, amount: int) -> None:
    cell.value += amount


def counts(amount: int) -> int:
    invoke(add_to, static(Cell), amount)
    return static(Cell).value


def counts_on_this_thread(amount: int) -> int:
    thread_local(Cell).value += amount
    return thread_local(Cell).value


@pytest.mark.parametrize("function", [counts, counts_on_this_thread])
def test_a_variable_starts_at_zero_and_lasts(function):
    assert compiled_results(function, [(1,), (10,), (-3,)]) == [1, 11, 8]


def uses_memory(a: int) -> int:
    cell: Cell = libc.calloc(1, size_of(Cell))
    store(cast(int, cell) + WORD, a)
    cell.before = cell.value + 1
    result: int = load(address_of(cell.before)) * size_of(Cell)
    libc.free(cell)
    return result


def counts_letters(a: int) -> int:
    return cast(int, libc.snprintf(NULL, 0, "%s%ld", "two" if a else "", a))


def test_records_and_the_c_library():
    assert compiled_results(uses_memory, [(2,), (-2,)]) == [48, -16]
    assert compiled_results(counts_letters, [(0,), (-100,)]) == [1, 7]


def bound_is_a_call(a: int) -> None:
    for number in range(min(a, 3) + 1):
        is_even(number)


def bound_changes(a: int) -> None:
    for _ in range(a):
        a -= 1


def bounding_field_changes(cell: Cell) -> None:
    for _ in range(cell.value):
        cell.value = 0


def counter_changes(a: int) -> None:
    for number in range(a):
        number += 1


def counter_outlives_its_loop(a: int) -> int:
    for number in range(a):
        is_even(number)
    return number


def next_cell(cell: Cell) -> Cell:
    return cast(Cell, cell.before)


def updates_through_a_call(cell: Cell) -> None:
    next_cell(cell).value += 1


def either(a: int) -> int:
    return a or 5


def both(a: int) -> int:
    return a > 0 and a


def divides_by_a_negative(a: int) -> int:
    return a // -2


def shifts_a_negative(a: int) -> int:
    return -a >> 1


def compares_text(text: str) -> bool:
    return text == "a"


def chains(a: int) -> bool:
    return 0 < a < 3


def divides_exactly(a: int) -> int:
    return a / 2


def uses_a_float(a: int) -> int:
    return a * HALF


def has_a_default(a: int = 1) -> int:
    return a


def hides_a_global(a: int) -> int:
    LIMIT = LIMIT + a  # noqa: F823
    return 2 * LIMIT


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (bound_is_a_call, "may hold no call"),
        (bound_changes, "may not change it"),
        (bounding_field_changes, "may not change it"),
        (counter_changes, "may not change its counter"),
        (counter_outlives_its_loop, "read only in its loop"),
        (updates_through_a_call, "evaluated twice"),
        (either, "gives 0 or 1"),
        (both, "gives 0 or 1"),
        (divides_by_a_negative, "unsigned"),
        (shifts_a_negative, "unsigned"),
        (compares_text, "only its address"),
        (chains, "not in the subset"),
        (divides_exactly, "not in the subset"),
        (uses_a_float, "no word"),
        (has_a_default, "plain parameters"),
        (hides_a_global, "above its first assignment"),
    ],
)
def test_what_would_mean_something_else_is_refused(function, reason):
    with open_context(print), pytest.raises(translation.Untranslatable, match=f"{function.__name__}: .*{reason}"):
        translated(function)
