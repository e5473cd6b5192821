#!/usr/bin/env python3
"""Times whisper_bench and PyTorch on one GPU, in FP16 with random weights: speed.py WHISPER_BENCH"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperDecoder

FRAMES = 1500
CACHED_TOKENS = 64  # The mean over the 128 tokens that whisper_bench times.


def replay_us(work: Callable[[], object]) -> float:
    for _ in range(2):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    times = []
    for _ in range(15):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end))
    return float(statistics.median(times))


def heads_of(x: Tensor) -> Tensor:
    return x.unflatten(2, (-1, 64)).transpose(1, 2)


def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(heads_of(q), heads_of(k), heads_of(v)).transpose(1, 2).flatten(2)


def block(parts: nn.ModuleList, x: Tensor) -> Tensor:
    norm, qkv, out, second_norm, up, down = parts
    x = x + out(attend(*qkv(norm(x)).chunk(3, dim=2)))
    return x + down(functional.gelu(up(second_norm(x))))


def blocks_us(width: int, layers: int) -> float:
    """Packed projections, each block compiled, and all of them in one replay."""
    def parts() -> nn.ModuleList:
        linear = [nn.Linear(a * width, b * width) for a, b in [(1, 3), (1, 1), (1, 4), (4, 1)]]
        return nn.ModuleList([nn.LayerNorm(width), *linear[:2], nn.LayerNorm(width), *linear[2:]])

    stack, first = [parts() for _ in range(layers)], torch.randn(1, FRAMES, width)
    compiled = torch.compile(block, dynamic=False)

    def work() -> None:
        x = first
        for each in stack:
            x = compiled(each, x)

    return replay_us(work)


def token_us() -> float:
    """transformers' own modules of whisper-tiny, on caches of a fixed size, in one replay."""
    config = WhisperConfig(d_model=384, decoder_layers=4, decoder_attention_heads=6, decoder_ffn_dim=1536)
    decoder = WhisperDecoder(config).eval()
    caches = [[torch.randn(1, n, 384) for n in (CACHED_TOKENS, CACHED_TOKENS, FRAMES, FRAMES)] for _ in decoder.layers]
    token, position = torch.tensor([[1]]), torch.tensor([CACHED_TOKENS - 1])

    def work() -> None:
        x = decoder.embed_tokens(token) + decoder.embed_positions.weight[position]
        for layer, (keys, values, audio_keys, audio_values) in zip(decoder.layers, caches, strict=True):
            own, cross, h = layer.self_attn, layer.encoder_attn, layer.self_attn_layer_norm(x)
            keys.index_copy_(1, position, own.k_proj(h))
            values.index_copy_(1, position, own.v_proj(h))
            x = x + own.out_proj(attend(own.q_proj(h), keys, values))
            x = x + cross.out_proj(attend(cross.q_proj(layer.encoder_attn_layer_norm(x)), audio_keys, audio_values))
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        token.copy_(functional.linear(decoder.layer_norm(x), decoder.embed_tokens.weight).argmax(-1))

    return replay_us(work)


def main(program: str) -> None:
    torch.set_grad_enabled(False)
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.float16)
    peers: dict[str, Callable[[], float]] = {
        "tiny_token": token_us,
        "tiny_blocks": partial(blocks_us, 384, 4),
        "large_blocks": partial(blocks_us, 1280, 32),
    }
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for name, ours in map(str.split, subprocess.check_output([program], text=True).splitlines()):
        theirs = peers[name]()
        print(f"{name:14} ours {ours:>7} us, PyTorch {theirs:7.1f} us, speed {theirs / float(ours):.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
