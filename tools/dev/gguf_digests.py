#!/usr/bin/env python3
"""Prints the digests that tests/ops/quantized/weights_test.cpp expects, from PyPI's `gguf` package."""

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants
from numpy.typing import NDArray

FORMATS = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]


def draws(seed: int, count: int) -> list[int]:
    """What std::minstd_rand gives."""
    return [seed := seed * 48271 % (2**31 - 1) for _ in range(count)]


def digest(values: NDArray[np.float32]) -> str:
    state = 2166136261
    for word in (values + np.float32(0)).view(np.uint32).ravel().tolist():
        state = (state ^ word) * 16777619 % 2**32
        state = (state << 13 | state >> 19) % 2**32
    return f"{state:#010x}"


def of_blocks(kind: GGMLQuantizationType) -> str:
    weights, size = GGML_QUANT_SIZES[kind]
    stored = [d >> 8 & (0xBF if i % 2 else 0xFF) for i, d in enumerate(draws(3, 20 * 512 // weights * size))]
    return digest(quants.dequantize(np.array(stored, np.uint8).reshape(20, -1), kind))


def of_rounding(kind: GGMLQuantizationType) -> str:
    dense = np.array([d % 65536 / 32768 - 1 for d in draws(5, 24 * 160)], np.float32)
    dense[32:64] = 0
    return digest(quants.dequantize(quants.quantize(dense.reshape(24, 160), kind), kind))


if __name__ == "__main__":
    kinds = [GGMLQuantizationType[name] for name in FORMATS]
    print(", ".join(map(of_blocks, kinds)))
    print(", ".join(map(of_rounding, kinds[:5])))
