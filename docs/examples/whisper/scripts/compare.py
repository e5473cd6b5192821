#!/usr/bin/env python3
"""Compares the example's tokens with those of transformers' greedy search, window by window.

usage: compare.py WHISPER MODEL_FOLDER WAV... [-- FLAG...]

The files must be 16-bit mono WAV at 16 kHz, so that both sides see the same samples. The reference runs in FP32.
"""

import subprocess
import sys
import wave

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

RATE = 16000
WINDOW = 30 * RATE


def reference(folder: str, files: list[str]) -> list[list[int]]:
    """The language and the text tokens of each window."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.allow_tf32 = False
    model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32).to(device)
    extract = WhisperFeatureExtractor.from_pretrained(folder)
    end = model.generation_config.eos_token_id
    lines = []
    for file in files:
        with wave.open(file) as sound:
            if (sound.getframerate(), sound.getnchannels(), sound.getsampwidth()) != (RATE, 1, 2):
                sys.exit(f"{file} is not 16-bit mono at 16 kHz")
            samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16).astype(np.float32) / 32768
        windows = [samples[start : start + WINDOW] for start in range(0, len(samples), WINDOW)]
        features = extract(windows, sampling_rate=RATE, return_tensors="pt").input_features.to(device)
        languages = model.detect_language(features).tolist()
        sequences = model.generate(features, task="transcribe", do_sample=False, num_beams=1).tolist()
        for language, sequence in zip(languages, sequences, strict=True):
            lines.append([language, *(token for token in sequence if token < end)])
    return lines


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    program, folder, *files = arguments[:split]
    command = [program, folder, *files, "--tokens", "--quiet", *arguments[split + 1 :]]
    output = subprocess.check_output(command, text=True)
    rows = [[int(word) for word in line.split()] for line in output.splitlines() if not line.startswith("==>")]
    # A row is the language, the task, "no timestamps", the text and the end token.
    ours = [[row[0], *(token for token in row[3:] if token < row[-1])] for row in rows]
    theirs = reference(folder, files)
    same = 0
    for window, (mine, expected) in enumerate(zip(ours, theirs, strict=True)):
        same += mine == expected
        if mine != expected:
            place = next((i for i, (a, b) in enumerate(zip(mine, expected, strict=False)) if a != b), None)
            print(f"window {window} differs at token {place}; lengths {len(mine)} and {len(expected)}")
    print(f"{same} of {len(theirs)} windows are the same, over {sum(map(len, theirs))} tokens")
    return 0 if same == len(theirs) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
