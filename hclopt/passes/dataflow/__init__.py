"""Streams, and the kernels that run side by side in a `dataflow` function."""

PASSES = {
    "lower-grid-maps": "passes.dataflow.lower_grid_maps:LowerGridMaps",
    "lower-streams": "passes.dataflow.lower_streams:LowerStreams",
    "unbound-streams": "passes.dataflow.unbound_streams:UnboundStreams",
}
