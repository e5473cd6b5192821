"""As much of barecuda.h as layer.py needs, by ctypes."""

import ctypes
from ctypes import byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_void_p, py_object, pythonapi
from typing import Any

import numpy

F32, F16 = 0, 1
Q4_0 = 1
DRIVER_ONLY = 0
DTYPES = {"float32": F32, "float16": F16}

pythonapi.PyCapsule_GetPointer.restype = c_void_p
pythonapi.PyCapsule_GetPointer.argtypes = [py_object, c_char_p]
pythonapi.PyCapsule_SetName.argtypes = [py_object, c_char_p]
TAKEN = b"used_dltensor_versioned"  # A capsule keeps a pointer to its name.


class Error(RuntimeError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Sized(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)


class Options(Sized):
    _fields_ = [
        ("driver_path", c_char_p),
        ("tier_limit", c_char_p),
        ("from_environment", c_int32),
        ("force_jit", c_int32),
        ("sleeping_waits", c_int32),
        ("plain_memory", c_int32),
    ]


class AttentionOptions(Sized):
    _fields_ = [
        ("key_lengths", c_void_p),
        ("bias", c_void_p),
        ("window", c_int64),
        ("causal", c_int32),
        ("scale", c_float),
        ("softcap", c_float),
        ("reserved", c_int32),
    ]


class Handle:
    """A handle of any kind, which ctypes passes as its pointer."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._release = library.barecuda_release
        self._as_parameter_ = c_void_p()

    def __del__(self) -> None:
        self._release(self)


class Stream:
    """Opens the first GPU. Work goes to `native`, which is another framework's stream, or else to one of its own."""

    def __init__(self, library: str, native: int | None = None) -> None:
        self._library = ctypes.CDLL(library)
        self._library.barecuda_last_message.restype = c_char_p
        self._library.barecuda_status_name.restype = c_char_p
        self._native = native
        profile = self._make("profile_create", DRIVER_ONLY)
        gpu = self._make("gpu_open", 0, profile, byref(Options(from_environment=1)))
        if native is None:
            self._stream = self._make("gpu_stream", gpu)
        else:
            self._stream = self._make("stream_borrow", gpu, c_void_p(native))

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"barecuda_{name}")(*arguments):
            kind, message = self._library.barecuda_status_name(status), self._library.barecuda_last_message()
            raise Error(kind.decode(), message.decode(errors="replace"))

    def _make(self, name: str, *arguments: object) -> Handle:
        handle = Handle(self._library)
        self._call(name, *arguments, byref(handle._as_parameter_))
        return handle

    def upload(self, array: Any) -> Handle:
        """A copy of a NumPy array."""
        array = numpy.ascontiguousarray(array)
        shape = (c_int64 * array.ndim)(*array.shape)
        tensor = self._make("tensor_create", self._stream, DTYPES[array.dtype.name], shape, c_size_t(array.ndim))
        self._call("upload", self._stream, c_void_p(array.ctypes.data), c_size_t(array.nbytes), tensor)
        return tensor

    def download(self, tensor: Handle, shape: tuple[int, ...], dtype: str) -> Any:
        array = numpy.empty(shape, dtype)
        self._call("download", self._stream, tensor, c_void_p(array.ctypes.data), c_size_t(array.nbytes))
        return array

    def borrow(self, foreign: Any) -> Handle:
        """A view of any tensor on the GPU that speaks DLPack, with no copy. The stream must be a borrowed one."""
        # DLPack numbers the default stream 1.
        capsule = foreign.__dlpack__(stream=self._native or 1, max_version=(1, 0))
        managed = c_void_p(pythonapi.PyCapsule_GetPointer(capsule, b"dltensor_versioned"))
        tensor = self._make("tensor_from_dlpack", self._stream, managed)
        pythonapi.PyCapsule_SetName(capsule, TAKEN)
        return tensor

    def permute(self, tensor: Handle, *order: int) -> Handle:
        return self._make("tensor_permute", tensor, (c_int64 * len(order))(*order), c_size_t(len(order)))

    def reshape(self, tensor: Handle, *shape: int) -> Handle:
        return self._make("tensor_reshape", tensor, (c_int64 * len(shape))(*shape), c_size_t(len(shape)))

    def attention(self, q: Handle, k: Handle, v: Handle, out: Handle, causal: bool = False) -> None:
        self._call("attention", self._stream, q, k, v, out, byref(AttentionOptions(causal=causal)))

    def quantize(self, weights: Handle, block_format: int) -> Handle:
        return self._make("quantize", self._stream, weights, block_format)

    def dequantize(self, weights: Handle, out: Handle) -> None:
        self._call("dequantize", self._stream, weights, out)

    def linear_quantized(self, x: Handle, weights: Handle, out: Handle) -> None:
        self._call("linear_quantized", self._stream, x, weights, out, None)
