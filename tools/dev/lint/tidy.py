"""Runs clang-tidy on one unit for each folder of each target, and remembers the units that were clean.

Parsing the standard headers is most of the cost, so a folder's files are tidied together. File-local names must
therefore be unique within a folder.
"""

import hashlib
import json
import os
import shlex
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"  # Earlier releases also run every check over the standard headers, at three times the cost.


@dataclass(frozen=True)
class Unit:
    file: Path
    compiler: tuple[str, ...]  # The program and its flags.


class Cache:
    """An empty file for each clean unit, named by all that the result depends on but for the checkout's path."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root
        self.folder = folder
        version = subprocess.check_output([TIDY, "--version"]).partition(b"Host CPU")[0]
        self.configuration = version + (root / ".clang-tidy").read_bytes()

    def mark(self, unit: Unit) -> Path | None:
        """None if the unit cannot be preprocessed, which clang-tidy will then explain."""
        # Unlike plain -E, this keeps the comments and macros, which the checks read too.
        command = [*unit.compiler, "-E", "-frewrite-includes", str(unit.file)]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode != 0:
            return None
        text = b"\0".join([self.configuration, shlex.join(unit.compiler).encode(), result.stdout])
        text = text.replace(bytes(unit.file), b"").replace(bytes(self.root), b"")
        return self.folder / hashlib.sha256(text).hexdigest()


def write_units(root: Path, folders: list[Path]) -> list[Unit]:
    """Largest first, so that the threads finish together."""
    build = root / "build-lint"
    subprocess.run(["cmake", "--preset", "lint"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if build not in file.parents and any(folder in file.parents for folder in folders):
            words = shlex.split(entry["command"])
            # Each operation is one short file, so they share a unit, as they do in a unity build.
            folder = root / "src/ops" if root / "src/ops" in file.parents else file.parent
            groups[folder, tuple(words[: words.index("-o")])].append(file)

    (build / "units").mkdir(exist_ok=True)
    units = []
    ordered = sorted(groups.items(), key=lambda group: -sum(file.stat().st_size for file in group[1]))
    for index, ((folder, compiler), files) in enumerate(ordered):
        unit = build / "units" / f"{folder.name}_{index}{files[0].suffix}"
        # A file that defines a macro before its includes, as doctest's main does, has to come first.
        files.sort(key=lambda file: (not file.read_text().startswith("#define"), file))
        unit.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
        units.append(Unit(unit, compiler))
    return units


def is_clean(unit: Unit, cache: Cache) -> bool:
    mark = cache.mark(unit)
    if mark is not None and mark.exists():
        return True
    command = [TIDY, "--quiet", str(unit.file), "--", *unit.compiler[1:]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    if mark is not None and mark == cache.mark(unit):  # A file may have been edited meanwhile.
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return True


def check(root: Path, folders: list[Path]) -> list[bool]:
    """Whether each unit is clean. The findings are printed."""
    cache = Cache(root, Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "barecuda-lint")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda unit: is_clean(unit, cache), write_units(root, folders)))
