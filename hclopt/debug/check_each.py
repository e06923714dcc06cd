"""`--check-each`: runs the program after every pass, and names the first that changes what it does."""

import contextlib
import importlib
import itertools
import os
import pickle
import re
from collections.abc import Iterator
from typing import NamedTuple

from hclopt.debug.watchers import short_name
from hclopt.engine import tree
from hclopt.engine.executor import Executor
from hclopt.hcl.dialect import KEEP_SIGNATURE
from hclopt.ir import ops
from hclopt.ir.inventory import find
from hclopt.job import Job, Watcher
from hclopt.runtime import comparison, entry
from hclopt.runtime.elements import Array
from hclopt.support import files, heap
from hclopt.support.diagnostics import HcloptError, note
from hclopt.support.supervisor import Announce, Child

BLAME = "changes what the program does"


class _Behaviour(NamedTuple):
    values: dict[str, Array]
    printed: str
    failure: str = ""
    could_compile: bool = True


class CheckEach(Watcher):
    def start(self, job: Job) -> None:
        importlib.import_module("hclopt.runtime.jit")  # Once here, not in every child.
        original = entry.find_function(job.root, job.options.entry)
        self._unpinned = {name: ops.attribute(original, name) for name in ("sym_visibility", KEEP_SIGNATURE)}
        self._entry, self._arguments = job.entry_and_arguments()
        self._text = job.text()
        self._reference = self._observe(job, heap_filler=0x55)
        if self._reference.failure:
            raise HcloptError(f"--check-each cannot run the input itself: {self._reference.failure}")
        if difference := self._difference(job, self._observe(job, heap_filler=0xA6)):
            raise HcloptError(
                f"--check-each needs a program that does the same each time, but {difference}",
                self._entry.position,
                "it may read memory that it never wrote",
            )

    @contextlib.contextmanager
    def around(self, job: Job, step: tree.Step) -> Iterator[None]:
        yield
        before, self._text = self._text, job.text()
        if before == self._text:
            return
        behaviour = self._observe(job, heap_filler=0x55)
        if not behaviour.could_compile:
            job.report(note(f"--check-each cannot run the program after {short_name(step)}: {behaviour.failure}"))
        elif difference := self._difference(job, behaviour):
            help = "--reduce shrinks the input; --save-temps keeps the IR before and after"
            raise HcloptError(f"{short_name(step)} {BLAME}: {difference}", self._entry.position, help)

    def finish(self, job: Job) -> None:
        """The output is not to show that the entry function was pinned."""
        for function in () if job.options.run else find(job.root, ops.FUNCTIONS):
            for name, value in self._unpinned.items() if ops.symbol_path(function) == self._entry.path else ():
                if value is not None:
                    function.attributes[name] = value
                elif name in function.attributes:
                    del function.attributes[name]

    def _difference(self, job: Job, behaviour: _Behaviour) -> str:
        if behaviour.failure:
            return behaviour.failure
        for got, wanted in itertools.zip_longest(*(each.printed.split("\n") for each in (behaviour, self._reference))):
            if got != wanted:
                return f"it prints {got!r} instead of {wanted!r}"
        return next(
            comparison.differences(behaviour.values, self._reference.values, job.options.rtol, job.options.atol), ""
        )

    def _observe(self, job: Job, heap_filler: int) -> _Behaviour:
        """In a child process, which has its own copy of the IR to use up, and may crash."""

        def work(announce: Announce) -> int:
            job.announce = announce
            job.lower(Executor(lambda _: None))
            # So that reading memory that was never written shows.
            heap.fill_fresh_memory(heap_filler)
            pickle.dump(job.execute(self._entry, self._arguments, read_back=True).named(), values)
            return 0

        job.announce("checking the results")
        with files.scratch_file() as values, files.scratch_file() as printed, files.scratch_file() as said:
            ending = Child(work, redirect={1: printed.fileno(), 2: said.fileno()}).wait()
            output = re.sub(r"0x[0-9a-f]{6,}", "0x...", files.contents(printed).decode(errors="replace"))
            if data := files.contents(values):
                return _Behaviour(pickle.loads(data), output)
            error = re.search(r"error: (.*)", files.contents(said).decode(errors="replace"))
        failure = (
            error[1] if error and ending.is_explained else ending.obituary(os.devnull).message if ending.status else ""
        )
        return _Behaviour({}, output, failure or "it exits", could_compile=ending.was_in_program or not ending.activity)
