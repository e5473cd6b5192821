"""Checks and times docs/examples/resnet against PyTorch in one run.

Writes resnet.json, resnet.svg and resnet-plans.txt. Exits 1 on a wrong answer; speed is only reported.
Needs torch, timm, safetensors and scikit-image.
"""

import argparse
import atexit
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import chart
import numpy
import peer
import skimage.data
import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image

PROFILES = {"vendor": "with-libraries", "builtin": "driver-only"}
# For each precision of the baseline, the engines and precisions that are compared with it.
MODES = {
    "fp32": [("vendor", "fp32"), ("builtin", "fp32"), ("builtin", "tf32x3")],
    "fp16": [("vendor", "fp16"), ("builtin", "fp16")],
}
ERROR_LIMITS = {"fp32": 1e-4, "fp16": 3e-2}
DRIVER_FILES = re.compile(r"libcuda\.so|libnvidia-")


def relative_error(actual: torch.Tensor, reference: torch.Tensor) -> float:
    return float((actual.double() - reference.double()).norm() / reference.double().norm())


def figure(output: str, name: str) -> float:
    return float(re.findall(rf"^{name}: (.*)$", output, re.MULTILINE)[0])


class TimedRun:
    """The example writes its logits before it times itself. Given a pipe for them it waits there, so many runs
    can start up together and then have the GPU one at a time."""

    def __init__(self, command: list[str], environment: dict[str, str], pipe: Path) -> None:
        os.mkfifo(pipe)
        self.pipe, self.output = pipe, ""
        self.process = subprocess.Popen(
            [*command, "--time", "--logits", pipe],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        atexit.register(self.process.kill)

    def await_answer(self, batch: int) -> None:
        for line in self.process.stdout or ():
            self.output += line
            if line == f"image {batch - 1}\n":
                return
        self.process.wait()

    def finish(self, name: str) -> tuple[str, torch.Tensor]:
        logits = self.pipe.read_bytes() if self.process.poll() is None else b""
        self.output += "".join(self.process.stdout or ())
        if self.process.wait() != 0:
            raise RuntimeError(f"{name} exited with {self.process.returncode}: {self.output[-400:].strip()}")
        return self.output, torch.from_numpy(numpy.frombuffer(logits, numpy.float32).copy())


class Comparison:
    def __init__(self, program: Path, weights: Path, scratch: Path) -> None:
        self.program, self.scratch = program, scratch
        # Through VIRTUAL_ENV the example finds the same cuDNN and cuBLAS as PyTorch.
        self.environment = {**os.environ, "VIRTUAL_ENV": sys.prefix}
        self.failures: list[str] = []
        self.plans: list[str] = []
        self.timed: dict[tuple[str, int, str, str], TimedRun] = {}

        resnet18 = peer.trained_resnet18(weights)
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet18))
        photos = {
            "cat": Image.fromarray(skimage.data.cat()),
            "coffee": Image.fromarray(skimage.data.coffee()),
        }
        self.photo_files = [scratch / f"{name}.ppm" for name in photos]
        for photo, file in zip(photos.values(), self.photo_files, strict=True):
            photo.save(file)
        # The two photographs, and then shifted copies, so that no two images of a batch are alike.
        pair = torch.stack([transform(photo) for photo in photos.values()])
        self.images = torch.cat([pair.roll((13 * i, 29 * i), (2, 3)) for i in range(16)])
        for count in (1, 2, 32):
            self.images[:count].numpy().tofile(scratch / f"{count}.f32")

        self.weights = {"resnet18": weights, "resnet50": scratch / "resnet50.safetensors"}
        self.models = {
            "resnet18": resnet18,
            "resnet50": peer.random_resnet50(self.images, self.weights["resnet50"]),
        }
        self.reference = {name: model(self.images.cuda()).cpu() for name, model in self.models.items()}

    def command(self, engine: str, model: str, *arguments: object) -> list[str]:
        return [str(part) for part in (self.program, "--profile", PROFILES[engine], self.weights[model], *arguments)]

    def run(self, engine: str, model: str, *arguments: object) -> str:
        done = subprocess.run(
            self.command(engine, model, *arguments),
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
            timeout=120,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{engine} {model} exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def infer(
        self, engine: str, precision: str, model: str, batch: int, *arguments: object
    ) -> tuple[str, torch.Tensor]:
        with tempfile.NamedTemporaryFile(dir=self.scratch) as logits:
            flags = ("--precision", precision, "--batch", batch, "--tensor", self.scratch / f"{batch}.f32")
            output = self.run(engine, model, *flags, "--logits", logits.name, *arguments)
            return output, torch.from_numpy(numpy.fromfile(logits.name, numpy.float32)).reshape(batch, -1)

    def require(self, holds: bool, what: str) -> None:
        if not holds:
            self.failures.append(what)

    def answers(self, engine: str, precision: str) -> dict[str, Any]:
        reference = self.reference["resnet18"][:2]
        with ThreadPoolExecutor() as pool:
            printed = pool.submit(self.run, engine, "resnet18", "--precision", precision, *self.photo_files)
            runs = [
                pool.submit(self.infer, engine, precision, "resnet18", 2, *flags) for flags in ((), (), ("--eager",))
            ]
        top_five = [int(number) for number in re.findall(r"class (\d+)", printed.result())]
        replay, second, eager = (run.result()[1] for run in runs)
        row = {
            "engine": engine,
            "precision": precision,
            "top_five": top_five,
            "top_five_is_pytorchs": top_five == reference.topk(5).indices.flatten().tolist(),
            "error": relative_error(replay, reference),
            "same_bits": replay.numpy().tobytes() == second.numpy().tobytes() == eager.numpy().tobytes(),
        }
        holds = (
            row["top_five_is_pytorchs"]
            and row["same_bits"]
            and relative_error(replay, reference) <= ERROR_LIMITS["fp32"]
        )
        self.require(bool(holds), f"the answers of {engine} {precision}")
        return row

    def start_timed(self, model: str, batch: int, engine: str, precision: str) -> TimedRun:
        pipe = self.scratch / f"{model}-{batch}-{engine}-{precision}"
        flags = ("--precision", precision, "--batch", batch, "--tensor", self.scratch / f"{batch}.f32")
        return TimedRun(self.command(engine, model, *flags, "--plans"), self.environment, pipe)

    def speed(self, model: str, batch: int, baseline: str, engine: str, precision: str) -> dict[str, Any]:
        name = f"{model} batch {batch} {engine} {precision}"
        output, logits = self.timed[model, batch, engine, precision].finish(name)
        self.plans += [f"== {name}", output.split("image 0")[0]]
        error = relative_error(logits.reshape(batch, -1), self.reference[model][:batch])
        self.require(error <= ERROR_LIMITS[baseline], f"the logits of {name}")
        microseconds = figure(output, "microseconds per pass")
        return {"engine": engine, "precision": precision, "ours_us": microseconds, "error": error}

    def speeds(self, model: str, batch: int, baseline: str) -> list[dict[str, Any]]:
        peer_us, logits = peer.time_baseline(self.models[model], self.images[:batch], half=baseline == "fp16")
        common: dict[str, Any] = {
            "model": model,
            "batch": batch,
            "baseline": baseline,
            "peer_us": peer_us,
            "peer_error": relative_error(logits, self.reference[model][:batch]),
        }
        rows = [
            common | row for mode in MODES[baseline] for row in self.attempt(self.speed, model, batch, baseline, *mode)
        ]
        for row in rows:
            print(
                f"{model} batch {batch:2} {row['engine']:7} {row['precision']:6} {row['ours_us']:7.0f} us, "
                f"PyTorch {baseline} {peer_us:6.0f} us, speed {peer_us / row['ours_us']:.2f}, error {row['error']:.1e}"
            )
        return rows

    def footprint(self, engine: str) -> dict[str, Any]:
        """From process start to the first answer, for one photograph in FP32 with the files cached."""
        command = self.command(engine, "resnet18", "--stats", self.photo_files[0])
        milliseconds, output = [], ""
        for _ in range(3):
            start = time.perf_counter()
            with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout is not None
                process.stdout.readline()
                milliseconds.append((time.perf_counter() - start) * 1000)
                output = process.stdout.read()
            if process.returncode != 0:
                raise RuntimeError(f"{engine} exited with {process.returncode}")
        libraries = [Path(path).name for path in re.findall(r"^library: (.*)$", output, re.MULTILINE)]
        self.require(engine == "vendor" or all(map(DRIVER_FILES.match, libraries)), f"driver-only mapped {libraries}")
        return {
            "engine": engine,
            "start_to_answer_ms": statistics.median(milliseconds),
            "resident_mb": figure(output, "peak resident KiB") * 1024 / 1e6,
            "libraries": libraries,
        }

    def attempt(self, step: Any, *arguments: object) -> list[dict[str, Any]]:
        """The step's row; or no row, so that one failure does not cost the other figures."""
        try:
            return [step(*arguments)]
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            self.failures.append(str(error))
            return []

    def stripped_bytes(self) -> int:
        subprocess.run(["strip", "-o", self.scratch / "stripped", self.program], check=True)
        return (self.scratch / "stripped").stat().st_size

    def results(self) -> dict[str, Any]:
        cases = [(model, batch, baseline) for model in self.models for batch in (1, 32) for baseline in MODES]
        for model, batch, baseline in cases:
            for mode in MODES[baseline]:
                self.timed[(model, batch, *mode)] = self.start_timed(model, batch, *mode)
        for (_, batch, _, _), run in self.timed.items():
            run.await_answer(batch)
        with ThreadPoolExecutor() as pool:
            answers = [
                row for rows in pool.map(lambda mode: self.attempt(self.answers, *mode), MODES["fp32"]) for row in rows
            ]
        return {
            "device": torch.cuda.get_device_name(),
            "torch": torch.__version__,
            "cudnn": torch.backends.cudnn.version(),
            "answers": answers,
            "speed": [row for case in cases for row in self.speeds(*case)],
            "footprint": [row for engine in PROFILES for row in self.attempt(self.footprint, engine)],
            "stripped_bytes": self.stripped_bytes(),
            "failures": list(dict.fromkeys(self.failures)),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, help="timm/resnet18.a1_in1k's model.safetensors (default: download it)")
    parser.add_argument("program", type=Path, help="the built example")
    parser.add_argument("output", type=Path, help="a folder for the results")
    arguments = parser.parse_args()
    weights = arguments.weights or Path(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(arguments.program, weights, Path(scratch))
        results = comparison.results()

    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "resnet.json").write_text(json.dumps(results, indent=1) + "\n")
    (arguments.output / "resnet-plans.txt").write_text("\n".join(comparison.plans))
    (arguments.output / "resnet.svg").write_text(chart.draw(results))
    for row in (*results["answers"], *results["footprint"]):
        print(json.dumps(row))
    print(f"{results['device']}; the stripped program has {results['stripped_bytes'] / 1e6:.1f} MB")
    for failure in results["failures"]:
        print("FAILED:", failure)
    return 1 if results["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
