"""Writes a small PyTorch module as model.mlir, and an input with its result as model.npz."""

import numpy
import torch
from torch_mlir import fx

model = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.GELU(), torch.nn.Linear(256, 10)).eval()
x = torch.randn(8, 64)
with open("model.mlir", "w") as file:
    print(fx.export_and_import(model, x, output_type="linalg-on-tensors"), file=file)
numpy.savez("model.npz", arg0=x, result0=model(x).detach())
