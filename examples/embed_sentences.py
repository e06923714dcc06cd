"""Embeds padded sentences with a quantised MiniLM from the hub, and compares the results with ONNX Runtime's."""

import subprocess

import huggingface_hub
import numpy
import onnxruntime
import tokenizers

import hclopt

NAME = "Xenova/all-MiniLM-L6-v2"
model = huggingface_hub.hf_hub_download(NAME, "onnx/model_quantized.onnx")
subprocess.run(["hclopt", model, "--pipeline=optimize", "--fast-math", "--emit=shared", "-o", "minilm.so"], check=True)
minilm, peer = hclopt.load("minilm.so"), onnxruntime.InferenceSession(model)

tokenizer = tokenizers.Tokenizer.from_pretrained(NAME)
tokenizer.enable_padding()
sentences = ["A cat is asleep on the sofa.", "The kitten naps.", "Interest rates rose again in the third quarter."]
encoded = tokenizer.encode_batch(sentences)
tokens, mask, kinds = (
    numpy.array([getattr(each, name) for each in encoded]) for name in ("ids", "attention_mask", "type_ids")
)


def pooled(states):
    sums = (states * mask[..., None]).sum(1)
    return sums / numpy.linalg.norm(sums, axis=1, keepdims=True)


ours = pooled(minilm(tokens, mask, kinds))
theirs = pooled(peer.run(None, {"input_ids": tokens, "attention_mask": mask, "token_type_ids": kinds})[0])
for sentence, likeness in zip(sentences, ours @ ours[0], strict=True):
    print(f"{max(likeness, 0):5.1f}  {sentence}")
assert ((ours * theirs).sum(1) > 0.995).all()
print("ONNX Runtime agrees")
