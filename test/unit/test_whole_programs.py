"""Each pipeline keeps what random programs do, by the interpreter's account. HCLOPT_SEEDS sets their number."""

import os
import random

import numpy as np
import pytest
import whole_programs
from support import as_hardware, needs_headers

import hclopt
from hclopt.checking.behaviour import Behaviour, Input, Seen, Version
from hclopt.checking.pair import Original
from hclopt.checking.pools import Pools, Style
from hclopt.checking.snapshot import Snapshot
from hclopt.interpreter.faults import TooLong, Undefined
from hclopt.interpreter.values import Lanes
from hclopt.runtime.options import Invocation

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 16)))
ONCE_FAILING = [
    9,
    36,
    835,
    10097,
    10099,
    10130,
    20800,
    21110,
    21144,
    21730,
    30158,
    30366,
    41007,
    41057,
    44443,
    45204,
    45250,
    47593,
    47698,
    60594,
    60625,
    70356,
    72200,
    82222,
    102188,
]
PIPELINES = ["lower-llvm", "optimize", "cleanup", "lower-hcl,bufferize"]
# Programs add the first integer to the extents that they hide. Below 0 few are defined, but those have empty loops.
INPUTS = [(style, 0) for style in (Style.SIGNED, Style.EXTREME, Style.ANY, Style.EXTREME, Style.PLAIN)]
INPUTS += [(Style.SIGNED, shift) for shift in (-1, -2, -4)]
DTYPES = [f"{element[0]}{int(element[1:]) // 8}" for element, _ in whole_programs.ARGUMENTS.values()]


class Oracle:
    def __init__(self, text, seed):
        self.text, self.module = text, hclopt.parse(text)
        with self.module._context, np.errstate(all="ignore"), self.module._unit.root.location:
            self._snapshot = Snapshot(self.module._unit)
            top = self._snapshot.functions["@top"]
            self._original = Original(Version(top, self._snapshot.machine(), ()), Invocation())
            self._cases = list(self._defined_cases(Pools([top]), random.Random(seed)))

    def _defined_cases(self, pools, generator):
        for style, shift in INPUTS:
            values = [
                pools.lanes(each.element, each.shape, generator, style) for each in self._original.version.parameters
            ]
            values[0].put(0, shift)
            try:
                yield self._original.case(Input(tuple(values)), 400_000)
            except (Undefined, TooLong):
                continue

    def check(self, call, route):
        if not self._cases:
            pytest.skip("it is undefined or too long on every input")
        for case in self._cases:
            arrays = [lanes.values.astype(dtype) for lanes, dtype in zip(case.given.values, DTYPES, strict=True)]
            call(*arrays)
            with self.module._context, np.errstate(all="ignore"):
                kinds = [each.element for each in self._original.version.parameters]
                seen = [Seen(Lanes(array.astype(kind.dtype)), kind) for array, kind in zip(arrays, kinds, strict=True)]
                finding = self._original.judge(case, Behaviour([], dict(enumerate(seen)), ""))
            assert finding is None, f"{route}: {finding.difference}"


@pytest.mark.parametrize("seed", [*SEEDS, *ONCE_FAILING])
def test_on_the_cpu(seed):
    oracle = Oracle(whole_programs.text(seed), seed)
    for pipeline in PIPELINES:
        level = random.Random(f"{seed} {pipeline}").choice([0, 0, 2, 3])
        oracle.check(oracle.module.compile("top", pipeline=pipeline, opt_level=level), f"{pipeline} -O{level}")


@needs_headers
@pytest.mark.parametrize("seed", [*SEEDS[::4], 45244, 81640])
def test_as_hardware(seed, tmp_path):
    oracle = Oracle(whole_programs.text(seed, for_hardware=True), seed)
    oracle.check(as_hardware(oracle.text, len(DTYPES), tmp_path), "hls")
