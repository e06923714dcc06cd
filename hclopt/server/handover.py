"""Spares a served run its second fork: the runner does the work itself, and its client is the supervisor.

The two share a file, the record. It starts with the page that tells the runner's activity, and goes on with what the
client needs to explain a crash. The client reads it only then, so a sound run costs it no import.
"""

import os
import pickle
import sys
from collections.abc import Callable

from hclopt.process.launch import Sequel
from hclopt.support.diagnostics import HcloptError
from hclopt.support.supervisor import Interrupted, SharedStatus, Supervisor, Work


class _ClientsStatus(SharedStatus):
    def __init__(self, record: int, answer: Callable[[int], None]) -> None:
        super().__init__(record)
        self._answer = answer

    def end(self, status: int) -> None:
        super().end(status)
        self._answer(status)


def hand_over(
    record: int,
    answer: Callable[[int], None],
    supervisor: Supervisor,
    work: Work,
    timeout: float | None,
    sequel: Sequel,
) -> None:
    data = bytes(SharedStatus.SIZE) + pickle.dumps((supervisor.printer, sequel))
    try:
        os.ftruncate(record, len(data))
    except OSError:
        return  # There is a limit on the size of files.
    os.pwrite(record, data, 0)
    supervisor.be_child(work, _ClientsStatus(record, answer), timeout)


def conclude(record: int, status: int, stopped_by: list[int]) -> int:
    """Runs in the client, once the runner has ended or been stopped. Returns the exit status."""
    try:
        printer, sequel = pickle.loads(os.pread(record, os.fstat(record).st_size, SharedStatus.SIZE))
    except pickle.UnpicklingError:
        return -stopped_by[0] if stopped_by else status  # The runner died before it had begun.
    ending = SharedStatus(record).ending(status)
    try:
        if stopped_by:
            raise Interrupted(stopped_by[0], ending.activity)
        return int(sequel(ending))
    except Interrupted as stop:
        return stop.end_process(printer)
    except HcloptError as error:
        return int(printer.show_failure(error))
    finally:
        sys.stderr.flush()
