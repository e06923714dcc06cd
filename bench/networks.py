"""Well-known architectures with seeded random weights, and the forms in which each is measured."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import transformers

Inputs = tuple[torch.Tensor, ...]
_VOCABULARY = 4000


class Form(NamedTuple):
    build: Callable[[], torch.nn.Module]
    cases: Callable[[], list[Inputs]]
    """One library serves them all. The first is traced."""
    dynamic: tuple[int, ...] = ()
    """These dimensions of the inputs that have them."""
    numbers: str = "f32"
    """Or bf16, int8 weights, int8 dynamic, int8 static."""


class _FirstOutput(torch.nn.Module):
    """With a cache, also gives the keys and values that the next step needs."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, given: torch.Tensor, *more: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if len(more) < 2:
            return (self.inner(given, *more)[0],)
        cache = transformers.DynamicCache(list(zip(more[::2], more[1::2], strict=True)))
        first = self.inner(given, past_key_values=cache)[0]
        return first, *(each for layer in cache.layers for each in (layer.keys, layer.values))


def _named(name: str, **settings: Any) -> Callable[[], torch.nn.Module]:
    return lambda: _FirstOutput((class_ := getattr(transformers, name))(class_.config_class(**settings)))


class _UNet(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        nn = torch.nn

        def twice(*widths: int) -> torch.nn.Module:
            pairs = (widths, (widths[1], widths[1]))
            return nn.Sequential(*(each for pair in pairs for each in (nn.Conv2d(*pair, 3, padding=1), nn.ReLU())))

        self.down = nn.ModuleList([twice(3, 32), twice(32, 64), twice(64, 128)])
        self.widen = nn.ModuleList([nn.ConvTranspose2d(128, 64, 2, 2), nn.ConvTranspose2d(64, 32, 2, 2)])
        self.up, self.last = nn.ModuleList([twice(128, 64), twice(64, 32)]), nn.Conv2d(32, 2, 1)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor]:
        skipped = []
        for layer in self.down:
            skipped.append(x := layer(torch.max_pool2d(x, 2) if skipped else x))
        for widen, layer, other in zip(self.widen, self.up, skipped[-2::-1], strict=True):
            x = layer(torch.cat([other, widen(x)], 1))
        return (self.last(x),)


def _images(*batches: int, side: int = 224) -> Callable[[], list[Inputs]]:
    return lambda: [(torch.randn(batch, 3, side, side),) for batch in batches]


def _tokens(length: int) -> Callable[[], list[Inputs]]:
    return lambda: [(torch.randint(_VOCABULARY, (1, length)),)]


def _padded(*shapes: tuple[int, int]) -> Callable[[], list[Inputs]]:
    def one(batch: int, length: int) -> Inputs:
        return torch.randint(_VOCABULARY, (batch, length)), (torch.rand(batch, length).cummax(1)[0] < 0.995).long()

    return lambda: [one(*shape) for shape in shapes]


def _steps(layers: int, *pasts: int) -> Callable[[], list[Inputs]]:
    return lambda: [(*_tokens(1)()[0], *(torch.randn(1, 4, past, 64) for _ in range(2 * layers))) for past in pasts]


def _llama(layers: int, width: int = 512) -> Callable[[], torch.nn.Module]:
    sizes = {"hidden_size": width, "intermediate_size": width * 11 // 4, "num_attention_heads": width // 64}
    return _named("LlamaForCausalLM", num_hidden_layers=layers, num_key_value_heads=4, vocab_size=8000, **sizes)


def _bert(layers: int) -> Callable[[], torch.nn.Module]:
    return _named(
        "BertModel", hidden_size=384, intermediate_size=1536, num_hidden_layers=layers, vocab_size=_VOCABULARY
    )


def _resnet(depth: int, last: int) -> Callable[[], torch.nn.Module]:
    sizes = {"hidden_sizes": [64, 128, 256, last], "depths": [depth] * 4, "num_labels": 1000}
    return _named("ResNetForImageClassification", layer_type="basic", **sizes)


DEPLOYED = {
    "BERT, any length": Form(_bert(3), _padded((1, 40), (1, 11), (1, 200)), (1,)),
    "BERT, any batch and length": Form(_bert(3), _padded((5, 27), (2, 120)), (0, 1)),
    "ResNet, any batch": Form(_resnet(1, 256), _images(4, 1, side=128), (0,)),
    "Llama, growing cache": Form(_llama(3), _steps(3, 20, 700), (2,)),
    "Llama, int8 weights": Form(_llama(3, 768), _steps(3, 63), numbers="int8 weights"),
    "BERT, int8 dynamic": Form(_bert(3), _tokens(128), numbers="int8 dynamic"),
    "ResNet, int8 static": Form(_resnet(1, 256), _images(1, side=128), numbers="int8 static"),
    "BERT, bf16": Form(_bert(3), _tokens(128), numbers="bf16"),
}
_TINY = {"hidden_size": 192, "intermediate_size": 768, "num_attention_heads": 3, "num_labels": 1000}
STATIC = {
    "Llama, one token": Form(_llama(6), _steps(6, 127)),
    "Llama, 128 tokens": Form(_llama(6), _tokens(128)),
    "MiniLM": Form(_bert(6), _tokens(128)),
    "MobileNetV2": Form(_named("MobileNetV2ForImageClassification", tf_padding=False, num_labels=1000), _images(1)),
    "ResNet-18": Form(_resnet(2, 512), _images(1)),
    "U-Net": Form(_UNet, _images(1, side=128)),
    "ViT-tiny": Form(_named("ViTForImageClassification", **_TINY), _images(1)),
}
_GPT2 = {"n_embd": 384, "n_layer": 4, "n_head": 6, "vocab_size": 8000, "bos_token_id": 0, "eos_token_id": 0}
_REGNET = {"hidden_sizes": [48, 104, 208, 440], "depths": [1, 3, 6, 6], "groups_width": 8}
_CONVNEXT = {"hidden_sizes": [48, 96, 192, 384], "depths": [2, 2, 6, 2]}
_T5 = {"d_model": 384, "d_ff": 1024, "num_layers": 4, "num_heads": 6, "vocab_size": 8000}
NOT_TUNED_ON = {
    "ConvNeXt": Form(_named("ConvNextForImageClassification", **_CONVNEXT), _images(1)),
    "GPT-2": Form(_named("GPT2LMHeadModel", **_GPT2), _tokens(128)),
    "RegNet": Form(_named("RegNetForImageClassification", **_REGNET), _images(1)),
    "T5 encoder": Form(_named("T5EncoderModel", **_T5), _tokens(128)),
}
