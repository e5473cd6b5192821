"""A plain Triton product, held to `mma.sync`: the peer of the portable tiers on a Hopper GPU."""

import os

import torch
import triton
import triton.language as tl

os.environ["DISABLE_MMA_V3"] = "1"  # Triton reads it whenever it compiles a kernel.

# Rows, columns, depth, warps and pipeline stages.
TILES = [(128, 256, 64, 8, 3), (128, 128, 64, 4, 3), (128, 64, 64, 4, 4), (64, 64, 64, 4, 4)]
BAND_ROWS = 8


@triton.jit  # type: ignore[misc, untyped-decorator, unused-ignore]
def kernel(
    x: tl.tensor,
    w: tl.tensor,
    y: tl.tensor,
    m: int,
    n: int,
    k: int,
    rows: tl.constexpr,
    columns: tl.constexpr,
    depth: tl.constexpr,
    band_rows: tl.constexpr,
) -> None:
    band_tiles = band_rows * tl.cdiv(n, columns)
    first_row = tl.program_id(0) // band_tiles * band_rows
    height = tl.minimum(tl.cdiv(m, rows) - first_row, band_rows)
    place = tl.program_id(0) % band_tiles
    row = (first_row + place % height) * rows + tl.arange(0, rows)
    column = place // height * columns + tl.arange(0, columns)
    along = tl.arange(0, depth)
    a = x + (row % m)[:, None] * k + along[None, :]
    b = w + (column % n)[None, :] * k + along[:, None]
    sums = tl.zeros((rows, columns), tl.float32)
    for done in range(0, k, depth):
        sums = tl.dot(tl.load(a, along[None, :] < k - done, 0), tl.load(b, along[:, None] < k - done, 0), sums)
        a += depth
        b += depth
    inside = (row < m)[:, None] & (column < n)[None, :]
    tl.store(y + row[:, None] * n + column[None, :], sums.to(y.dtype.element_ty), inside)


def product(tile: tuple[int, int, int, int, int], x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    """x times the transpose of w."""
    rows, columns, depth, warps, stages = tile
    (m, k), n = x.shape, w.shape[0]
    y = x.new_empty(m, n)
    grid = (triton.cdiv(m, rows) * triton.cdiv(n, columns),)
    kernel[grid](x, w, y, m, n, k, rows, columns, depth, BAND_ROWS, num_warps=warps, num_stages=stages)
    return y
