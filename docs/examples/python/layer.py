"""Runs causal attention and a 4-bit output projection through the C interface, and checks them against NumPy."""

import argparse
import sys
from typing import Any

import barecuda
import numpy

TOKENS, HEADS, DEPTH = 24, 2, 32
WIDTH = HEADS * DEPTH


def enqueue(stream: barecuda.Stream, *tensors: barecuda.Handle) -> None:
    """The first four are [1, tokens, heads, depth]. `weights` is left with the values of its 4-bit form."""
    q, k, v, mixed, weights, out = tensors
    q, k, v, heads = (stream.permute(tensor, 0, 2, 1, 3) for tensor in (q, k, v, mixed))
    stream.attention(q, k, v, heads, causal=True)
    quantized = stream.quantize(weights, barecuda.Q4_0)
    stream.linear_quantized(stream.reshape(mixed, TOKENS, WIDTH), quantized, out)
    stream.dequantize(quantized, weights)


def on_numpy(library: str, arrays: list[Any]) -> list[Any]:
    stream = barecuda.Stream(library)
    tensors = [stream.upload(array) for array in arrays]
    enqueue(stream, *tensors)
    return [stream.download(tensor, array.shape, "float16") for tensor, array in zip(tensors, arrays, strict=True)]


def on_torch(library: str, arrays: list[Any]) -> list[Any]:
    """Nothing is copied or waited for between the two frameworks: they share the tensors and the stream."""
    import torch

    with torch.cuda.stream(torch.cuda.Stream()):
        stream = barecuda.Stream(library, torch.cuda.current_stream().cuda_stream)
        tensors = [torch.from_numpy(array).cuda() for array in arrays]
        enqueue(stream, *(stream.borrow(tensor) for tensor in tensors))
        return [tensor.cpu().numpy() for tensor in tensors]


def reference(q: Any, k: Any, v: Any, weights: Any) -> Any:
    scores = numpy.einsum("bqhd,bkhd->bhqk", q, k) / DEPTH**0.5
    shares = numpy.tril(numpy.exp(scores))
    mixed = numpy.einsum("bhqk,bkhd->bqhd", shares / shares.sum(-1, keepdims=True), v)
    return mixed.reshape(TOKENS, WIDTH) @ weights.T


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libbarecuda-c")
    parser.add_argument("--torch", action="store_true", help="run on PyTorch's tensors and stream")
    arguments = parser.parse_args()
    random = numpy.random.default_rng(1)
    shapes = [(1, TOKENS, HEADS, DEPTH)] * 4 + [(WIDTH, WIDTH), (TOKENS, WIDTH)]
    arrays = [random.standard_normal(shape).astype("float16") for shape in shapes]
    try:
        results = (on_torch if arguments.torch else on_numpy)(arguments.library, arrays)
    except barecuda.Error as error:
        sys.exit(f"{error.kind}: {error}")
    q, k, v, _, weights, out = (result.astype("float64") for result in results)
    expected = reference(q, k, v, weights)
    difference = numpy.linalg.norm(out - expected) / numpy.linalg.norm(expected)
    rounding = numpy.linalg.norm(weights - arrays[4]) / numpy.linalg.norm(weights)
    print(f"relative error {difference:.1e} against FP64, with weights that 4 bits changed by {rounding:.1%}")
    return 0 if difference < 2e-3 and rounding < 0.15 else 1


if __name__ == "__main__":
    sys.exit(main())
