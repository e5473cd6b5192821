"""The rules that keep host code within what MSVC and 64-bit Windows allow."""

import re
from collections.abc import Iterator

# Device code is nvcc's alone, and a release's tests are never edited.
EXEMPT = ("include/barecuda/detail/compiler.hpp", "src/base/os/", "tests/compat/")

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)+'""", re.DOTALL
)
EXTENSION = (
    r"\b(__attribute__|__builtin_\w+|__declspec|__extension__|__int128\w*|__restrict\w*|__typeof__|__asm\w*|asm"
    r"|_Float16|__PRETTY_FUNCTION__|_Pragma)\b|\b(gnu|clang|msvc)::|#[ \t]*pragma[ \t]+(?!once\b)\w+"
)
LONG = (
    r"(?<!\blong )\blong\b(?! long\b)|(?<![\w.])(0x[0-9a-fA-F']+|[0-9][0-9.e']*)([uU]?[lL]|[lL][uU])\b"
    r"|\bstd::(stoul|stol|strtoul|strtol|atol|lround|lrint|labs|stold|strtold)\b|\bU?LONG_(MAX|MIN)\b"
)
RULES = (
    (EXTENSION, "is a compiler extension; use or add a macro of <barecuda/detail/compiler.hpp>"),
    (LONG, "depends on the width of long or long double, which is another on Windows; use a type of fixed width"),
    (r"\bM_(PI\w*|E|SQRT\w+|LN\w+|LOG\w+)\b|\bssize_t\b", "is POSIX's; use <numbers> or <cstddef>"),
    (
        r"\bauto\* (const )?\w+ =\s+std::(ranges::)?(find\w*|m(ax|in)_element|\w+_bound)\b",
        "takes an iterator for a pointer, which MSVC's are not; write auto",
    ),
)


def without_device_code(code: str) -> str:
    """Blanks the branches that only a CUDA compiler sees."""
    lines = code.split("\n")
    on_device: list[bool] = []
    for index, line in enumerate(lines):
        if re.match(r"\s*#\s*if", line):
            on_device.append(bool(re.match(r"\s*#\s*if(def|\s+defined)[\s(]*__CUDA(CC|_ARCH)__", line)))
        elif on_device and re.match(r"\s*#\s*el(se|if)", line):
            on_device[-1] = False
        elif on_device and re.match(r"\s*#\s*endif", line):
            on_device.pop()
        elif any(on_device):
            lines[index] = ""
    return "\n".join(lines)


def problems(name: str, text: str) -> Iterator[str]:
    if name.startswith(EXEMPT) or name.endswith((".cu", ".cuh")):
        return
    code = without_device_code(COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n") or " ", text))
    for pattern, verdict in RULES:
        for match in re.finditer(pattern, code):
            line = code.count("\n", 0, match.start()) + 1
            yield f"{name}:{line}: `{' '.join(match[0].split())}` {verdict}"
