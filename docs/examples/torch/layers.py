"""Calls liblayers.so with any tensors that speak DLPack. A stream is its handle, and 0 the default one."""

import ctypes
import importlib.util
from ctypes import c_char_p, c_int64, c_size_t, c_uint64, c_void_p, py_object, pythonapi
from pathlib import Path
from typing import Any

# A capsule keeps the pointer to its name, so these must live on.
CAPSULE, USED_CAPSULE = b"dltensor_versioned", b"used_dltensor_versioned"
DLPACK_CUDA, DLPACK_DEFAULT_STREAM = 2, 1

capsule_new = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
capsule_rename = ctypes.PYFUNCTYPE(ctypes.c_int, py_object, c_char_p)(("PyCapsule_SetName", pythonapi))


def wheel_folders() -> list[bytes]:
    """Where PyTorch will take its libraries from, should it be imported later."""
    package = importlib.util.find_spec("nvidia")
    roots = (package.submodule_search_locations or []) if package else []
    return [bytes(folder) for root in roots for folder in sorted(Path(root).glob("*/lib"))]


class Layers:
    def __init__(self, library: str, ordinal: int = 0) -> None:
        # PyDLL holds the GIL during calls, which a borrowed tensor's deleter may need.
        self.library = ctypes.PyDLL(library)
        self.library.layers_error.restype = c_char_p
        self.ordinal = ordinal
        folders = wheel_folders()
        self.call("open", ordinal, (c_char_p * (len(folders) + 1))(*folders))

    def call(self, name: str, *arguments: object) -> c_void_p:
        function = self.library[f"layers_{name}"]
        function.restype = c_void_p
        result = function(*arguments)
        if result is None:
            raise RuntimeError(self.library.layers_error().decode())
        return c_void_p(result)

    def borrow(self, tensor: Any, stream: int) -> "Tensor":
        capsule = tensor.__dlpack__(stream=stream or DLPACK_DEFAULT_STREAM, max_version=(1, 0))
        handle = self.call("import", c_void_p(stream), c_void_p(capsule_pointer(capsule, CAPSULE)))
        capsule_rename(capsule, USED_CAPSULE)
        return Tensor(self, handle)

    def normal(self, shape: tuple[int, ...], seed: int, stream: int) -> "Tensor":
        extents = (c_int64 * len(shape))(*shape)
        return Tensor(self, self.call("normal", c_void_p(stream), extents, c_size_t(len(shape)), c_uint64(seed)))

    def apply(self, operation: str, first: Any, second: Any, stream: int) -> "Tensor":
        """`operation` is "matmul" or "conv2d"."""
        a, b = self.borrow(first, stream), self.borrow(second, stream)
        return Tensor(self, self.call(operation, c_void_p(stream), a.handle, b.handle))


class Tensor:
    """Pass it to torch.from_dlpack or cupy.from_dlpack."""

    def __init__(self, layers: Layers, handle: c_void_p) -> None:
        self.layers, self.handle = layers, handle
        self.drop = layers.library.layers_drop

    def __del__(self) -> None:
        self.drop(self.handle)

    def address(self) -> int | None:
        return self.layers.call("address", self.handle).value

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self.layers.ordinal

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, **_: Any) -> Any:
        if max_version is None or max_version[0] < 1:
            raise BufferError("this tensor is exported only as DLPack 1.x; upgrade the consumer")
        # The capsule has no destructor, since from_dlpack always takes the tensor out of it.
        return capsule_new(self.layers.call("export", c_void_p(max(stream or 0, 0)), self.handle), CAPSULE, None)
