"""No output replaces something that the run reads, or another output."""

import itertools
import os
from collections.abc import Iterator

from hclopt.debug import SAVED_FILE
from hclopt.process.request import Request
from hclopt.support import files


def objections(request: Request) -> Iterator[str]:
    outputs = _outputs(request)
    sources = ["/dev/stdin" if path == "-" else path for path in request.inputs]
    for flag, path in outputs.items():
        protected = request.other_inputs
        if flag != "-o" or not _writes_the_ir(request):
            protected = [*protected, *sources]
        for read in protected:
            if files.is_same_file(path, read):
                yield f"{flag} would overwrite the input {read}"
    for (first, path), (second, other) in itertools.combinations(outputs.items(), 2):
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if os.path.realpath(path) == os.path.realpath(other) and not is_device:
            yield f"{first} and {second} would both write {path}"
    for path in _earlier_temporaries(request.debugging.save_temps):
        if any(files.is_same_file(path, source) for source in sources):
            yield f"--save-temps would remove the input {path}"


def _outputs(request: Request) -> dict[str, str]:
    """The path that each flag writes."""
    task, emitting = request.task, request.task.emitting
    watching = task.passes.instruments.watching
    written = {
        "-o": emitting.output if emitting.output != "-" else None,
        "--results": task.running.results,
        "--trace": task.running.trace,
        "--log-actions-to": watching.log_actions_to,
        "--profile-actions-to": watching.profile_actions_to,
        "--remarks-output-file": watching.remarks_path,
        "--header": emitting.header_path if emitting.header and not request.is_batch else None,
        "--mlir-generate-reproducer": task.generate_reproducer,
        "--mlir-pass-pipeline-crash-reproducer": request.debugging.crash_reproducer,
    }
    return {flag: path for flag, path in written.items() if path and path != "-"}


def _writes_the_ir(request: Request) -> bool:
    """As with mlir-opt, the IR may take the place of the file that it came from."""
    writes_something_else = request.task.print_pipeline or request.debugging.reduce or request.only_lists
    return request.task.emitting.emit in ("mlir", "bytecode") and not writes_something_else


def _earlier_temporaries(folder: str | None) -> list[str]:
    if not folder or not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in os.listdir(folder) if SAVED_FILE.fullmatch(name)]
