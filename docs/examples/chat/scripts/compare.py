#!/usr/bin/env python3
"""Compares the example's tokens, logits and greedy reply with those of transformers, which runs in FP32.

With --gguf the example reads that file, and transformers gets its weights as the gguf package dequantises them.
"""

import argparse
import json
import random
import subprocess
from typing import Any

import gguf
import numpy as np
import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

LOGIT_LIMIT = 1e-2  # Of the error's norm, relative to that of the logits.
FRAGMENTS = [
    *"The quick brown fox|isn't|I'LL|we've|they'd|O'Brien's|don’t|naïve café|Cafe\u0301|Ångström|STRASSE straße".split(
        "|"
    ),
    *"Привет, мир|γειά σου|你好，世界。|こんにちは|안녕하세요|مرحبا بالعالم|שלום|नमस्ते|สวัสดี|😀|👩‍👩‍👧|🇳🇴|𝔘𝔫𝔦".split("|"),
    *"3.14159|1,000,000|2024-02-29|x2y33|½ ² Ⅷ ٣|$19.99|a@b.org|https://example.org/a?b=1&c=%20|--|...|!?|«»".split(
        "|"
    ),
    *["def f(x):\n    return x**2", "if (a<b) { c[i]++; }", '{"k": [1, null]}', "snake_case", "camelCase", "\\n"],
    *["\x00", "\x04\x1b", "\x7f", "\x85", "\xa0", "\xad", "\u2003", "\u200b", "\u3000", "\ufeff", "\ufffd", "a" * 300],
]
GAPS = ["", " ", " ", " ", "  ", "     ", "\t", "\n", "\n\n", "\r\n", " \n ", ", ", ". "]


def varied_lines(whole_tokens: list[str]) -> list[str]:
    draw = random.Random(17)
    fragments = FRAGMENTS + whole_tokens[:3] + whole_tokens[-1:]
    lines = ["", " ", *fragments]
    while len(lines) < 200:
        lines.append("".join(draw.choice(choices) for _ in range(draw.randint(1, 12)) for choices in (GAPS, fragments)))
        lines[-1] += draw.choice(GAPS)
    return lines


def take_weights(model: Any, file: str) -> None:
    config = model.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[config.model_type.upper()], config.num_hidden_layers)
    stored = {tensor.name: tensor for tensor in gguf.GGUFReader(file).tensors}
    for name, parameter in model.named_parameters():
        tensor = stored[str(names.get_name(name, try_suffixes=(".weight", ".bias")))]
        values = gguf.dequantize(tensor.data, tensor.tensor_type)
        if config.model_type == "llama" and ("q_proj" in name or "k_proj" in name):  # Pairs become halves.
            values = values.reshape(-1, config.head_dim // 2, 2, *values.shape[1:]).swapaxes(1, 2)
        parameter.copy_(torch.tensor(values.reshape(parameter.shape)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inspect", help="the chat-inspect program")
    parser.add_argument("folder")
    parser.add_argument("--gguf")
    parser.add_argument("--prompt", default="The capital of France is", help="raw text")
    parser.add_argument("--tokens", type=int, default=16, help="of the reply; 0 checks the tokenizer alone")
    parser.add_argument("--simulate", action="store_true")
    flags = parser.parse_args()
    torch.set_grad_enabled(False)

    tokenizer: Any = PreTrainedTokenizerFast.from_pretrained(flags.folder)
    lines = varied_lines([token.content for token in tokenizer.added_tokens_decoder.values()])
    requests: list[dict[str, object]] = [{"text": line} for line in lines]
    requests += [{"text": flags.prompt, "chat": True}, {"text": flags.prompt, "greedy": flags.tokens}]
    command = [flags.inspect, flags.gguf or flags.folder, *["--simulate"] * flags.simulate]
    output = subprocess.check_output(command, input="\n".join(map(json.dumps, requests)), text=True)
    *encoded, chat, answer = map(json.loads, output.splitlines())

    wrong = [line for line, ours in zip(lines, encoded, strict=True) if ours["tokens"] != tokenizer.encode(line)]
    print(f"{len(lines) - len(wrong)} of {len(lines)} lines have the same tokens", *map(ascii, wrong[:5]), sep="\n")
    messages = [{"role": "user", "content": flags.prompt}]
    same_chat = chat["tokens"] == tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
    print(f"the chat template gives {'the same' if same_chat else 'other'} tokens")
    passed = same_chat and not wrong
    if flags.tokens > 0:
        model: Any = AutoModelForCausalLM.from_pretrained(flags.folder, dtype=torch.float32)
        if flags.gguf:
            take_weights(model, flags.gguf)
        # If each of our tokens is the likeliest after those before it, greedy search gives the same ones.
        greedy = answer.get("greedy", [int(np.argmax(answer["logits"]))])
        logits = model(torch.tensor([answer["tokens"] + greedy[:-1]])).logits[0, -len(greedy) :].numpy()
        difference = answer["logits"] - logits[0]
        error = np.linalg.norm(difference) / np.linalg.norm(logits[0])
        print(f"the logits differ by {error:.1e} of their norm, and by at most {np.abs(difference).max():.3f}")
        same = int((logits.argmax(-1) == greedy).sum())
        print(f"{same} of {len(greedy)} greedy tokens are the same: {tokenizer.decode(greedy)!r}")
        behind = (logits.max(-1) - logits[range(len(greedy)), greedy]).max()
        if behind > 0:
            print(f"the others are at most {behind:.4f} behind the likeliest")
        passed = passed and error < LOGIT_LIMIT and behind <= np.abs(difference).max()  # That is a tie.
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
