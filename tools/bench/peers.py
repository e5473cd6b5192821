#!/usr/bin/env python3
"""Fills in PyTorch's times and errors in reports of `barecuda bench SUITE --json`, and prints a table.

Where the command has timed our vendor engine, that stays one of the peers, and the fastest counts.
Each report is rewritten in place. A peer is timed as our side was: on values uniform in [-1, 1), as the median of
seven replays of a graph whose launches rotate through the row's number of copies of the operands.
To add a suite, write a function that gives its `Case`, and list it in SUITES.
"""

import argparse
import copy
import functools
import json
import statistics
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right

ROUNDS = 7
TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16} | dict.fromkeys(("fp32", "tf32", "tf32x3"), torch.float32)

Shape = dict[str, int]
Row = dict[str, Any]


@dataclass
class Case:
    operands: Callable[[], tuple[Any, ...]]  # Makes one copy of them.
    peers: dict[str, Callable[..., torch.Tensor]]  # Each takes the operands. The fastest counts.
    error: Callable[..., float]  # Takes a result, then the operands.


def uniform(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1)


def relative_error(result: torch.Tensor, reference: torch.Tensor) -> float:
    return float((result.double() - reference).norm() / reference.norm())


def attention(shape: Shape, mode: str) -> Case:
    queries, keys, depth = shape["queries"], shape["keys"], shape["depth"]
    sharing = shape["heads"] // shape["kv_heads"]
    causal = shape["causal"] != 0 and queries > 1
    # PyTorch's own flag aligns the mask to the first key, and ours is aligned to the last.
    mask = {"attn_mask": causal_lower_right(queries, keys)} if causal and queries != keys else {"is_causal": causal}

    def operands() -> tuple[torch.Tensor, ...]:
        sizes = [(queries, shape["heads"]), (keys, shape["kv_heads"]), (keys, shape["kv_heads"])]
        return tuple(uniform(TYPES[mode], shape["batch"], *size, depth).transpose(1, 2) for size in sizes)

    def on(backend: SDPBackend) -> Callable[..., torch.Tensor]:
        def run(*qkv: torch.Tensor) -> torch.Tensor:
            with sdpa_kernel(backend):
                return functional.scaled_dot_product_attention(*qkv, enable_gqa=sharing > 1, **mask)

        return run

    def error(result: torch.Tensor, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> float:
        """Over the last batch, and tokens from the middles of up to 16 equal runs, as on our side."""
        count = min(queries, 16)
        tokens = (2 * torch.arange(count, device="cuda") + 1) * queries // (2 * count)
        wide_k, wide_v = (x[-1].double().repeat_interleave(sharing, 0) for x in (k, v))
        scores = q[-1][:, tokens].double() @ wide_k.mT / depth**0.5
        if causal:
            scores.masked_fill_(torch.arange(keys, device="cuda") > tokens[:, None] + keys - queries, -torch.inf)
        return relative_error(result[-1][:, tokens], scores.softmax(-1).nan_to_num() @ wide_v)

    return Case(operands, {"cudnn": on(SDPBackend.CUDNN_ATTENTION), "flash": on(SDPBackend.FLASH_ATTENTION)}, error)


def in_fp64(function: Callable[..., torch.Tensor]) -> Callable[..., float]:
    return lambda result, *operands: relative_error(result, function(*(each.double() for each in operands)))


def norm(shape: Shape, mode: str) -> Case:
    columns = shape["columns"]

    def operands() -> tuple[torch.Tensor, ...]:
        parameters = [uniform(torch.float16, columns) for _ in range(2 if mode == "layer" else 1)]
        return uniform(torch.float16, shape["rows"], columns), *parameters

    def run(x: torch.Tensor, *parameters: torch.Tensor) -> torch.Tensor:
        return (functional.layer_norm if mode == "layer" else functional.rms_norm)(x, [columns], *parameters, eps=1e-5)

    return Case(operands, {"torch": run}, in_fp64(run))


def softmax(shape: Shape, mode: str) -> Case:
    def run(x: torch.Tensor) -> torch.Tensor:
        return x.softmax(-1)

    return Case(lambda: (uniform(TYPES[mode], shape["rows"], shape["columns"]),), {"torch": run}, in_fp64(run))


def lstm(shape: Shape, mode: str) -> Case:
    torch.backends.cudnn.allow_tf32 = False  # Both sides multiply FP32 as FP32.
    sizes = shape["inputs"], shape["hidden"], shape["layers"]

    def operands() -> tuple[Any, ...]:
        layers = torch.nn.LSTM(*sizes, bidirectional=shape["directions"] == 2, device="cuda", dtype=TYPES[mode]).eval()
        state = shape["layers"] * shape["directions"], shape["batch"], shape["hidden"]
        x = uniform(TYPES[mode], shape["steps"], shape["batch"], shape["inputs"])  # cuDNN's own order of axes.
        return layers, x, uniform(TYPES[mode], *state), uniform(TYPES[mode], *state)

    def run(layers: torch.nn.LSTM, x: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor) -> torch.Tensor:
        return layers(x, (hidden, cell))[0]

    def error(result: torch.Tensor, layers: torch.nn.LSTM, *tensors: torch.Tensor) -> float:
        return in_fp64(run)(result, copy.deepcopy(layers), *tensors)

    return Case(operands, {"cudnn": run}, error)


def conv(shape: Shape, mode: str) -> Case:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = mode == "tf32"
    geometry = [shape["stride"]] * 2, [shape["pad_h"], shape["pad_w"]], [shape["dilation"]] * 2, shape["groups"]

    def operands() -> tuple[Any, ...]:
        x = uniform(TYPES[mode], shape["n"], shape["c"], shape["h"], shape["w"])
        w = uniform(TYPES[mode], shape["k"], shape["c"] // shape["groups"], shape["r"], shape["s"])
        turned = [each.to(memory_format=torch.channels_last) for each in (x, w)]
        return {"nchw": [x, w], "nhwc": turned}, uniform(TYPES[mode], shape["k"])

    def on(layout: str, fused: bool) -> Callable[..., torch.Tensor]:
        def run(layouts: dict[str, list[torch.Tensor]], bias: torch.Tensor) -> torch.Tensor:
            if fused:
                return torch.cudnn_convolution_relu(*layouts[layout], bias, *geometry)
            return functional.conv2d(*layouts[layout], bias, *geometry).relu_()

        return run

    def error(result: torch.Tensor, layouts: dict[str, list[torch.Tensor]], bias: torch.Tensor) -> float:
        """Over the last image."""
        x, w = layouts["nchw"]
        with torch.backends.cudnn.flags(enabled=False):
            reference = functional.conv2d(x[-1:].double(), w.double(), bias.double(), *geometry).relu()
        return relative_error(result[-1:], reference)

    ways = [(layout, fused) for layout in ("nchw", "nhwc") for fused in (False, True)]
    return Case(operands, {f"torch {way[0]}{' fused' * way[1]}": on(*way) for way in ways}, error)


def gemm(shape: Shape, mode: str) -> Case:
    """The plain product only. Give `--peer triton`, or cuBLASLt's time in the report counts where it is less."""
    import triton_product  # noqa: PLC0415 - only this suite needs Triton

    def operands() -> tuple[torch.Tensor, ...]:
        return uniform(TYPES[mode], shape["m"], shape["k"]), uniform(TYPES[mode], shape["n"], shape["k"])

    tiles = {f"triton {tile[0]}x{tile[1]}": tile for tile in triton_product.TILES if mode in ("fp16", "bf16")}
    peers: dict[str, Callable[..., torch.Tensor]] = {
        name: functools.partial(triton_product.product, tile) for name, tile in tiles.items()
    }
    return Case(operands, peers, in_fp64(functional.linear))


SUITES: dict[str, Callable[[Shape, str], Case]] = {
    "attention": attention,
    "norm": norm,
    "softmax": softmax,
    "lstm": lstm,
    "conv": conv,
    "gemm": gemm,
}


def microseconds(peer: Callable[..., torch.Tensor], copies: list[tuple[Any, ...]], launches: int) -> float:
    graph = torch.cuda.CUDAGraph()
    results = {}  # Keeping them gives each copy of the operands an output of its own.
    with torch.cuda.graph(graph):
        for launch in range(launches):
            results[launch % len(copies)] = peer(*copies[launch % len(copies)])
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(ROUNDS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in zip(marks, marks[1:], strict=False))) * 1000 / launches


def measure(row: Row) -> dict[str, dict[str, float]]:
    """The time and error of each peer that takes the row's shape."""
    case = SUITES[row["suite"]](row["shape"], row["mode"])
    copies = [case.operands() for _ in range(row["copies"])]
    found = {}
    for name, peer in case.peers.items():
        try:
            result = peer(*copies[0])
        except RuntimeError as refusal:
            print(f"{name} does not take {row['case']}: {str(refusal).splitlines()[0]}")
            continue
        found[name] = {"us": microseconds(peer, copies, row["launches"]), "error": case.error(result, *copies[0])}
    return found


def fill(report: dict[str, Any], only: str | None, known: dict[str, dict[str, dict[str, float]]]) -> None:
    speeds = defaultdict(list)
    print(f"{'':40} {'ours us':>9} {'peer us':>9} {'speed':>6} {'error':>8} {'peer':>8}")
    for row in report["rows"]:
        key = f"{row['suite']} {row['mode']} {row['shape']}"
        if key not in known:
            known[key] = measure(row)
        if "peers" not in row and row["peer_us"] is not None:  # The command has timed our vendor engine.
            row["peers"] = {f"vendor {row['peer_config']}": {"us": row["peer_us"], "error": row["peer_error"]}}
        peers = row["peers"] = row.get("peers", {}) | known[key]
        names = [name for name in peers if only in (None, name.split()[0])]
        if not names:
            continue
        best = min(names, key=lambda name: peers[name]["us"])
        row.update(peer_us=peers[best]["us"], peer_error=peers[best]["error"], peer_config=best)
        speeds[row["mode"]].append(row["peer_us"] / row["ours_us"])
        print(
            f"{row['mode']:6}{row['case']:34} {row['ours_us']:9.2f} {row['peer_us']:9.2f} "
            f"{speeds[row['mode']][-1]:6.2f} {row['error']:8.1e} {row['peer_error']:8.1e}  {best}"
        )
    for mode, values in speeds.items():
        print(f"{mode}: geometric mean {statistics.geometric_mean(values):.2f}, lowest {min(values):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("--peer", help="count only this peer, such as flash, in place of the fastest")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # A back end that refuses a shape also warns at length.
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    known: dict[str, dict[str, dict[str, float]]] = {}
    for path in arguments.reports:
        report = json.loads(path.read_text())
        if report["provider"] != "nvidia" or report["device"] != torch.cuda.get_device_name():
            parser.error(f"{path} is from {report['device']}; make the report on this machine's GPU")
        print(path)
        fill(report, arguments.peer, known)
        path.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
