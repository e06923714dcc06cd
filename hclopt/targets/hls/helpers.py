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
_HEADERS_FOR_TURNS = ("cstdio", "cstdlib", "deque", "future", "thread", "vector")
_TAKES_TURNS = "HCLOPT_REGION()"
_HALF = """// The vendor's open headers leave this type out.
#if !defined(__SYNTHESIS__) && !__has_include(<hls_half.h>)
#define half _Float16
#endif"""
_DEFAULT_MOST_BITS = 1024
_DEFINED_NAME = re.compile(r"^(?:template|inline) .*?(\w+)(?:\(| \{)", re.MULTILINE)
_USED_NAME = re.compile(r"hclopt::(\w+)")


@functools.cache
def _definitions() -> dict[str, str]:
    paragraphs = Path(__file__).with_name("helpers.h").read_text().strip().split("\n\n")
    return {name[1]: text for text in paragraphs if (name := _DEFINED_NAME.search(text))}


def _helpers_for(code: str) -> set[str]:
    used = set(_USED_NAME.findall(code))
    for name, text in reversed(_definitions().items()):
        if name in used:
            used.update(_USED_NAME.findall(text))
    return used


def preamble(code: str, included: str = "", most_bits: int = 0) -> str:
    """The includes and the helpers that the code needs, beyond those of the code that is `included` before it."""
    needed, lines = _helpers_for(code) - _helpers_for(included), []
    helpers = "\n".join(text for name, text in _definitions().items() if name in needed)
    if most_bits > _DEFAULT_MOST_BITS:
        lines.append(f"#define AP_INT_MAX_W {2048 if most_bits <= 2048 else 4096}")
    lines += [f"#include <{header}>" for header, sign in _HEADERS.items() if re.search(sign, helpers + code)]
    if re.search(_HEADERS["hls_math.h"], code):
        lines.append(_HALF)
    if _TAKES_TURNS in code:
        includes = (f"#include <{header}>" for header in _HEADERS_FOR_TURNS)
        lines += ["#ifndef __SYNTHESIS__", *includes, "#endif\n", Path(__file__).with_name("turns.h").read_text()]
    lines += [f"#undef {name}" for name in possible_macros(code)]
    text = "\n".join(lines).rstrip() + "\n\n"
    return f"{text}namespace hclopt {{\n{helpers}\n}}\n\n" if helpers else text
