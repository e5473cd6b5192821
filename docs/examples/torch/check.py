"""Exchanges tensors with PyTorch and CuPy on a GPU: check.py LIBRARY torch-first|barecuda-first"""

import ctypes
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from layers import Layers


def current_context() -> int | None:
    context = ctypes.c_void_p()
    ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
    return context.value


def check_copies() -> None:
    copies = defaultdict(set)
    for match in re.finditer(r"/\S*/(libcublas\w*|libcudnn\w*)\.so\S*", Path("/proc/self/maps").read_text()):
        copies[match[1]].add(match[0])
    print("mapped:", *sorted({str(Path(path).parent) for paths in copies.values() for path in paths}))
    assert {"libcublasLt", "libcudnn"} <= copies.keys(), copies
    assert all(len(paths) == 1 for paths in copies.values()), copies


def check_alone(layers: Layers) -> None:
    layers.apply("matmul", layers.normal((8, 8), 1, 0), layers.normal((8, 8), 2, 0), 0)
    layers.apply("conv2d", layers.normal((1, 4, 8, 8), 3, 0), layers.normal((4, 4, 3, 3), 4, 0), 0)
    assert current_context() is None


def check_torch(layers: Layers) -> None:
    import torch

    for stream in torch.cuda.current_stream(), torch.cuda.Stream():
        with torch.cuda.stream(stream):
            a, b = torch.zeros(300, 200, device="cuda"), torch.randn(100, 200, device="cuda")
            images, filters = torch.randn(2, 8, 16, 16, device="cuda"), torch.randn(4, 8, 3, 3, device="cuda")
            context = current_context()
            torch.cuda._sleep(50_000_000)  # Work on any other stream would still see the zeros.
            a.normal_()
            ours = layers.apply("matmul", a[:, 8:], b.T[8:], stream.cuda_stream)
            product = torch.from_dlpack(ours)
            assert product.data_ptr() == ours.address()
            assert layers.borrow(a[1:], stream.cuda_stream).address() == a[1:].data_ptr()
            del ours
            convolved = torch.from_dlpack(layers.apply("conv2d", images, filters, stream.cuda_stream))
            assert current_context() == context
            torch.testing.assert_close(product, a[:, 8:] @ b.T[8:], atol=1e-3, rtol=1e-4)
            expected = torch.conv2d(images.double(), filters.double()).float()
            torch.testing.assert_close(convolved, expected, atol=1e-4, rtol=1e-4)


def check_cupy(layers: Layers) -> None:
    import cupy
    import numpy

    host = numpy.arange(12, dtype="float32").reshape(3, 4)
    with cupy.cuda.Stream.null as stream:
        a = cupy.asarray(host)
        assert layers.borrow(a, stream.ptr).address() == a.data.ptr
        ours = layers.apply("matmul", a, a.T, stream.ptr)
        product = cupy.from_dlpack(ours)
        assert product.data.ptr == ours.address()
        assert (product.get() == host @ host.T).all()


def start_torch() -> None:
    import torch

    square = torch.ones(1, 1, 8, 8, device="cuda")
    torch.conv2d(square @ square, square)
    print("torch", torch.__version__)


def passes(check: Callable[..., None], *arguments: object) -> bool:
    try:
        check(*arguments)
    except Exception:
        traceback.print_exc()
        return False
    print(check.__name__, "passed", flush=True)
    return True


if __name__ == "__main__":
    first = sys.argv[2] == "barecuda-first"
    if not first:
        start_torch()
    ours = Layers(sys.argv[1])
    results = [passes(check_alone, ours), passes(start_torch)] if first else []
    results += [passes(check_torch, ours), passes(check_cupy, ours), passes(check_copies)]
    # Each side holds a tensor of the other's while the process exits.
    theirs = sys.modules["torch"].from_dlpack(ours.normal((4,), 5, 0))
    borrowed = ours.borrow(theirs + 1, 0)
    sys.exit(0 if all(results) else 1)
