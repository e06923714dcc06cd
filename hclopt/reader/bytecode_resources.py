"""The external resources of a bytecode file, which the bindings neither show nor write."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from hclopt.reader.source import BYTECODE_MAGIC

Value = bool | bytes
Groups = dict[bytes, dict[bytes, Value]]

_STRINGS, _DATA, _INDEX = 0, 5, 6
_BLOB, _BOOL, _STRING = 0, 1, 2
_IS_ALIGNED = 0x80
_PADDING = b"\xcb"


class _Section(NamedTuple):
    data: bytes
    alignment: int = 1


class _Reader(io.BytesIO):
    def byte(self) -> int:
        return self.read(1)[0]

    def number(self) -> int:
        """The trailing zeros of the first byte count the bytes that follow."""
        if (first := self.byte()) == 0:
            return int.from_bytes(self.read(8), "little")
        length = (first & -first).bit_length()
        return int.from_bytes(bytes([first]) + self.read(length - 1), "little") >> length

    def aligned(self, alignment: int, size: int) -> bytes:
        self.seek(-self.tell() % alignment, io.SEEK_CUR)
        return self.read(size)


class _Writer(io.BytesIO):
    def numbers(self, *values: int) -> None:
        for value in values:
            length = max(1, -(-value.bit_length() // 7))
            self.write(((value << length) | (1 << (length - 1))).to_bytes(length, "little"))

    def aligned(self, alignment: int, data: bytes) -> None:
        self.write(_PADDING * (-self.tell() % alignment))
        self.write(data)


def read(bytecode: bytes) -> Groups:
    """Blobs are left out. So is everything in a damaged file, which the native reader goes on to report."""
    groups: Groups = {}
    try:
        _, sections = _split(bytecode)
        index = _Reader(sections[_INDEX].data)
        if not (group_count := index.number()):
            return groups
        strings, data = _strings(sections), _Reader(sections[_DATA].data)
        for _ in range(group_count):
            group = strings[index.number()]
            for key, size, kind in _entries(index):
                entry = _Reader(data.read(size))
                if kind != _BLOB:
                    value = bool(entry.byte()) if kind == _BOOL else strings[entry.number()]
                    groups.setdefault(group, {})[strings[key]] = value
    except (IndexError, KeyError, OverflowError, ZeroDivisionError):
        return {}
    return groups


def attach(bytecode: bytes, groups: Groups) -> bytes:
    """`bytecode` is fresh from the bindings, so its only resources are the dialects' blobs."""
    header, sections = _split(bytecode)
    strings, index, data = _strings(sections), _Writer(), _Writer()

    def interned(string: bytes) -> int:
        strings.append(string)
        return len(strings) - 1

    index.numbers(len(groups))
    for group, entries in groups.items():
        index.numbers(interned(group), len(entries))
        for key, value in entries.items():
            start = data.tell()
            if isinstance(value, bool):
                data.write(bytes([value]))
            else:
                data.numbers(interned(value))
            index.numbers(interned(key), data.tell() - start)
            index.write(bytes([_BOOL if isinstance(value, bool) else _STRING]))
    blobs = sections.get(_DATA, _Section(b""))
    if _INDEX in sections:
        _copy_blobs(_Reader(sections[_INDEX].data), _Reader(blobs.data), index, data)
    table = _Writer()
    table.numbers(len(strings), *(len(string) + 1 for string in reversed(strings)))
    table.write(b"".join(string + b"\0" for string in strings))
    sections[_STRINGS], sections[_INDEX] = _Section(table.getvalue()), _Section(index.getvalue())
    sections[_DATA] = _Section(data.getvalue(), blobs.alignment)
    return _joined(header, sections)


def _copy_blobs(old_index: _Reader, old_data: _Reader, index: _Writer, data: _Writer) -> None:
    """A blob that moves needs other padding, which counts towards its size."""
    old_index.number()
    while old_index.tell() < len(old_index.getbuffer()):
        dialect, entries = old_index.number(), list(_entries(old_index))
        index.numbers(dialect, len(entries))
        for key, size, kind in entries:
            start = data.tell()
            if size:
                alignment, length = old_data.number(), old_data.number()
                data.numbers(alignment, length)
                data.aligned(alignment, old_data.aligned(alignment, length))
            index.numbers(key, data.tell() - start)
            index.write(bytes([kind]))


def _entries(index: _Reader) -> Iterator[tuple[int, int, int]]:
    """The key, size and kind of each resource of one group."""
    for _ in range(index.number()):
        yield index.number(), index.number(), index.byte()


def _strings(sections: dict[int, _Section]) -> list[bytes]:
    table = _Reader(sections[_STRINGS].data)
    sizes = [table.number() for _ in range(table.number())]
    return [table.read(size)[:-1] for size in reversed(sizes)]


def _split(bytecode: bytes) -> tuple[bytes, dict[int, _Section]]:
    """The header, which ends with the producer's name, and the sections by their number."""
    reader = _Reader(bytecode)
    reader.seek(len(BYTECODE_MAGIC))
    reader.number()
    while reader.byte():
        pass
    header, sections = bytecode[: reader.tell()], {}
    while reader.tell() < len(bytecode):
        code, size = reader.byte(), reader.number()
        alignment = reader.number() if code & _IS_ALIGNED else 1
        sections[code & ~_IS_ALIGNED] = _Section(reader.aligned(alignment, size), alignment)
    return header, sections


def _joined(header: bytes, sections: dict[int, _Section]) -> bytes:
    writer = _Writer()
    writer.write(header)
    for code, (data, alignment) in sections.items():
        writer.write(bytes([code | _IS_ALIGNED if alignment > 1 else code]))
        writer.numbers(len(data), *([alignment] if alignment > 1 else []))
        writer.aligned(alignment, data)
    return writer.getvalue()
