"""What to do with one input. Nothing here imports MLIR."""

from typing import NamedTuple

from hclopt.engine.options import Extensions, PassOptions
from hclopt.runtime.options import CodeOptions, Invocation, RunOptions
from hclopt.targets import EmitOptions


class ReadOptions(NamedTuple):
    allow_unregistered_dialect: bool = False
    no_implicit_module: bool = False
    irdl_file: str | None = None
    repair: bool = False
    split_marker: str | None = None
    verify_roundtrip: bool = False


class MessageOptions(NamedTuple):
    verify_diagnostics: str | None = None
    werror: bool = False
    quiet: bool = False
    verbosity: str = "remarks"
    without_notes: bool = False
    stack_traces: bool = False


class Task(NamedTuple):
    reading: ReadOptions = ReadOptions()
    passes: PassOptions = PassOptions()
    emitting: EmitOptions = EmitOptions()
    code: CodeOptions = CodeOptions()
    invocation: Invocation = Invocation()
    running: RunOptions = RunOptions()
    messages: MessageOptions = MessageOptions()
    extensions: Extensions = Extensions()

    run: bool = False
    size_streams: bool = False
    print_pipeline: bool = False
    dump_pass_pipeline: bool = False
    generate_reproducer: str | None = None
    output_split_marker: str = "// -----"

    @property
    def compiles(self) -> bool:
        return self.run or self.emitting.form.is_compiled

    @property
    def lowers(self) -> bool:
        """Whether the action needs the IR in upstream's dialects."""
        return self.compiles or self.size_streams or self.emitting.emit == "hls"

    @property
    def flags_for_replay(self) -> list[str]:
        """Those without which the same IR could not be read, or the same passes not be found."""
        reading = self.reading
        wanted = {
            "--allow-unregistered-dialect": reading.allow_unregistered_dialect,
            "--no-implicit-module": reading.no_implicit_module,
            f"--irdl-file={reading.irdl_file}": reading.irdl_file,
        }
        return [*(flag for flag, is_given in wanted.items() if is_given), *self.extensions.flags]

    def writing_to(self, path: str) -> "Task":
        return self._replace(emitting=self.emitting._replace(output=path))
