"""What comes before the code in a C++ file: its includes, and the definitions of `helpers.h` that it names."""

import functools
import re
from pathlib import Path

from hclopt.targets.hls.names import possible_macros

_HEADERS = {
    "cassert": r"\bassert\(",
    "cmath": r"std::|NAN|INFINITY",
    "cstdint": "",
    "cstring": "memcpy",
    "ap_fixed.h": "ap_u?fixed<",
    "ap_int.h": "ap_u?int<",
    "hls_math.h": r"\bhalf\b",
    "hls_stream.h": "hls::stream",
}
_DEFAULT_MOST_BITS = 1024
_DEFINED_NAME = re.compile(r"^(?:template|inline) .*?(\w+)(?:\(| \{)", re.MULTILINE)
_USED_NAME = re.compile(r"hclopt::(\w+)")


@functools.cache
def _definitions() -> dict[str, str]:
    paragraphs = Path(__file__).with_name("helpers.h").read_text().strip().split("\n\n")
    return {name[1]: text for text in paragraphs if (name := _DEFINED_NAME.search(text))}


def _helpers_for(code: str) -> str:
    used = set(_USED_NAME.findall(code))
    for name, text in reversed(_definitions().items()):
        if name in used:
            used.update(_USED_NAME.findall(text))
    return "\n".join(text for name, text in _definitions().items() if name in used)


def preamble(code: str) -> str:
    """The includes and the helpers that the code needs."""
    helpers, lines = _helpers_for(code), []
    widest = max(map(int, re.findall(r"(?:int|fixed|real)<(\d+)", code)), default=0)
    if 2 * widest + 64 > _DEFAULT_MOST_BITS:
        lines.append("#define AP_INT_MAX_W 8192")
    lines += [f"#include <{header}>" for header, sign in _HEADERS.items() if re.search(sign, helpers + code)]
    lines += [f"#undef {name}" for name in possible_macros(code)]
    text = "\n".join(lines) + "\n\n"
    return f"{text}namespace hclopt {{\n{helpers}\n}}\n\n" if helpers else text
