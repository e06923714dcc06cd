"""isl, imported when the first question is asked."""

import functools
from typing import Any

# A hostile set can take isl exponential time. Ordinary questions take a thousandth of this.
_MOST_OPERATIONS = 1_000_000


@functools.cache
def _isl() -> tuple[Any, Any]:
    import islpy

    context = islpy.Context()
    context.set_max_operations(_MOST_OPERATIONS)
    return islpy, context


def is_empty(text: str) -> bool:
    """False where isl gives up."""
    islpy, context = _isl()
    context.reset_operations()
    try:
        return bool(islpy.Set.read_from_str(context, text).is_empty())
    except islpy.Error as error:
        if "maximal number of operations" in str(error):
            return False
        raise
