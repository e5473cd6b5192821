#!/usr/bin/env python3
"""usage: cases.py MODE...

Prints the cases that the rule is fitted to: the benchmark's shapes, and many more layers of the same kinds.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

# Decoders, encoders and speech models.
PRODUCTS = """
1 11008 2048|1 768 768|2 2048 8192|8 3072 1024|12 1024 2816|24 5120 1280|48 2304 768|64 4096 4096|77 512 2048
197 768 768|256 1280 5120|300 2560 640|577 1024 1024|749 2051 515|1024 1024 1024|3000 512 512|4096 64 1024
8192 768 3072|12000 320 96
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


def cases() -> Iterator[str]:
    shapes = json.loads((Path(__file__).resolve().parent.parent / "bench/shapes.json").read_text())
    for kind, more in (("gemm", PRODUCTS), ("conv", CONVOLUTIONS)):
        yield from (" ".join([kind, *map(str, row)]) for row in shapes[kind]["rows"])
        yield from (f"{kind} {row}" for row in more.strip().replace("\n", "|").split("|"))
    for batch in (1, 32):
        yield from resnet50(batch)
    for length in (16, 48, 256):
        yield from minilm(length)


if __name__ == "__main__":
    for mode in sys.argv[1:] or sys.exit(__doc__):
        print(*(f"{mode} {case}" for case in dict.fromkeys(cases())), sep="\n")
