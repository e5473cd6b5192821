#!/usr/bin/env python3
"""Draws the README's chart from the tables of docs/benchmarks.md: tools/bench/chart.py > docs/speed.svg"""

import math
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/benchmarks.md"
TITLE = "Speed of each benchmark shape against its peer: FP16 on an H100"
WIDTH, MARGIN, LEFT, RIGHT, TOP, ROW = 860, 20, 330, 770, 74, 36
TICKS = (0.5, 1, 2, 4, 8)
SLOWEST, FASTEST = 0.5, 11
INK, FAINT, GRID, FASTER, SLOWER = "#1f2328", "#59636e", "#d1d9e0", "#0969da", "#bc4c00"

Table = list[dict[str, str]]


@dataclass(frozen=True)
class Series:
    name: str
    peer: str
    speeds: list[float]
    mean: float


def tables_of(page: str, heading: str) -> list[Table]:
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    tables = []
    for block in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        head, _, *rows = ([cell.strip(" `") for cell in line[1:-1].split("|")] for line in block.splitlines())
        tables.append([dict(zip(head, row, strict=True)) for row in rows])
    return tables


def numbers(cell: str) -> list[float]:
    return [float(number) for number in re.findall(r"[\d.]+", cell.replace(",", ""))]


def groups(table: Table, column: str) -> list[tuple[list[float], float]]:
    """The speeds in brackets above each bold geometric mean, with that mean."""
    found = []
    speeds: list[float] = []
    for row in table:
        if row[column].startswith("**"):
            found.append((speeds, numbers(row[column])[0]))
            speeds = []
        else:
            speeds.append(numbers(row[column])[1])
    return found


def attention(times: Table, means: Table) -> tuple[list[float], float]:
    peers = ("cuDNN", "FlashAttention-2")
    speeds = [min(numbers(row[peer])[0] for peer in peers) / numbers(row["sm90a"])[0] for row in times]
    return speeds, numbers(means[0]["FP16"])[0]


def read(page: str) -> list[Series]:
    products, convolutions = tables_of(page, "Products"), tables_of(page, "Convolutions")
    norms, softmax = tables_of(page, "Norms and softmax")
    few_rows, more_rows = groups(tables_of(page, "Quantised weights")[0], "q4_k")
    return [
        Series("Products, first list", "cuBLASLt", *groups(products[0], "fp16")[0]),
        Series("Products, second list", "cuBLASLt", *groups(products[1], "fp16")[0]),
        Series("Convolutions, first list", "cuDNN", *groups(convolutions[0], "fp16")[0]),
        Series("Convolutions, second list", "the faster of cuDNN and PyTorch", *groups(convolutions[1], "fp16")[0]),
        Series("Attention", "the faster of cuDNN and FlashAttention-2", *attention(*tables_of(page, "Attention"))),
        Series("Q4_K weights, up to 16 rows", "cuBLASLt on FP16 weights", *few_rows),
        Series("Q4_K weights, more rows", "cuBLASLt on FP16 weights", *more_rows),
        Series("RMS norm", "PyTorch", *groups(norms, "rms_norm")[0]),
        Series("Softmax", "PyTorch", *groups(softmax, "softmax")[0]),
        Series("LSTM", "cuDNN", *groups(tables_of(page, "LSTM")[0], "FP16")[0]),
    ]


def x_of(speed: float) -> float:
    if not SLOWEST <= speed <= FASTEST:
        raise ValueError(f"a speed of {speed} is off the axis; change SLOWEST or FASTEST")
    return LEFT + (RIGHT - LEFT) * math.log(speed / SLOWEST) / math.log(FASTEST / SLOWEST)


def text(x: float, y: float, content: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(content)}</text>'


def line(x: float, top: float, bottom: float, colour: str, width: float = 1) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4.5" fill="{colour}" fill-opacity="0.55"/>'


def draw(all_series: list[Series]) -> str:
    bottom = TOP + ROW * len(all_series)
    height = bottom + 50
    small = f'font-size="11" fill="{FAINT}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"><title>{TITLE}</title>',
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(MARGIN, 28, TITLE, 'font-size="15" font-weight="600"'),
        dot(MARGIN + 5, 48, FASTER),
        text(MARGIN + 16, 52, "one shape", small),
        dot(MARGIN + 105, 48, SLOWER),
        text(MARGIN + 116, 52, "one that is slower than the peer", small),
        line(MARGIN + 320, 40, 56, INK, 2.5),
        text(MARGIN + 330, 52, "geometric mean", small),
        text(WIDTH - MARGIN, TOP - 4, "mean", f'text-anchor="end" {small}'),
    ]
    for tick in TICKS:
        parts.append(line(x_of(tick), TOP, bottom, FAINT if tick == 1 else GRID))
        parts.append(text(x_of(tick), bottom + 16, f"{tick}\N{MULTIPLICATION SIGN}", 'text-anchor="middle"'))
    axis = "the peer's time divided by barecuda's, on a logarithmic scale"
    parts.append(text((LEFT + RIGHT) / 2, bottom + 35, axis, f'text-anchor="middle" {small}'))
    for index, series in enumerate(all_series):
        y = TOP + ROW * (index + 0.5)
        parts += [text(MARGIN, y - 2, series.name), text(MARGIN, y + 11, f"against {series.peer}", small)]
        # Neighbours take turns at three heights, so that equal speeds do not hide each other.
        for place, speed in enumerate(sorted(series.speeds)):
            parts.append(dot(x_of(speed), y + (0, -5, 5)[place % 3], FASTER if speed >= 1 else SLOWER))
        parts.append(line(x_of(series.mean), y - 13, y + 13, INK, 2.5))
        mean = f"{series.mean:.2f}\N{MULTIPLICATION SIGN}"
        parts.append(text(WIDTH - MARGIN, y + 4, mean, 'text-anchor="end" font-weight="600"'))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.buffer.write(draw(read(PAGE.read_text(encoding="utf-8"))).encode())
