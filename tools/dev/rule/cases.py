#!/usr/bin/env python3
"""usage: cases.py MODE...

Prints the cases that the rule is fitted to: layers of real models, and seeded random ones of the same kinds. The
benchmark's shapes are left out, so that the benchmark tests the rule.
"""

import json
import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path

# Decoders, encoders and speech models.
PRODUCTS = """
1 11008 2048|1 768 768|2 2048 8192|8 3072 1024|12 1024 2816|24 5120 1280|48 2304 768|64 4096 4096|77 512 2048
197 768 768|256 1280 5120|300 2560 640|577 1024 1024|749 2051 515|1024 1024 1024|3000 512 512|4096 64 1024
8192 768 3072|12000 320 96|3072 3072 3072|1 3072 3072|3 5120 768|6 1280 1280|20000 96 384
"""
CONVOLUTIONS = """
4 3 320 320 32 3 3 2 1 1|8 96 28 28 96 3 3 1 1 1|2 320 32 32 320 3 3 1 1 1|16 48 64 200 48 3 3 1 1 1
4 384 1 1500 384 1 3 2 0 1|1 128 20 250 128 3 3 1 1 1
"""


def resnet50(batch: int) -> Iterator[str]:
    def conv(c: int, side: int, k: int, r: int, stride: int = 1, suffix: str = "") -> str:
        return f"conv {batch} {c} {side} {side} {k} {r} {r} {stride} {r // 2} {r // 2}{suffix}"

    for width, side in ((64, 56), (128, 28), (256, 14), (512, 7)):
        if width > 64:
            yield conv(2 * width, 2 * side, width, 1)
            yield conv(width, 2 * side, width, 3, 2)
            yield conv(2 * width, 2 * side, 4 * width, 1, 2)
        yield conv(4 * width, side, width, 1)
        yield conv(width, side, width, 3)
        yield conv(width, side, 4 * width, 1, suffix=" residual")


def minilm(length: int) -> Iterator[str]:
    yield from (f"gemm {length} {rest}" for rest in ("1152 384", "384 384", "1536 384 gelu", "384 1536"))
    yield f"heads 12 {length} {length} 32 nt"
    yield f"heads 12 {length} 32 {length} nn"


def drawn() -> Iterator[str]:
    draw = random.Random(1)

    def size(least: int, most: int, step: int = 1) -> int:
        return max(step, round(least * math.pow(most / least, draw.random()) / step) * step)

    for _ in range(84):
        yield f"gemm {size(6, 6000)} {size(200, 6000, 64)} {size(256, 6000, 64)}"
    for _ in range(36):
        images, channels, height = size(1, 24), size(32, 320, 32), size(10, 80)
        width, filters = size(10, 60000 // channels), channels * draw.choice((1, 1, 2))
        yield f"conv {images} {channels} {height} {width} {filters} 3 3 {draw.choice((1, 1, 2))} 1 1"


def benchmark() -> set[str]:
    shapes = json.loads((Path(__file__).resolve().parents[2] / "bench/shapes.json").read_text())
    return {" ".join([kind, *map(str, row)]) for kind in ("gemm", "conv") for row in shapes[kind]["rows"]}


def cases() -> Iterator[str]:
    for kind, rows in (("gemm", PRODUCTS), ("conv", CONVOLUTIONS)):
        yield from (f"{kind} {row}" for row in rows.strip().replace("\n", "|").split("|"))
    yield from drawn()
    for batch in (1, 32):
        yield from resnet50(batch)
    for length in (16, 48, 256):
        yield from minilm(length)


if __name__ == "__main__":
    held_out = benchmark()
    for mode in sys.argv[1:] or sys.exit(__doc__):
        print(*(f"{mode} {case}" for case in dict.fromkeys(cases()) if case not in held_out), sep="\n")
