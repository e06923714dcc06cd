"""Counts ops with upstream's pass, which is fifty times faster than a Python walk but reports only to stderr."""

import re
from collections import Counter

from hclopt.native.bindings import PassManager, ir
from hclopt.native.capture import native_stderr

_COUNT = re.compile(r'^  "(.*)" : (\d+),?$', re.MULTILINE)


def count_ops(root: ir.Operation) -> Counter[str]:
    """How often each op occurs, `root` included."""
    manager = PassManager.parse(f"{root.name}(print-op-stats{{json=true}})")
    manager.enable_verifier(False)
    with native_stderr() as captured:
        manager.run(root)
    return Counter({name: int(number) for name, number in _COUNT.findall(captured.text)})
