"""Generates text with DistilGPT2 from the hub, and compares the tokens with those of transformers."""

import subprocess

import numpy
import torch
import transformers

import hclopt

NAME, NEW_TOKENS = "distilbert/distilgpt2", 24
model = transformers.AutoModelForCausalLM.from_pretrained(NAME).eval()
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)


class Step(torch.nn.Module):
    """From new tokens and each layer's keys and values, the next token's logits and the longer keys and values."""

    def __init__(self):
        super().__init__()
        self.model = model

    def forward(self, tokens, *past):
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        logits = self.model(tokens, past_key_values=cache, logits_to_keep=1).logits
        return logits, *(each for layer in cache.layers for each in (layer.keys, layer.values))


def cache_of(length):
    return [torch.zeros(1, model.config.n_head, length, 64) for _ in range(2 * model.config.n_layer)]


new, old = torch.export.Dim("new", max=512), torch.export.Dim("old", max=512)
shapes = ({1: new}, ({2: old},) * len(cache_of(0)))
example = (torch.zeros(1, 3, dtype=torch.long), *cache_of(5))
torch.onnx.export(Step().eval(), example, "gpt2.onnx", dynamic_shapes=shapes, verbose=False)
subprocess.run(
    ["hclopt", "gpt2.onnx", "--pipeline=optimize", "--fast-math", "--emit=shared", "-o", "gpt2.so"], check=True
)
step = hclopt.load("gpt2.so")

prompt = tokenizer("The best thing about a compiler is", return_tensors="pt")
text = prompt.input_ids[0].tolist()
tokens, cache = numpy.array([text]), [each.numpy() for each in cache_of(0)]
for _ in range(NEW_TOKENS):
    logits, *cache = step(tokens, *cache)
    tokens = logits.argmax(-1)
    text.append(tokens.item())
print(tokenizer.decode(text))
wanted = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=tokenizer.eos_token_id)
assert text == wanted[0].tolist()
print("transformers agrees")
