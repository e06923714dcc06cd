"""No output replaces something that the run reads, or another output."""

import itertools
import os
from collections.abc import Iterator

from hclopt.debug import SAVED_FILE
from hclopt.process.request import Request
from hclopt.support import files


def objections(request: Request) -> Iterator[str]:
    task, emitting = request.task, request.task.emitting
    written = {
        "-o": emitting.output if emitting.output != "-" else None,
        "--results": task.running.results,
        "--trace": task.running.trace,
        "--header": emitting.header_path if emitting.header and not request.is_batch else None,
        "--mlir-generate-reproducer": task.generate_reproducer,
        "--mlir-pass-pipeline-crash-reproducer": request.debugging.crash_reproducer,
    }
    outputs = {flag: path for flag, path in written.items() if path}
    sources = ["/dev/stdin" if path == "-" else path for path in request.inputs]
    # As with mlir-opt, the IR may take the place of the file that it came from.
    gives_the_ir = emitting.emit in ("mlir", "bytecode") and not (task.print_pipeline or request.debugging.reduce)
    for flag, path in outputs.items():
        may_replace_source = flag == "-o" and gives_the_ir and not request.only_lists
        for read in (*request.other_inputs, *(() if may_replace_source else sources)):
            if files.is_same_file(path, read):
                yield f"{flag} would overwrite the input {read}"
    for (first, path), (second, other) in itertools.combinations(outputs.items(), 2):
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if os.path.realpath(path) == os.path.realpath(other) and not is_device:
            yield f"{first} and {second} would both write {path}"
    if folder := request.debugging.save_temps:
        for name in filter(SAVED_FILE.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
            if any(files.is_same_file(os.path.join(folder, name), source) for source in sources):
                yield f"--save-temps would remove the input {os.path.join(folder, name)}"
