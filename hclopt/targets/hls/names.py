"""Makes the source's names into C++ identifiers that clash with nothing."""

import errno
import re
import signal

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
    consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete do double
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try
    typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"""
_OF_HEADERS = """main half hls std hclopt assert errno stdin stdout stderr linux unix offsetof alloca uint ulong ushort
    NULL EOF NAN SNAN INFINITY BUFSIZ INLINE FILE MAXFLOAT WEOF hclopt_bench signgam environ timezone daylight tzname
    math_errhandling sched_priority assert_perror issubnormal strdupa strndupa hclopt_region"""
_RESERVED = {*_KEYWORDS.split(), *_OF_HEADERS.split(), *errno.errorcode.values(), *signal.Signals.__members__}
_LIKE_A_HEADER_S = re.compile(
    r"(M|FP|AP|FE|FLT|L?DBL|SEEK|EXIT|CLOCKS?|LC|HUGE|MATH|CHAR|U?INT\w*|HLS|HCLOPT|RAND|BYTE|BIG|LITTLE)_[A-Z0-9]\w*[^_]"
    r"|M_E|[A-Z]+_(MAX|MIN|WIDTH)|ap_\w*[^_]|\w+(8|16|32|64|ize|ptr|diff)_t|struct\d+_t"
    r"|(l*div|time|clock|mode|off|pos|float|double|wint|locale)_t|hto[bl]e\d+|[bl]e\d+toh|pthread_\w*[^_]"
)


def identifier(wanted: str) -> str:
    name = re.sub(r"[\W_]+", "_", wanted, flags=re.ASCII)
    # One leading underscore is the program's to use only before a small letter.
    name = name if re.match("_?[a-z]|[A-Z]", name) else f"v{name}"
    return f"{name}_" if name in _RESERVED or _LIKE_A_HEADER_S.fullmatch(name) else name


def possible_macros(code: str) -> list[str]:
    """The program's own names in `code` that some header may have defined. No list of those would be complete."""
    words = dict.fromkeys(re.findall(r"\b(?:[A-Z]{3}|[A-Z]{1,2}_)\w*", code))
    return [word for word in words if word != "HLS" and identifier(word) == word]


class Names:
    """The names in a file, or with `outer` in one of its functions. Neither hides the other, whichever is first."""

    def __init__(self, outer: "Names | None" = None) -> None:
        self.taken: set[str] = set()
        self._outer, self._inner = outer, set[str]()
        self._last: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = stem = identifier(wanted)
        while name in self.taken or name in (self._outer.taken if self._outer else self._inner):
            self._last[stem] = self._last.get(stem, 0) + 1
            name = f"{stem.rstrip('_')}_{self._last[stem]}"
        self.taken.add(name)
        if self._outer:
            self._outer._inner.add(name)
        return name
