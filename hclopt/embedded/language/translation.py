"""Translates a function written in the subset of `words` to the llvm dialect."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import re
import sys
import typing
from collections import ChainMap
from collections.abc import Callable
from typing import Any, NamedTuple

from hclopt.embedded.language import words
from hclopt.embedded.language.refusals import refusals
from hclopt.embedded.language.words import byte_size, field_names
from hclopt.ir.builder import quoted

Function = Callable[..., Any]

_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "lshr",
}
_PREDICATES = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}
_FROM_WORD = {"!llvm.ptr": "inttoptr", "i32": "trunc"}
_TO_WORD = {"!llvm.ptr": "ptrtoint", "i32": "sext"}


class Variable(NamedTuple):
    record: type[words.Record]
    is_thread_local: bool


Symbol = Function | Variable | str
"""A string stands for the constant that holds it."""


class _Word(NamedTuple):
    value: str
    record: Any = None
    """Its annotation, where that is known."""


class Untranslatable(Exception):
    """The function is not in the subset."""


def returns_word(function: Function) -> bool:
    return _annotations(function)["return"] is not type(None)


def definition(symbol: Symbol, refer: Callable[[Symbol], str]) -> str:
    """`refer` gives the name of a symbol, and sees to it that it is defined too."""
    if isinstance(symbol, str):
        text = quoted(symbol.encode(errors="replace") + b"\0")
        return f"llvm.mlir.global private unnamed_addr constant @{refer(symbol)}({text})"
    if isinstance(symbol, Variable):
        size, kind = len(field_names(symbol.record)), "thread_local" if symbol.is_thread_local else ""
        # A dense attribute would bring in a tensor type, and with it all of bufferization.
        type_ = f"!llvm.array<{size} x i64>"
        zeros = f"%zeros = llvm.mlir.zero : {type_}\nllvm.return %zeros : {type_}"
        return f"llvm.mlir.global internal {kind} @{refer(symbol)}() : {type_} {{{zeros}}}"
    if hasattr(symbol, "c_signature"):
        result, parameters = _c_types(symbol)
        return f"llvm.func @{refer(symbol)}({', '.join(parameters)}){f' -> {result}' if result else ''}"
    return _Translator(symbol, refer).text()


@functools.cache
def _annotations(owner: Any) -> dict[str, Any]:
    return typing.get_type_hints(owner)


@functools.cache
def _syntax_trees(module: str) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def _c_types(function: Any) -> tuple[str, list[str]]:
    result, *parameters = re.findall(r"[\w.!]+", function.c_signature[0].replace("ptr", "!llvm.ptr"))
    return "" if result == "void" else result, parameters


class _Translator:
    """Each variable has a stack slot, which LLVM promotes to a register."""

    def __init__(self, function: Function, refer: Callable[[Symbol], str]) -> None:
        self._function, self._refer = function, refer
        self._tree = _syntax_trees(function.__module__)[function.__name__]
        self._records: dict[str, Any] = {}
        self._lines: list[str] = []
        self._loops: list[tuple[str, str]] = []
        self._labels = 0
        self._is_reachable = True

    def text(self) -> str:
        for node, reason in refusals(self._tree):
            raise self._unsupported(node, reason)
        parameters = [each.arg for each in self._tree.args.args]
        for name in parameters:
            self._assign(ast.Name(name), _Word(f"%in.{name}", _annotations(self._function)[name]))
        attributes = getattr(self._function, "llvm_attributes", "")
        if assembly := getattr(self._function, "assembly", None):
            attributes, operands = "no_inline", ", ".join(f"%in.{name}" for name in parameters)
            type_ = f"({', '.join('i64' for _ in parameters)}) -> ()"
            self._lines.append(
                f"llvm.inline_asm has_side_effects {', '.join(map(quoted, assembly))} {operands} : {type_}"
            )
        else:
            self._statements(self._tree.body)
        arrow = " -> i64" if returns_word(self._function) else ""
        self._end_block("llvm.unreachable" if arrow else "llvm.return")
        slots = [f"%var.{name} = llvm.alloca %one x i64 : (i64) -> !llvm.ptr" for name in self._records]
        signature = f"({', '.join(f'%in.{name}: i64' for name in parameters)}){arrow} attributes {{{attributes}}}"
        body = "\n".join(["%one = llvm.mlir.constant(1 : i64) : i64", *slots, *self._lines])
        return f"llvm.func internal @{self._refer(self._function)}{signature} {{\n{body}\n}}"

    def _unsupported(self, node: ast.AST, reason: str = "it is not in the subset") -> Untranslatable:
        return Untranslatable(f"{self._function.__qualname__}: cannot translate `{ast.unparse(node)}`: {reason}")

    def _emit(self, op: str) -> str:
        self._lines.append(f"%v{len(self._lines)} = llvm.{op}")
        return f"%v{len(self._lines) - 1}"

    def _new_labels(self, count: int) -> list[str]:
        self._labels += count
        return [f"^b{self._labels - number}" for number in range(count)]

    def _end_block(self, terminator: str) -> None:
        if self._is_reachable:
            self._lines.append(terminator)
        self._is_reachable = False

    def _begin_block(self, label: str) -> None:
        self._end_block(f"llvm.br {label}")
        self._lines.append(f"{label}:")
        self._is_reachable = True

    def _statements(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            match node:
                case ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(value):
                    self._expression(value)
                case ast.Assign(targets, value):
                    word = self._expression(value)
                    for target in targets:
                        self._assign(target, word)
                case ast.AnnAssign(target, record, value) if value:
                    self._assign(target, self._expression(value)._replace(record=self._evaluate(record)))
                case ast.AugAssign(target, op, value):
                    self._assign(target, self._expression(ast.BinOp(target, op, value)))
                case ast.Return(value):
                    self._end_block(f"llvm.return {self._expression(value).value} : i64" if value else "llvm.return")
                case ast.Break() | ast.Continue():
                    self._end_block(f"llvm.br {self._loops[-1][isinstance(node, ast.Break)]}")
                case ast.If(test, body, otherwise):
                    self._if(test, body, otherwise)
                case ast.While(test, body, []):
                    self._loop(test, body, [])
                case ast.For(target, ast.Call(ast.Name("range"), [end]), body, []):
                    self._assign(target, self._constant(0))
                    step = ast.parse(f"{ast.unparse(target)} += 1").body
                    self._loop(ast.Compare(target, [ast.Lt()], [end]), body, step)
                case _:
                    raise self._unsupported(node)

    def _if(self, test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt]) -> bool:
        """Returns what `_branch` does."""
        if_true, if_false, after = self._new_labels(3)
        is_flag = self._branch(test, if_true, if_false)
        for label, statements in ((if_true, body), (if_false, otherwise)):
            self._begin_block(label)
            self._statements(statements)
            self._end_block(f"llvm.br {after}")
        self._begin_block(after)
        return is_flag

    def _loop(self, test: ast.expr, body: list[ast.stmt], step: list[ast.stmt]) -> None:
        head, inside, again, after = self._new_labels(4)
        self._begin_block(head)
        self._branch(test, inside, after)
        self._begin_block(inside)
        self._loops.append((again, after))
        self._statements(body)
        self._loops.pop()
        self._begin_block(again)
        self._statements(step)
        self._end_block(f"llvm.br {head}")
        self._begin_block(after)

    def _branch(self, test: ast.expr, if_true: str, if_false: str) -> bool:
        """Returns whether the value that Python gives the test can only be 0 or 1."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                self._branch(operand, if_false, if_true)
            case ast.BoolOp(op, [*firsts, last]):
                is_and, are_flags = isinstance(op, ast.And), []
                for operand, onward in zip(firsts, self._new_labels(len(firsts)), strict=True):
                    are_flags.append(self._branch(operand, *((onward, if_false) if is_and else (if_true, onward))))
                    self._begin_block(onward)
                # `and` gives one of its earlier operands only where that is 0.
                return self._branch(last, if_true, if_false) and (is_and or all(are_flags))
            case ast.Compare(left, [op], [right]) if type(op) in _PREDICATES:
                self._compare(_PREDICATES[type(op)], self._expression(left), self._expression(right), if_true, if_false)
            case ast.Compare() | ast.Constant(str()):
                raise self._unsupported(test)
            case _:
                word = self._expression(test)
                self._compare("ne", word, self._constant(0), if_true, if_false)
                return word.record is bool
        return True

    def _compare(self, predicate: str, left: _Word, right: _Word, if_true: str, if_false: str) -> None:
        holds = self._emit(f'icmp "{predicate}" {left.value}, {right.value} : i64')
        self._end_block(f"llvm.cond_br {holds}, {if_true}, {if_false}")

    def _assign(self, target: ast.expr, word: _Word) -> None:
        if isinstance(target, ast.Name) and not self._records.get(target.id):
            self._records[target.id] = word.record
        self._lines.append(f"llvm.store {word.value}, {self._place(target).value} : i64, !llvm.ptr")

    def _place(self, node: ast.expr) -> _Word:
        """A pointer to a variable or a field, with the type of what it holds."""
        match node:
            case ast.Name(name):
                return _Word(f"%var.{name}", self._records[name])
            case ast.Attribute(owner, field):
                base, record = self._expression(owner)
                number = field_names(record).index(field)
                at = self._emit(f"getelementptr {self._convert(base)}[{number}] : (!llvm.ptr) -> !llvm.ptr, i64")
                return _Word(at, _annotations(record)[field])
        raise self._unsupported(node)

    def _is_global(self, node: ast.expr) -> bool:
        """Whether this is a name of the module's, or a member of a module or an enumeration."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id not in self._records

    def _evaluate(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return getattr(self._evaluate(node.value), node.attr)
        if isinstance(node, ast.Name):
            if node.id in self._function.__code__.co_varnames:
                raise self._unsupported(node, "a variable is read above its first assignment, or is called")
            return ChainMap(self._function.__globals__, vars(builtins))[node.id]
        raise self._unsupported(node)

    def _constant(self, value: int | Symbol) -> _Word:
        if isinstance(value, int):
            return _Word(self._emit(f"mlir.constant({int(value)} : i64) : i64"), bool if type(value) is bool else None)
        pointer = self._emit(f"mlir.addressof @{self._refer(value)} : !llvm.ptr")
        return _Word(self._to_word(pointer), value.record if isinstance(value, Variable) else None)

    def _convert(self, word: str, type_: str = "!llvm.ptr") -> str:
        return word if type_ == "i64" else self._emit(f"{_FROM_WORD[type_]} {word} : i64 to {type_}")

    def _to_word(self, value: str, type_: str = "!llvm.ptr") -> str:
        return value if type_ == "i64" else self._emit(f"{_TO_WORD[type_]} {value} : {type_} to i64")

    def _expression(self, node: ast.expr) -> _Word:
        match node:
            case ast.Constant(int() | str() as value):
                return self._constant(value)
            case ast.Name() | ast.Attribute() if self._is_global(node):
                if not isinstance(value := self._evaluate(node), int | str) and not inspect.isfunction(value):
                    raise self._unsupported(node, "it is no word")
                return self._constant(value)
            case ast.Name() | ast.Attribute():
                place = self._place(node)
                return place._replace(value=self._emit(f"load {place.value} : !llvm.ptr -> i64"))
            case ast.UnaryOp(ast.USub(), operand):
                return self._expression(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                operands = f"{self._expression(left).value}, {self._expression(right).value}"
                return _Word(self._emit(f"{_ARITHMETIC[type(op)]} {operands} : i64"))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                word, is_flag = self._choice(node, ast.Constant(True), ast.Constant(False))
                if not is_flag:
                    raise self._unsupported(node, "this gives 0 or 1, where Python may give an operand that is no bool")
                return word
            case ast.IfExp(test, if_true, if_false):
                return self._choice(test, if_true, if_false)[0]
            case ast.Call(callee, arguments, []):
                return self._call(self._evaluate(callee), arguments)
        raise self._unsupported(node)

    def _choice(self, test: ast.expr, if_true: ast.expr, if_false: ast.expr) -> tuple[_Word, bool]:
        """The chosen value, and what `_branch` returns."""
        chosen = ast.Name(f"choice.{len(self._lines)}")
        is_flag = self._if(test, [ast.Assign([chosen], if_true)], [ast.Assign([chosen], if_false)])
        return self._expression(chosen), is_flag

    def _call(self, callee: Any, arguments: list[ast.expr]) -> _Word:
        match callee:
            case typing.cast:
                return self._expression(arguments[1])._replace(record=self._evaluate(arguments[0]))
            case words.address_of:
                return _Word(self._to_word(self._place(arguments[0]).value))
            case words.size_of:
                return self._constant(byte_size(self._evaluate(arguments[0])))
            case words.static | words.thread_local:
                return self._constant(Variable(self._evaluate(arguments[0]), callee is words.thread_local))
        values = [self._expression(argument).value for argument in arguments]
        match callee:
            case words.load:
                return _Word(self._emit(f"load {self._convert(values[0])} : !llvm.ptr -> i64"))
            case words.store:
                self._lines.append(f"llvm.store {values[1]}, {self._convert(values[0])} : i64, !llvm.ptr")
                return _Word("")
            case words.invoke:
                return self._emit_call(self._convert(values[0]), values[1:], ["i64"] * len(values[1:]), "")
        if callee in (min, max):
            return _Word(self._emit(f"intr.s{callee.__name__}({', '.join(values)}) : (i64, i64) -> i64"))
        if hasattr(callee, "c_signature"):
            result, parameters = _c_types(callee)
        else:
            result, parameters = "i64" if returns_word(callee) else "", ["i64"] * len(values)
        word = self._emit_call(f"@{self._refer(callee)}", values, parameters, result)
        return word._replace(record=_annotations(callee)["return"])

    def _emit_call(self, callee: str, values: list[str], parameters: list[str], result: str) -> _Word:
        types = [type_ for type_ in parameters if type_ != "..."]
        types += ["i64"] * (len(values) - len(types))
        operands = ", ".join(self._convert(value, type_) for value, type_ in zip(values, types, strict=True))
        variadic = f" vararg(!llvm.func<{result} ({', '.join(parameters)})>)" if "..." in parameters else ""
        pointer = "" if callee.startswith("@") else "!llvm.ptr, "
        call = f"call {callee}({operands}){variadic} : {pointer}({', '.join(types)}) -> ({result})"
        if not result:
            self._lines.append(f"llvm.{call}")
            return _Word("")
        return _Word(self._to_word(self._emit(call), result))
