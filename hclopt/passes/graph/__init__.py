"""Compiles a whole graph of tensor ops at once: `reading`, `fusion`, `planning`, then `program`."""

PASSES = {
    "compile-graphs": "passes.graph.compile_graphs:CompileGraphs",
    "fuse-elementwise": "passes.graph.fuse_elementwise:FuseElementwise",
}
