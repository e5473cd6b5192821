"""Which layer a file belongs to."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

ORDER = ["base", "loader", "core", "kernels", "copy", "store", "math", "ops", "tuner", "interop", "c"]


@dataclass(frozen=True)
class Layers:
    public: dict[str, str]  # The layer of each header or whole folder under include/barecuda.

    @staticmethod
    def read(file: Path) -> "Layers":
        listed: dict[str, list[str]] = json.loads(file.read_text())
        return Layers({header: layer for layer, headers in listed.items() for header in headers})

    def of(self, name: str) -> str | None:
        """`name` is a path in the repository, or the way that an #include spells it."""
        first, _, rest = name.removeprefix("src/").removeprefix("include/").partition("/")
        if first == "barecuda":
            return self.public.get(rest.removesuffix(".hpp")) or self.public.get(f"{PurePosixPath(rest).parent}/")
        return first if first in ORDER else None


def is_above(layer: str, other: str) -> bool:
    return ORDER.index(layer) > ORDER.index(other)
