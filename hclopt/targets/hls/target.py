"""The action of `--emit=hls`: one C++ file, or a project around it."""

from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.ir import ops
from hclopt.passes.hcl import payloads
from hclopt.reader.unit import Unit
from hclopt.runtime import entry
from hclopt.runtime.execution import Execution, Runner
from hclopt.runtime.results import Outcome
from hclopt.support import files
from hclopt.support.ledger import Ledger
from hclopt.targets.action import Output, Target, lowering_for_run
from hclopt.targets.hls import helpers, project
from hclopt.targets.hls.program import CppProgram


class Hls(Target):
    def prepare(self, unit: Unit) -> None:
        top = entry.find_function(unit.root, self.invocation.entry)
        self._path, arguments = ops.symbol_path(top), list(ops.body(top).arguments)
        returned = ops.terminator(ops.body(top)).operands if len(ops.blocks(top)) == 1 else ()
        self._returned_arguments = {n: arguments.index(value) for n, value in enumerate(returned) if value in arguments}
        if self.options.hls_project is not None:
            self._original = unit.clone()
        if "sym_visibility" in top.attributes:
            del top.attributes["sym_visibility"]
        entry.protect_tensors(top, [ops.is_tensor(value.type) for value in arguments])

    def lowering(self, unit: Unit) -> str:
        return "prepare-hls"

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("writing C++")
        payloads.convert_all(unit.root)
        for op in ops.walk(unit.root, ("memref.dealloc",)):
            op.erase()
        program = CppProgram(entry.find_function(unit.root, self._path), self._returned_arguments, self.report)
        top, folder = program.top, self.options.hls_project
        code = program.text(list(project.interface(top.ports)) if folder is not None else ())
        kernel = helpers.preamble(code) + code
        if folder is None:
            return Output(kernel.encode())
        execution, outcome = self._run_original()
        texts = {
            "kernel.cpp": kernel,
            "kernel.h": project.header(top),
            "bench.cpp": project.bench(top, execution.entry, execution.values, outcome, self.invocation),
            "run.tcl": project.script(top, self.options),
            "Makefile": project.makefile(),
        }
        ledger, companions = Ledger(folder), []
        for name, text in texts.items():
            ledger.check(name, data := text.encode())
            companions += [(ledger.path(name), data), ledger.note(name, data)]
        files.make_folder(folder)
        return Output(companions=tuple(companions))

    def _run_original(self) -> tuple[Execution, Outcome]:
        unit, runner = self._original, Runner(self.code, self.report, self.supervisor)
        execution = Execution.of(unit.root, self.invocation, or_random=True)
        Executor(self.report).run(resolve.pipeline(lowering_for_run(unit)), unit.root)
        return execution, runner.call(runner.compile(unit.module, execution), execution, read_back=True)
