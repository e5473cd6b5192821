#!/usr/bin/env python3
"""usage: cases.py MODE...

Prints the cases that the Hopper rule is fitted to. They are drawn at random from the kinds of layer that models have,
so that both the benchmarks and the examples test the rule on layers that it has not seen.
"""

import functools
import math
import random
import sys
from collections.abc import Iterator


def draw_size(draw: random.Random, least: int, most: int, step: int = 1) -> int:
    return max(step, round(least * math.pow(most / least, draw.random()) / step) * step)


def draw_stage(draw: random.Random) -> tuple[int, int, int, int]:
    """The images, channels, side and stride of a layer in a network that halves its side as it doubles its channels.

    The side is odd, which keeps most of ResNet's own layers out.
    """
    images, channels = draw.choice((1, draw_size(draw, 2, 48))), draw_size(draw, 48, 700, 32)
    return images, channels, max(5, draw_size(draw, 2000, 7000) // channels) | 1, draw.choice((1, 1, 2))


def cases(mode: str, draw: random.Random) -> Iterator[str]:
    size = functools.partial(draw_size, draw)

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
    # Round sizes can fill the SMs exactly, which random ones seldom do.
    for _ in range(160 if mode == "fp16" else 0):
        rows = draw.choice((size(2, 60), size(128, 900, 64), size(128, 2048, 128), size(700, 9000)))
        ending = draw.choice(("", "", " residual"))
        yield f"gemm {rows} {size(700, 8000, 256 if rows < 2100 else 128)} {size(1000, 11000, 256)}{ending}"
    for _ in times(50):
        yield f"gemm {size(1, 400)} {size(128, 12000, 64)} {size(300, 6000, 128)}"
    for _ in range(12 if mode == "fp32" else 40):
        images, channels, side, stride = draw_stage(draw)
        wide = side * draw.choice((1, 1, size(2, 10)))
        yield f"conv {images} {channels} {side} {wide} {channels * stride} 3 3 {stride} 1 1"
    for _ in range(8):
        taps = draw.choice((3, 3, 5))
        yield f"conv {size(1, 8)} {size(40, 500, 8)} 1 {size(500, 6000)} {size(128, 800, 64)} 1 {taps} 1 0 {taps // 2}"
    for _ in range(8):
        images, side, taps = draw.choice((1, size(2, 40))), size(128, 400, 16) + 8, draw.choice((3, 5, 7))
        yield f"conv {images} 3 {side} {side} {size(32, 128, 32)} {taps} {taps} 2 {taps // 2} {taps // 2}"


def awkward_cases(draw: random.Random) -> Iterator[str]:
    """Operands that vectors cannot read, and sizes at the edges of what models have."""
    size = functools.partial(draw_size, draw)
    for _ in range(44):
        images, channels, side, stride = draw_stage(draw)
        layout = draw.choice(("nchw", "nchw_filter", "nchw_filter"))
        yield f"conv {images} {channels} {side} {side} {channels * stride} 3 3 {stride} 1 1 {layout}"
    for _ in range(8):
        side, ending = size(5, 60) | 1, draw.choice(("nchw", "residual"))
        yield f"conv {size(1, 40)} {size(48, 600, 16)} {side} {side} {size(48, 600, 16)} 1 1 1 0 0 {ending}"
    for _ in range(18):
        yield f"gemm {size(1, 1500)} {size(100, 9000)} {size(200, 2000, draw.choice((1, 64)))}"
    for _ in range(14):
        yield f"gemm {size(1, 24)} {size(2000, 60000, 64)} {size(500, 5000, 128)}"
    for _ in range(14):
        yield f"gemm {size(4000, 40000)} {size(32, 400, 16)} {size(64, 1000, 32)}"


def is_quick(mode: str, case: str) -> bool:
    """The largest products of the TF32 modes would take most of a sweep's time, and are easy to choose for."""
    words = case.split()
    return mode in ("fp16", "fp32") or words[0] != "gemm" or math.prod(map(int, words[1:4])) < 6e9


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        generator = random.Random(name)
        drawn = dict.fromkeys([*cases(name, generator), *cases(name, generator), *awkward_cases(generator)])
        print(*(f"{name} {case}" for case in drawn if is_quick(name, case)), sep="\n")
