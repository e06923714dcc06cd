"""Exports a network as its users would: with torch-mlir or to ONNX, and with ONNX Runtime's quantiser."""

import copy
import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from torch_mlir import fx

from bench import networks
from bench.networks import Inputs


class _InBf16(torch.nn.Module):
    """Its arguments and results are of types that numpy has."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = copy.deepcopy(inner).bfloat16()

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(each.float() for each in self.inner(tokens))


class _WithInt8Weights(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.register_buffer("unit", layer.weight.abs().amax(1, keepdim=True) / 127)
        self.register_buffer("weight", torch.round(layer.weight / self.unit).to(torch.int8))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(x, self.weight.float() * self.unit)


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, feed: dict[str, np.ndarray]) -> None:
        self._feeds = [feed]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self._feeds.pop() if self._feeds else None


def _as_if_trained(model: torch.nn.Module, inputs: Inputs) -> torch.nn.Module:
    model.eval().requires_grad_(False)
    # Fresh biases and scales are all 0 or 1, which a compiler would fold away.
    for vector in (each for each in model.parameters() if each.ndim == 1):
        vector.add_(torch.randn_like(vector), alpha=0.05)
    for part in model.modules():
        # torch-mlir cannot export a buffer that is not persistent.
        part._non_persistent_buffers_set = set()
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum, part.training = 1.0, True
    model(*inputs)
    return model.eval()


def _exported(model: torch.nn.Module, inputs: Inputs, dynamic: tuple[int, ...]) -> torch.export.ExportedProgram:
    shapes = torch.export.ShapesCollection()
    for each in inputs:
        shapes[each] = {n: torch.export.Dim.DYNAMIC for n in dynamic if n < each.ndim}
    return torch.export.export(model, inputs, dynamic_shapes=shapes if dynamic else None)


def _quantise(path: Path, inputs: Inputs, is_static: bool) -> list[np.ndarray]:
    """Returns the results of the unoptimised graph."""
    model = onnx.load(path)
    # The quantiser would trust the shapes of weights that it transposes.
    model.graph.ClearField("value_info")
    onnx.save(model, path)
    feed = {each.name: given.numpy() for each, given in zip(model.graph.input, inputs, strict=True)}
    if is_static:
        quantization.quantize_static(path, path, _Calibration(feed), activation_type=quantization.QuantType.QUInt8)
    else:
        quantization.quantize_dynamic(path, path, op_types_to_quantize=["MatMul"])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, feed)


def write(title: str, stem: Path) -> None:
    """Writes STEM.onnx for the peers, STEM.N.npz with each case, and STEM.json, which names the file for hclopt."""
    form = (networks.DEPLOYED | networks.STATIC | networks.NOT_TUNED_ON)[title]
    torch.manual_seed(1)
    cases, source = form.cases(), stem.with_suffix(".onnx")
    model = _as_if_trained(form.build(), cases[0])
    for name, part in list(model.named_modules()) if form.numbers == "int8 weights" else ():
        if isinstance(part, torch.nn.Linear):
            model.set_submodule(name, _WithInt8Weights(part))
    results, program = [model(*inputs) for inputs in cases], _exported(model, cases[0], form.dynamic)
    torch.onnx.export(program, f=source, external_data=False, verbose=False)
    if form.numbers in ("int8 dynamic", "int8 static"):
        results = [_quantise(source, cases[0], form.numbers == "int8 static")]
    weights = sum(len(each.raw_data) for each in onnx.load(source).graph.initializer)
    if form.numbers == "bf16":
        program, weights = _exported(_InBf16(model), cases[0], ()), weights // 2
    # torch-mlir gets a view wrong if both batch and length are dynamic.
    if len(form.dynamic) < 2 and form.numbers not in ("int8 dynamic", "int8 static"):
        source = stem.with_suffix(".mlir")
        source.write_text(str(fx.export_and_import(program, output_type="linalg-on-tensors")))
    for number, (inputs, outputs) in enumerate(zip(cases, results, strict=True)):
        named = {f"arg{n}": each for n, each in enumerate(inputs)} | {f"result{n}": x for n, x in enumerate(outputs)}
        np.savez(f"{stem}.{number}.npz", **named)
    notes = {"source": source.name, "cases": len(cases), "weights": weights, "numbers": form.numbers}
    stem.with_suffix(".json").write_text(json.dumps(notes))
