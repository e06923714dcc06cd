"""Writes a JAX function as model.mlir, and an input with its result as model.npz."""

import jax
import numpy

weights = numpy.random.default_rng(0).normal(size=(64, 10)).astype("float32")


def model(x):
    return jax.nn.softmax(x @ weights)


x = numpy.ones((8, 64), "float32")
with open("model.mlir", "w") as file:
    print(jax.jit(model).lower(x).as_text(), file=file)
numpy.savez("model.npz", arg0=x, result0=model(x))
