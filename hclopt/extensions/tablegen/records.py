"""What TableGen's records say about the user's dialects."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

JOINED = "joined.td"

Record = dict[str, Any]
Kind = Literal["dialect", "op", "type", "attribute"]


class Trait(NamedTuple):
    name: str
    """As C++ has it among a class's bases."""
    methods: frozenset[str]
    needs: tuple[str, ...]
    """The names of other traits."""


class Definition(NamedTuple):
    """A record that becomes a C++ class."""

    kind: Kind
    name: str
    """As the IR has it."""
    namespace: str
    class_name: str
    line: int
    traits: tuple[Trait, ...] = ()
    storage: str = ""
    """The class that holds the parameters of a type or an attribute, if that is not generated."""

    @property
    def qualified(self) -> str:
        return "::".join(["", *filter(None, self.namespace.split("::")), self.class_name])


class Records:
    def __init__(self, dump: str) -> None:
        self._all: dict[str, Any] = json.loads(dump, strict=False)

    def every(self, class_: str) -> list[Record]:
        """In the order of their names, as TableGen's output has them."""
        return [self._all[name] for name in sorted(self._all["!instanceof"].get(class_, ()))]

    def own(self, class_: str) -> list[Record]:
        return [record for record in self.every(class_) if line_of(record)]

    def is_own(self, name: str) -> bool:
        return name in self._all and bool(line_of(self._all[name]))

    def dialects(self) -> list[Definition]:
        return [
            Definition("dialect", each["name"], each["cppNamespace"], each["!name"].replace("_", ""), line_of(each))
            for each in self.own("Dialect")
        ]

    def ops(self) -> Iterator[tuple[str, Definition]]:
        """Each with the name of its dialect."""
        for op in self.own("Op"):
            dialect = self._all[op["opDialect"]["def"]]["name"]
            prefix, _, rest = op["!name"].partition("_")
            class_name = rest if prefix and rest else op["!name"]
            name = f"{dialect}.{op['opName']}"
            yield dialect, Definition("op", name, op["cppNamespace"], class_name, line_of(op), self._traits(op))

    def types_and_attributes(self) -> Iterator[tuple[str, Definition]]:
        kinds: dict[Kind, tuple[str, str]] = {"attribute": ("AttrDef", "#"), "type": ("TypeDef", "!")}
        for kind, (class_, sign) in kinds.items():
            for each in self.own(class_):
                dialect, class_name = self._all[each["dialect"]["def"]], each["cppClassName"]
                name = f"{sign}{dialect['name']}.{each['mnemonic']}" if each["mnemonic"] else class_name
                is_handwritten = each["parameters"]["args"] and not each["genStorageClass"]
                storage = f"{each['storageNamespace']}::{each['storageClass']}" if is_handwritten else ""
                place = (dialect["cppNamespace"], class_name, line_of(each))
                yield dialect["name"], Definition(kind, name, *place, self._traits(each), storage)

    def _traits(self, record: Record) -> tuple[Trait, ...]:
        return tuple(dict.fromkeys(self._expanded(record["traits"])))

    def _expanded(self, references: list[Record]) -> Iterator[Trait]:
        for trait in (self._all[each["def"]] for each in references):
            if "TraitList" in trait["!superclasses"]:
                yield from self._expanded(trait["traits"])
            elif "NativeTrait" in trait["!superclasses"]:
                needs = list(self._expanded([*trait.get("baseInterfaces", ()), *trait.get("dependentTraits", ())]))
                methods = frozenset(self._all[each["def"]]["name"] for each in trait.get("methods", ()))
                name = "::".join(filter(None, (trait["cppNamespace"], trait["trait"])))
                yield from (*needs, Trait(name, methods, tuple(each.name for each in needs)))


def line_of(record: Record) -> int:
    """In the joined text. It is 0 for a record of MLIR's."""
    places = (place.rpartition(":") for place in record["!locs"])
    return next((int(line) for file, _, line in places if file == JOINED), 0)
