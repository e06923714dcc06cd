"""The subset of Python in which run-time support is written, to be translated to the llvm dialect.

Every value is a 64-bit word: a signed integer, or the address of a `Record`, a string literal or a function. There are
assignments, `if`, `while`, `for` over a `range`, calls, comparisons, arithmetic, `min`, `max` and `typing.cast`.
A global name is a constant or a function. Annotations give each variable its record type.

Code that would mean something else than in Python is refused, as far as its text shows. What the text cannot show:
arithmetic wraps around; `//`, `%` and `>>` are unsigned; a string is true and equal by its address; and a field that
bounds a `range` is read on each trip, so no function that the loop calls may change it.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

NULL: Any = 0
WORD = 8

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Record = TypeVar("_Record", bound="Record")


class Record:
    """Each annotated field is one word, in the order of declaration."""


def field_names(record: type[Record]) -> list[str]:
    return list(inspect.get_annotations(record))


def byte_size(record: type[Record]) -> int:
    """This serves Python; translated code uses `size_of`."""
    return WORD * len(field_names(record))


def symbol_name(symbol: Callable[..., Any]) -> str:
    """The name in the program of a function, or of the variable of a record's type."""
    if hasattr(symbol, "c_signature"):
        return str(symbol.c_signature[1] or symbol.__name__)
    return f"hclopt.{symbol.__module__.rpartition('.')[2]}.{symbol.__name__.lstrip('_')}"


def c_function(signature: str, name: str = "") -> Callable[[_Function], _Function]:
    """Marks a function of the C library, with its type in the llvm dialect: `ptr (i64, i32, ...)`."""
    return _marker("c_signature", (signature, name))


def assembly(code: str, constraints: str) -> Callable[[_Function], _Function]:
    """Marks a function whose body is this inline assembly, with the parameters as operands."""
    return _marker("assembly", (code, constraints))


def out_of_line(function: _Function) -> _Function:
    """Marks a function that is not to be inlined."""
    return _marker("llvm_attributes", "no_inline")(function)


def cold(function: _Function) -> _Function:
    """Marks a function that runs too seldom to be worth the time of optimising it."""
    return _marker("llvm_attributes", "no_inline, optimize_none")(function)


def _marker(name: str, value: object) -> Callable[[_Function], _Function]:
    def mark(function: _Function) -> _Function:
        setattr(function, name, value)
        return function

    return mark


def load(address: int) -> Any:
    """The word at an address."""
    raise NotImplementedError


def store(address: int, value: object) -> None:
    raise NotImplementedError


def address_of(field: object) -> int:
    """The address of a field, as in `address_of(thread.next)`."""
    raise NotImplementedError


def size_of(record: type[Record]) -> int:
    raise NotImplementedError


def static(record: type[_Record]) -> _Record:
    """The program's one record of this type, at first all zeros."""
    raise NotImplementedError


def thread_local(record: type[_Record]) -> _Record:
    """A record like that of `static`, but one for each of the operating system's threads."""
    raise NotImplementedError


def invoke(function: object, *arguments: object) -> None:
    """Calls the function at an address. It takes words and returns nothing."""
    raise NotImplementedError
