"""The action of `--emit=hls`: one C++ file, or a project around it."""

from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.ir import ops
from hclopt.passes.hcl import payloads
from hclopt.reader.unit import Unit
from hclopt.runtime import entry
from hclopt.support import files
from hclopt.support.ledger import Ledger
from hclopt.targets.action import Output, Target, lowering_for_run
from hclopt.targets.hls import design, helpers, project
from hclopt.targets.hls.functions import Function
from hclopt.targets.hls.program import CppProgram


class Hls(Target):
    def prepare(self, unit: Unit) -> None:
        if self.options.hls_project is not None:
            self._original = unit.clone()
        top = design.choose_top(unit.root, self.invocation.entry)
        self._path, arguments = ops.symbol_path(top), list(ops.body(top).arguments)
        returned = ops.terminator(ops.body(top)).operands if len(ops.blocks(top)) == 1 else ()
        self._returned_arguments = {n: arguments.index(value) for n, value in enumerate(returned) if value in arguments}

    def lowering(self, unit: Unit) -> str:
        return design.LOWERING

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("writing C++")
        payloads.convert_all(unit.root)
        for op in ops.walk(unit.root, ("memref.dealloc",)):
            op.erase()
        program = CppProgram(entry.find_function(unit.root, self._path), self._returned_arguments, self.report)
        top, folder = program.top, self.options.hls_project
        code = program.text(has_interface=folder is not None)
        kernel = helpers.preamble(code, most_bits=program.most_bits) + code
        if folder is None:
            return Output(kernel.encode())
        texts = {
            "kernel.cpp": kernel,
            "kernel.h": project.header(top, program.most_bits),
            "bench.cpp": self._bench(top),
            "hls_config.cfg": project.configuration(top, self.options),
            "run.tcl": project.script(top, self.options),
            "Makefile": project.makefile(),
        }
        ledger, companions = Ledger(folder), []
        for name, text in texts.items():
            ledger.check(name, data := text.encode())
            companions += [(ledger.path(name), data), ledger.note(name, data)]
        files.make_folder(folder)
        return Output(companions=tuple(companions))

    def _bench(self, top: Function) -> str:
        """Its answers come from the program as it was read."""
        from hclopt.runtime.execution import Execution, Runner
        from hclopt.targets.hls import stimuli, stream_ports
        from hclopt.targets.hls.bench import Bench, Run

        unit, path, texts = self._original, self._path, self.invocation.arguments
        free = {n for n, text in enumerate(texts) if text == "random"}
        free = free if texts else set(range(len(ops.body(top.op).arguments)))
        design.copy_depths(top.op.parent, unit.root)
        if ports := stream_ports.survey(top.op):
            path = ops.symbol_path(stream_ports.wrap(entry.find_function(unit.root, path), ports, ports.keys() - free))
        execution = Execution.of(unit.root, self.invocation._replace(entry=path), or_random=True)
        self.supervisor.announce("choosing the inputs of the test bench")
        copy, delicate = unit.clone(), stimuli.delicate_arguments(top.op)
        inputs = stimuli.Stimuli(entry.find_function(copy.root, path), execution, free, delicate).choose(self.report)
        Executor(self.report).run(resolve.pipeline(lowering_for_run(unit)), unit.root)
        runner = Runner(self.code, self.report, self.supervisor)
        program = runner.compile(unit.module, execution)
        runs = [
            Run(values, runner.call(program, execution._replace(values=values), True, is_last=values is inputs[-1]))
            for values in inputs
        ]
        return Bench(top, execution.entry, runs, ports).text(self.invocation)
