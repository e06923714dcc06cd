"""All that one command line asks for. Nothing here imports MLIR."""

from typing import NamedTuple

from hclopt.debug import DebugOptions
from hclopt.driver.task import Task


class Listings(NamedTuple):
    list_pipelines: bool = False
    list_passes: str | None = None
    show_dialects: bool = False
    completion: str | None = None
    plugin_flags: bool = False


class Request(NamedTuple):
    inputs: tuple[str, ...] = ("-",)
    output_dir: str | None = None
    jobs: int = 1
    task: Task = Task()
    debugging: DebugOptions = DebugOptions()
    listings: Listings = Listings()
    known_flags: tuple[str, ...] = ()
    """They serve completion, and are offered in place of a misspelt pass."""
    flags_in_use: tuple[str, ...] = ()
    response_files: tuple[str, ...] = ()

    @property
    def other_inputs(self) -> list[str]:
        """What may be a file that is read, apart from the IR."""
        task = self.task
        single = (task.running.expect, task.reading.irdl_file, task.passes.config.path)
        many = (*task.invocation.arguments, *task.extensions.files, *task.code.shared_libs, *self.response_files)
        return [*filter(None, single), *many]

    @property
    def only_lists(self) -> bool:
        return self.listings != Listings()

    @property
    def is_batch(self) -> bool:
        return len(self.inputs) > 1 or self.output_dir is not None

    @property
    def executes(self) -> bool:
        has_bench = self.task.emitting.hls_project is not None
        return self.task.run or self.task.size_streams or has_bench or self.debugging.check_each

    @property
    def compiles(self) -> bool:
        return self.executes or self.task.compiles
