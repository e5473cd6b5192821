#!/usr/bin/env python3
"""Times PyTorch on the models of chat-bench, by the same method.

The projections are packed, each block goes through torch.compile, and a whole step or prompt is one graph replay, in
FP16 with random weights. The length of the cache is fixed when it compiles, which spares it a mask. The four cases
compile side by side, and are then timed one at a time.
"""

import multiprocessing
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier

import torch
from torch import Tensor
from torch.nn import functional

TOKENS = 512
HEADS = 32
KV_HEADS = 8
VOCABULARY = 128256


@dataclass(frozen=True)
class Sizes:
    name: str
    width: int
    layers: int
    inner_width: int


def block(x: Tensor, weights: list[Tensor], cache: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """`x` is the last tokens of the sequence that fills the cache."""
    attention_norm, qkv, output, feed_forward_norm, gate_up, down = weights
    count, width = x.shape
    heads = functional.linear(functional.rms_norm(x, [width], attention_norm), qkv)
    heads = heads.view(1, count, HEADS + 2 * KV_HEADS, -1).transpose(1, 2)
    first, second = heads[:, : HEADS + KV_HEADS].chunk(2, -1)
    turned = torch.cat([first * cos - second * sin, second * cos + first * sin], -1).to(x.dtype)
    cache[:, :, -count:] = torch.cat([turned[:, HEADS:], heads[:, HEADS + KV_HEADS :]], 1)
    mixed = functional.scaled_dot_product_attention(
        turned[:, :HEADS], cache[:, :KV_HEADS], cache[:, KV_HEADS:], is_causal=count > 1, enable_gqa=True
    )
    x = x + functional.linear(mixed.transpose(1, 2).reshape(count, width), output)
    gate, up = functional.linear(functional.rms_norm(x, [width], feed_forward_norm), gate_up).chunk(2, -1)
    return x + functional.linear(functional.silu(gate) * up, down)


def model(sizes: Sizes, count: int, device: str) -> Callable[[], Tensor]:
    def normal(*shape: int) -> Tensor:
        return torch.empty(shape, dtype=torch.float16, device=device).normal_(std=0.02)

    width, inner, depth = sizes.width, sizes.inner_width, sizes.width // HEADS
    shapes = [
        [width],
        [width + 2 * KV_HEADS * depth, width],
        [width, width],
        [width],
        [2 * inner, width],
        [width, inner],
    ]
    layers = [[normal(*shape) + (len(shape) == 1) for shape in shapes] for _ in range(sizes.layers)]
    caches = [normal(1, 2 * KV_HEADS, TOKENS, depth) for _ in layers]
    words, head, norm = normal(VOCABULARY, width), normal(VOCABULARY, width), normal(width) + 1
    tokens = torch.arange(TOKENS - count, TOKENS, device=device)
    angles = tokens[:, None] * 500000 ** (-torch.arange(0, depth, 2, device=device) / depth)
    cos, sin = angles.cos(), angles.sin()
    compiled = torch.compile(block, fullgraph=True, dynamic=False)

    def run() -> Tensor:
        x = words[tokens]
        for weights, cache in zip(layers, caches, strict=True):
            x = compiled(x, weights, cache, cos, sin)
        return functional.linear(functional.rms_norm(x[-1:], [width], norm), head).argmax(-1)

    return run


def round_us(graph: torch.cuda.CUDAGraph) -> float:
    start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(10):
        graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 100


def measure(sizes: Sizes, count: int, place: int, together: Barrier) -> None:
    torch.set_grad_enabled(False)
    try:
        run = model(sizes, count, "cuda")
        run()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            run()
        torch.cuda.synchronize()
    finally:
        together.wait()
    for turn in range(together.parties):
        if turn == place:
            median = statistics.median([round_us(graph) for _ in range(6)][1:])
            print(f"{sizes.name} FP16, {'token' if count == 1 else 'prompt'}: {median:.0f} us", flush=True)
        together.wait(60)


def main() -> int:
    models = [Sizes("Llama 1B", 2048, 16, 8192), Sizes("Llama 8B", 4096, 32, 14336)]
    cases = [(sizes, count) for sizes in models for count in (1, TOKENS)]
    context = multiprocessing.get_context("fork")
    together = context.Barrier(len(cases))
    workers = [context.Process(target=measure, args=(*case, place, together)) for place, case in enumerate(cases)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return int(any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    raise SystemExit(main())
