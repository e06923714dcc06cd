"""The action of `--emit=hls`: one C++ file, or a project around it."""

from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.native.bindings import ir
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
            "bench.cpp": self._bench(top, unit),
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

    def _bench(self, top: Function, prepared: Unit) -> str:
        """Its answers come from the program as it was read."""
        from hclopt.runtime.execution import Execution, Runner
        from hclopt.targets.hls import stimuli, stream_ports
        from hclopt.targets.hls.bench import Bench, Run

        unit, texts, ports = self._original, self.invocation.arguments, stream_ports.survey(top.op)
        free = {n for n in range(len(ops.body(top.op).arguments)) if not texts or texts[n : n + 1] == ("random",)}

        def entry_of(each: Unit) -> ir.Operation:
            function = entry.find_function(each.root, self._path)
            return stream_ports.wrap(function, ports, ports.keys() - free) if ports else function

        # Only the passes put a stream's writer before its reader, as the interpreter needs.
        copy = (prepared if ops.walk(prepared.root, streams.DIRECTIONS) else unit).clone()
        design.copy_depths(top.op.parent, unit.root)
        execution = Execution.of(
            unit.root, self.invocation._replace(entry=ops.symbol_path(entry_of(unit))), or_random=True
        )
        self.supervisor.announce("choosing the inputs of the test bench")
        inputs = stimuli.Stimuli(entry_of(copy), execution, free, stimuli.delicate_arguments(top.op)).choose(
            self.report
        )
        Executor(self.report).run(resolve.pipeline(lowering_for_run(unit)), unit.root)
        runner = Runner(self.code, self.report, self.supervisor)
        program = runner.compile(unit.module, execution)
        runs = [
            Run(values, runner.call(program, execution._replace(values=values), True, is_last=values is inputs[-1]))
            for values in inputs
        ]
        return Bench(top, execution.entry, runs, ports).text(self.invocation)
