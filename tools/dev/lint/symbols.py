"""Finds the calls that go up the layers at link time, which no #include gives away."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .layers import ORDER, Layers, is_above

OBJECT_LIST = "barecuda-objects.txt"  # Written by tools/cmake/library.cmake.


@dataclass(frozen=True)
class Object:
    source: str  # In the repository. For a unity build it is the folder.
    layer: str
    defined: frozenset[str]
    undefined: frozenset[str]


def source_of(file: Path, root: Path) -> str:
    """CMake names an object after its source, which in a unity build only includes the real ones."""
    name = str(file).rpartition(".dir/")[2].removesuffix(".o")
    if not name.startswith("Unity/"):
        return name
    included = re.findall(r'#include "(.*)"', file.with_suffix("").read_text())
    folder = Path(included[0]).resolve().parent
    return f"{folder.relative_to(root)}/" if folder.is_relative_to(root) else ""


def read_object(file: Path, source: str, layer: str) -> Object:
    defined: set[str] = set()
    undefined: set[str] = set()
    for line in subprocess.check_output(["nm", "--extern-only", "--portability", file], text=True).splitlines():
        symbol, kind = line.split()[:2]
        (undefined if kind in "Uvw" else defined).add(symbol)
    return Object(source, layer, frozenset(defined), frozenset(undefined))


def read_build(build: Path, root: Path, layers: Layers) -> list[Object] | None:
    """The library's objects, or None if that folder does not hold all of them."""
    listing = build / OBJECT_LIST
    files = [Path(line) for line in listing.read_text().splitlines()] if listing.exists() else []
    if not files or not all(file.exists() for file in files):
        return None
    sources = {file: source_of(file, root) for file in files}
    return [read_object(file, source, layer) for file, source in sources.items() if (layer := layers.of(source))]


def problems(objects: list[Object]) -> Iterator[tuple[str, str]]:
    """Each with the source that makes the call."""
    definers: dict[str, list[str]] = defaultdict(list)
    for item in objects:
        for symbol in item.defined:
            definers[symbol].append(item.layer)
    for item in objects:
        for symbol in sorted(item.undefined & definers.keys()):
            # Every layer that uses an inline function or a template defines it, and the lowest copy will do.
            lowest = min(definers[symbol], key=ORDER.index)
            if is_above(lowest, item.layer):
                name = subprocess.check_output(["c++filt", symbol], text=True).strip()
                yield item.source, f"{item.source}: layer {item.layer} needs {name} from the higher layer {lowest}"
