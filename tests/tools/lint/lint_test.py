"""Each rule of tools/lint finds what it is for, and lets the rest pass."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from dev.lint import includes, portability, symbols
from dev.lint.layers import Layers

LAYERS = Layers({"gpu": "core", "matmul": "math", "ops/": "ops"})
KNOWN = {
    "include/barecuda/gpu.hpp",
    "include/barecuda/matmul.hpp",
    "include/barecuda/ops/norm.hpp",
    "src/core/core.hpp",
    "src/core/order/gate.hpp",
    "src/math/plan.hpp",
}


class Portability(unittest.TestCase):
    def test_extensions_and_long_are_found_on_their_line(self) -> None:
        for code in (
            "[[gnu::cold]] void f();",
            "if (__builtin_mul_overflow(a, b, &c)) {}",
            "#pragma GCC unroll 4",
            "unsigned long n = 1'000;",
            "static_cast<long double>(x)",
            "n = 1UL << 40;",
            "n = std::stoul(text);",
            "const auto* found = std::ranges::find(names, name);",
        ):
            [problem] = portability.problems("tests/core/a_test.cpp", f"/* two\nlines */\n{code}\n")
            self.assertIn("a_test.cpp:3: ", problem)
            for name in ("include/barecuda/detail/compiler.hpp", "src/base/os/cpu.cpp", "kernels-embedded/a/a.cu"):
                self.assertEqual(list(portability.problems(name, code)), [])

    def test_words_and_device_code_pass(self) -> None:
        for code in (
            "#pragma once",
            "unsigned long long n = 1ULL << 40, along = x1l;",
            'fail("too long", \'"\', R"x(a long "asm" text)x");  // A long comment.',
            "#ifdef __CUDA_ARCH__\n#if A\n#pragma unroll\n#endif\nasm();\n#else\nf();\n#endif",
        ):
            self.assertEqual(list(portability.problems("src/base/a.cpp", code)), [])


class Includes(unittest.TestCase):
    def accepts(self, name: str, text: str) -> None:
        self.assertEqual(list(includes.problems(name, text, LAYERS, KNOWN)), [])

    def refuses(self, name: str, text: str, phrase: str) -> None:
        [problem] = includes.problems(name, text, LAYERS, KNOWN)
        self.assertIn(phrase, problem)

    def test_system_headers_belong_in_one_folder(self) -> None:
        for line in ("#include <unistd.h>", " #  include<sys/mman.h>", '#include "dlfcn.h"', "#include <immintrin.h>"):
            for name in ("src/base/file.cpp", "loader/driver.cpp", "tools/cli/main.cpp", "include/barecuda/gpu.hpp"):
                self.refuses(name, f"#pragma once\n{line}\n", f"{name}:2: ")
            for name in ("src/base/os/posix/file.cpp", "tests/core/fork_test.cpp", "docs/examples/fft/main.cpp"):
                self.accepts(name, line)

    def test_portable_and_generated_headers_are_welcome_anywhere(self) -> None:
        for header in ("<string_view>", "<stdint.h>", "<nlohmann/json.hpp>", "<zstd.h>", '"generated.hpp"'):
            self.accepts("src/math/plan.cpp", f"#include {header}")
        self.accepts("src/math/plan.cpp", "// #include <unistd.h>")

    def test_core_is_reached_through_one_header(self) -> None:
        for name in ("src/math/plan.cpp", "tools/cli/doctor.cpp"):
            self.accepts(name, '#include "core/core.hpp"\n#include <barecuda/gpu.hpp>')
            self.refuses(name, '#include "core/order/gate.hpp"', "private to src/core")
        self.refuses("src/math/plan.cpp", '#include "../core/order/gate.hpp"', "private to src/core")
        for name in ("src/core/memory/pool.cpp", "tests/core/gate_test.cpp"):
            self.accepts(name, '#include "core/order/gate.hpp"')

    def test_no_include_goes_upward(self) -> None:
        self.refuses("src/copy/fill.cpp", '#include "math/plan.hpp"', "higher layer math")
        self.refuses("include/barecuda/gpu.hpp", "#include <barecuda/matmul.hpp>", "higher layer math")
        self.refuses("src/math/plan.cpp", "#include <barecuda/ops/norm.hpp>", "higher layer ops")
        self.accepts("include/barecuda/ops/norm.hpp", "#include <barecuda/matmul.hpp>")

    def test_everything_needs_a_layer(self) -> None:
        self.refuses("include/barecuda/new.hpp", "", "layers.json")
        self.refuses("src/new/new.cpp", "", "not a layer")


class Symbols(unittest.TestCase):
    def test_a_call_upward_is_found_in_plain_and_unity_objects(self) -> None:
        code = {
            "src/core/copy.cpp": "void gate() {} void strided(int); void copy() { strided(1); }",
            "src/kernels/strided.cpp": "void gate(); void strided(int) { gate(); }",
        }
        for unity in (False, True):
            with self.subTest(unity=unity), tempfile.TemporaryDirectory() as folder:
                root = Path(folder).resolve()
                build = root / "build"
                self.assertIsNone(symbols.read_build(build, root, LAYERS))
                objects = [self.compile(root, name, text, unity) for name, text in code.items()]
                (build / symbols.OBJECT_LIST).write_text("\n".join(map(str, objects)))

                [(source, problem)] = symbols.problems(symbols.read_build(build, root, LAYERS) or [])
                self.assertEqual(source, "src/core/" if unity else "src/core/copy.cpp")
                self.assertIn("layer core needs strided(int) from the higher layer kernels", problem)

                objects[0].unlink()
                self.assertIsNone(symbols.read_build(build, root, LAYERS))

    def test_the_lowest_copy_of_a_symbol_counts(self) -> None:
        symbol, nothing = frozenset(["shared"]), frozenset[str]()
        objects = [symbols.Object("", layer, symbol, nothing) for layer in ("math", "base")]
        self.assertEqual(list(symbols.problems([*objects, symbols.Object("", "core", nothing, symbol)])), [])

    @staticmethod
    def compile(root: Path, name: str, text: str, unity: bool) -> Path:
        """Puts the object where CMake would."""
        source = root / name
        named = root / "build/CMakeFiles/barecuda.dir" / (f"Unity/{source.stem}.cxx" if unity else name)
        for file, content in ((source, text), (named, f'#include "{source}"\n')):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
        subprocess.run([os.environ.get("CXX", "c++"), "-c", named, "-o", f"{named}.o"], check=True)
        return Path(f"{named}.o")


if __name__ == "__main__":
    unittest.main()
