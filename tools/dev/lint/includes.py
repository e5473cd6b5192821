"""The rules on what a file may include."""

import posixpath
import re
from collections.abc import Container, Iterator

from .layers import Layers, is_above

# Tests and examples play the user's part, so the rules leave them alone.
GOVERNED = ("include/", "loader/", "src/", "tools/")
INCLUDE_FOLDERS = ("include", "src", ".", "tools", "kernels-embedded")
# These are the same on every system: the libraries that we build with, and what a C interface needs of standard C.
PORTABLE = re.compile(r"[a-z_]+|(barecuda|CLI|nlohmann)/.*|zstd(_errors)?\.h|std(bool|def|int)\.h")


def resolve(name: str, included: str, known: Container[str]) -> str | None:
    """The project's own file that an #include in `name` means, if any."""
    for folder in (posixpath.dirname(name), *INCLUDE_FOLDERS):
        if (path := posixpath.normpath(posixpath.join(folder, included))) in known:
            return path
    return None


def is_system_header(included: str, quoted: bool) -> bool:
    """For a header that is not in the repository. The build generates some, which are quoted and end in .hpp."""
    return not PORTABLE.fullmatch(included) and (included.endswith(".h") or not quoted)


def problems(name: str, text: str, layers: Layers, known: Container[str]) -> Iterator[str]:
    """`known` holds the path of every source in the repository."""
    if not name.startswith(GOVERNED):
        return
    own = layers.of(name)
    if own is None and name.startswith("include/"):
        yield f"{name}: give this header a layer in tools/dev/layers.json"
    if own is None and name.startswith("src/"):
        yield f"{name}: this folder is not a layer; tools/dev/lint/layers.py lists them"
    may_use_system = name.startswith("src/base/os/") or name.endswith((".cu", ".cuh"))

    for match in re.finditer(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)', text, re.MULTILINE):
        line = text.count("\n", 0, match.start()) + 1
        where, included = f"{name}:{line}", match[2]
        target = resolve(name, included, known)
        if target is None:
            if is_system_header(included, quoted=match[1] == '"') and not may_use_system:
                yield f"{where}: {included} is a system header; put its use behind an interface in src/base/os/"
            continue
        other = layers.of(target)
        if own and other and is_above(other, own):
            yield f"{where}: layer {own} includes {included} from the higher layer {other}"
        elif target.startswith("src/core/") and target != "src/core/core.hpp" and not name.startswith("src/core/"):
            yield f'{where}: {included} is private to src/core; include "core/core.hpp"'
