#!/usr/bin/env python3
"""Compares the example with Hugging Face transformers on one GPU: tokens, vectors, and latency at batch 1.

usage: compare.py EMBED_PROGRAM MODEL_FOLDER TEXT_FILE [PROFILE...]

Exits 1 if tokens differ, a cosine is under 0.9999, PyTorch is faster, or driver-only is under 0.95 of the speed
of with-libraries.
"""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from transformers import AutoTokenizer, BertModel

LENGTHS = [9, 16, 40, 128, 256]  # In tokens. The example pads 9 and 40 to its buckets; PyTorch does not.
REQUESTS = 200
PRECISIONS = {"fp32": torch.float32, "fp16": torch.float16}


def pooled(model: BertModel, tokens: torch.Tensor) -> torch.Tensor:
    """The model's own modules, without the mask that one unpadded sequence does not need."""
    hidden = model.encoder(model.embeddings(input_ids=tokens)).last_hidden_state
    return torch.nn.functional.normalize(hidden.mean(1).float())


def torch_times(model: BertModel, tokens: list[int]) -> tuple[float, float]:
    """Microseconds for a request from host to host, as the example counts it, and for the replay alone."""
    host_in = torch.tensor([tokens]).pin_memory()
    device_in = host_in.cuda()
    host_out = pooled(model, device_in).cpu().pin_memory()
    request, bare = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(request):
        device_in.copy_(host_in, non_blocking=True)
        host_out.copy_(pooled(model, device_in), non_blocking=True)
    with torch.cuda.graph(bare):
        pooled(model, device_in)

    def median_us(graph: torch.cuda.CUDAGraph, replays: int) -> float:
        times = []
        for _ in range(REQUESTS // replays):
            start = time.perf_counter()
            for _ in range(replays):
                graph.replay()
            torch.cuda.synchronize()
            times.append((time.perf_counter() - start) * 1e6 / replays)
        return statistics.median(times)

    return median_us(request, 1), median_us(bare, 40)


def main(program: str, folder: str, text_file: str, *profiles: str) -> int:
    def embed(lines: list[str], *flags: str) -> list[list[float]]:
        text = "".join(line + "\n" for line in lines)
        output = subprocess.check_output([program, folder, *flags], input=text, encoding="utf-8")
        return [[float(word) for word in row.split()] for row in output.splitlines()]

    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = BertModel.from_pretrained(folder, add_pooling_layer=False).float().cuda().eval()
    lines = Path(text_file).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    batch = tokenizer(lines, padding=True, truncation=True, max_length=256, return_tensors="pt").to("cuda")
    mask = batch["attention_mask"].unsqueeze(-1)
    reference = ((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).double().cpu()
    checks = [embed(lines, "--tokens") == tokenizer(lines, truncation=True, max_length=256)["input_ids"]]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; {len(lines)} lines, same tokens: {checks[0]}")

    timed_lines = [" ".join(["word"] * (length - 2)) for length in LENGTHS]
    for precision, dtype in PRECISIONS.items():
        model = model.to(dtype)
        theirs = [torch_times(model, tokenizer(line)["input_ids"]) for line in timed_lines]
        print(f"{precision}: microseconds at {LENGTHS} tokens")
        print(f"  {'PyTorch request':20}", *(f"{request:7.1f}" for request, _ in theirs))
        print(f"  {'PyTorch bare replay':20}", *(f"{bare:7.1f}" for _, bare in theirs))
        ours = {}
        for profile in profiles or ("with-libraries", "driver-only"):
            flags = ("--profile", profile, "--precision", precision)
            with ThreadPoolExecutor() as pool:
                runs = [pool.submit(embed, lines, *flags, "--threads", "4", "--batch", size) for size in ("1", "8")]
            vectors = [run.result() for run in runs]
            cosine = float(torch.cosine_similarity(torch.tensor(vectors).double(), reference, dim=-1).min())
            ours[profile] = [row[1] for row in embed(timed_lines, *flags, "--time", str(REQUESTS))]
            print(f"  {profile:20}", *(f"{us:7.1f}" for us in ours[profile]), f" least cosine {cosine:.7f}")
            checks += [cosine >= 0.9999, *(us <= them[0] for us, them in zip(ours[profile], theirs, strict=True))]
        if {"with-libraries", "driver-only"} <= ours.keys():
            ratios = [a / b for a, b in zip(ours["with-libraries"], ours["driver-only"], strict=True)]
            print(f"  {'driver-only speed':20}", *(f"{ratio:7.2f}" for ratio in ratios))
            checks.append(min(ratios) >= 0.95)
    print("passed" if all(checks) else "FAILED")
    return 0 if all(checks) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
