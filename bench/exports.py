"""Real exports of well-known architectures, with seeded random weights. Nothing is downloaded."""

from pathlib import Path

import numpy as np
import torch
import transformers
from torch_mlir import fx

LLAMA = {"hidden_size": 512, "intermediate_size": 1408, "num_hidden_layers": 6, "vocab_size": 8000}
LLAMA |= {"num_attention_heads": 8, "num_key_value_heads": 4}
TINY = {"hidden_size": 192, "intermediate_size": 768, "num_attention_heads": 3}
IMAGE, TOKENS, NEXT_TOKEN = "image", "tokens", "next token"

TUNED_ON = {
    "Llama, one token": ("LlamaForCausalLM", LLAMA, NEXT_TOKEN),
    "Llama, 128 tokens": ("LlamaForCausalLM", LLAMA, TOKENS),
    "MiniLM": ("BertModel", {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6}, TOKENS),
    "MobileNetV2": ("MobileNetV2ForImageClassification", {"tf_padding": False, "num_labels": 1000}, IMAGE),
    "ResNet-18": (
        "ResNetForImageClassification",
        {"layer_type": "basic", "hidden_sizes": [64, 128, 256, 512], "depths": [2, 2, 2, 2], "num_labels": 1000},
        IMAGE,
    ),
    "ViT-tiny": ("ViTForImageClassification", TINY | {"num_labels": 1000}, IMAGE),
}
OTHERS = {
    "ConvNeXt": ("ConvNextForImageClassification", {"hidden_sizes": [48, 96, 192, 384], "depths": [2, 2, 6, 2]}, IMAGE),
    "GPT-2": (
        "GPT2LMHeadModel",
        {"n_embd": 384, "n_layer": 4, "n_head": 6, "vocab_size": 8000, "bos_token_id": 0, "eos_token_id": 0},
        TOKENS,
    ),
    "RegNet": (
        "RegNetForImageClassification",
        {"hidden_sizes": [48, 104, 208, 440], "depths": [1, 3, 6, 6], "groups_width": 8},
        IMAGE,
    ),
    "T5 encoder": (
        "T5EncoderModel",
        {"d_model": 384, "d_ff": 1024, "num_layers": 4, "num_heads": 6, "vocab_size": 8000},
        TOKENS,
    ),
}


class _FirstOutput(torch.nn.Module):
    """With a cache, also gives the keys and values that the next step needs."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, given: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if not past:
            return (self.inner(given)[0],)
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        first = self.inner(given, past_key_values=cache)[0]
        return first, *(each for layer in cache.layers for each in (layer.keys, layer.values))


def write(title: str, stem: Path) -> int:
    """Writes the model as .mlir and .onnx, and its arguments and results as .npz. Returns the bytes of its weights."""
    name, settings, takes = (TUNED_ON | OTHERS)[title]
    torch.manual_seed(1)
    class_ = getattr(transformers, name)
    model = _FirstOutput(class_(class_.config_class(**settings))).eval().requires_grad_(False)
    inputs = [
        torch.randn(1, 3, 224, 224) if takes == IMAGE else torch.randint(8000, (1, 128 if takes == TOKENS else 1))
    ]
    inputs += [torch.randn(1, 4, 127, 64) for _ in range(2 * LLAMA["num_hidden_layers"] * (takes == NEXT_TOKEN))]
    # Fresh biases and scales are all 0 or 1, which a compiler would fold away.
    for vector in (each for each in model.parameters() if each.ndim == 1):
        vector.add_(torch.randn_like(vector), alpha=0.05)
    for part in model.modules():
        # torch-mlir cannot export a buffer that is not persistent.
        part._non_persistent_buffers_set = set()
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum, part.training = 1.0, True
    model(*inputs)
    results = model.eval()(*inputs)
    named = {f"arg{n}": each for n, each in enumerate(inputs)} | {f"result{n}": each for n, each in enumerate(results)}
    np.savez(stem.with_suffix(".npz"), **named)
    program = torch.export.export(model, tuple(inputs))
    torch.onnx.export(program, f=stem.with_suffix(".onnx"), external_data=False, verbose=False)
    stem.with_suffix(".mlir").write_text(str(fx.export_and_import(program, output_type="linalg-on-tensors")))
    return sum(each.nbytes for each in model.parameters())
