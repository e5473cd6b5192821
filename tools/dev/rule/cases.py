#!/usr/bin/env python3
"""usage: cases.py MODE...

Prints the cases that the Hopper rule is fitted to. They are drawn at random from the kinds of layer that models have,
so that both the benchmarks and the examples test the rule on layers that it has not seen.
"""

import math
import random
import sys
from collections.abc import Iterator


def cases(mode: str) -> Iterator[str]:
    draw = random.Random(mode)

    def size(least: int, most: int, step: int = 1) -> int:
        return max(step, round(least * math.pow(most / least, draw.random()) / step) * step)

    def times(count: int) -> range:
        """FP16 is the mode that most programs use, and BF16 follows it."""
        return range(math.ceil(count * {"fp16": 1, "fp32": 0.3}.get(mode, 0.25)))

    for _ in times(48):
        ending = draw.choice(("", "", "", " gelu", " residual", " nn"))
        yield f"gemm {size(16, 8000)} {size(200, 6000, 64)} {size(256, 6000, 64)}{ending}"
    for _ in times(80):
        yield f"gemm {size(100, 9000)} {size(400, 7000, 64)} {size(700, 12000, 64)}{draw.choice(('', '', ' gelu'))}"
    for _ in times(28):
        yield f"gemm {size(1, 100)} {size(700, 16000, 64)} {size(700, 12000, 64)}{draw.choice(('', '', '', ' nn'))}"
    for _ in times(8):
        yield f"gemm {size(8, 200)} {size(16, 300, 8)} {size(8000, 300000, 64)}"
    for _ in times(10):
        yield f"heads {size(8, 3000)} {size(8, 100)} {size(16, 128, 8)} {size(16, 128, 8)} {draw.choice(('nt', 'nn'))}"
    for _ in times(28):
        images, channels, height = size(1, 40), size(32, 600, 32), size(6, 60)
        width, filters = size(6, 40000 // channels), channels * draw.choice((1, 1, 2))
        yield f"conv {images} {channels} {height} {width} {filters} 3 3 {draw.choice((1, 1, 2))} 1 1"
    for _ in times(28):
        images, narrow = size(1, 40), size(48, 600, 16)
        side = max(5, size(2500, 5000) // narrow)
        if draw.random() < 0.5:
            yield f"conv {images} {narrow} {side} {side} {4 * narrow} 1 1 1 0 0 residual"
        else:
            yield f"conv {images} {4 * narrow} {side} {side} {narrow} 1 1 1 0 0"
    for _ in times(4):
        yield f"conv {size(1, 16)} 3 {size(100, 400)} {size(100, 400)} {size(32, 96, 16)} 5 5 2 2 2"
    for _ in times(70):
        yield f"gemm {size(100, 2000)} {size(900, 7000, 128)} {size(700, 7000, 128)}"


def is_quick(mode: str, case: str) -> bool:
    """The largest products of the TF32 modes would take most of a sweep's time, and are easy to choose for."""
    words = case.split()
    return mode in ("fp16", "fp32") or words[0] != "gemm" or math.prod(map(int, words[1:4])) < 6e9


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        print(*(f"{name} {case}" for case in cases(name) if is_quick(name, case)), sep="\n")
