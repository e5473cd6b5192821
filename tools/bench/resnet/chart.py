"""Draws compare.py's speeds as SVG: python3 chart.py resnet.json > resnet.svg"""

import json
import sys
from html import escape
from pathlib import Path
from typing import Any

WIDTH, MARGIN, LABEL, BAR, GAP = 860, 20, 84, 15, 14
PANELS = {"fp32": "Against PyTorch in FP32", "fp16": "Against PyTorch in FP16"}
COLOURS = {("builtin", False): "#0969da", ("builtin", True): "#033d8b", ("vendor", False): "#8c959f"}
LEGEND = ["driver only", "driver only, tf32x3", "barecuda on cuDNN and cuBLASLt"]


def text(x: float, y: float, content: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(content)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 3}" rx="2" fill="{colour}"/>'


def speed(row: dict[str, Any]) -> float:
    return float(row["peer_us"] / row["ours_us"])


def panel(rows: list[dict[str, Any]], title: str, left: float, top: float, scale: float) -> list[str]:
    parts = [text(left, top, title, 'font-weight="600"')]
    cases = list(dict.fromkeys((row["model"], row["batch"]) for row in rows))
    y, zero = top + GAP, left + LABEL
    for model, batch in cases:
        parts += [
            text(left, y + 11, model.replace("resnet", "ResNet-")),
            text(left, y + 26, f"batch {batch}", 'fill="#59636e"'),
        ]
        bars = [row for row in rows if (row["model"], row["batch"]) == (model, batch)]
        for i, row in enumerate(reversed(bars)):
            parts.append(
                box(
                    zero,
                    y + i * BAR,
                    speed(row) * scale,
                    COLOURS[row["engine"], row["precision"] == "tf32x3"],
                )
            )
            label = f"{speed(row):.2f}\N{MULTIPLICATION SIGN}  {row['ours_us']:.0f} \N{MICRO SIGN}s"
            parts.append(text(zero + max(speed(row), 1) * scale + 5, y + i * BAR + 10, label, 'font-size="11"'))
        y += 3 * BAR + GAP
    parts.append(
        f'<path d="M{zero + scale:.0f} {top + GAP - 4}V{y - GAP + 2}" stroke="#1f2328" stroke-dasharray="3 3"/>'
    )
    parts.append(text(zero + scale, y + 1, "PyTorch", 'text-anchor="middle" font-size="11"'))
    return parts


def draw(results: dict[str, Any]) -> str:
    rows = results["speed"]
    column = (WIDTH - 2 * MARGIN) / len(PANELS)
    scale = (column - LABEL - 105) / max([1.0, *map(speed, rows)])
    height = 120 + len({(row["model"], row["batch"]) for row in rows}) * (3 * BAR + GAP)
    version = results["torch"].split("+")[0]
    title = f"ResNet speed against fused PyTorch {version} on one {results['device']} (longer is faster)"
    parts = [
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(MARGIN, 28, title, 'font-size="15" font-weight="600"'),
    ]
    for i, (colour, name) in enumerate(zip(COLOURS.values(), LEGEND, strict=True)):
        parts += [box(MARGIN + 160 * i, 42, 12, colour), text(MARGIN + 160 * i + 18, 52, name)]
    for i, (baseline, name) in enumerate(PANELS.items()):
        parts += panel([row for row in rows if row["baseline"] == baseline], name, MARGIN + i * column, 86, scale)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328"><title>{escape(title)}</title>'
    )
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.write(draw(json.loads(Path(sys.argv[1]).read_text())))
