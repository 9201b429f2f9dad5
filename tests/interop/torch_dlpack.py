"""Runs a ccuda kernel in place on a PyTorch tensor, and hands PyTorch a ccuda buffer.

It needs a GPU and PyTorch 2.9 or later. Run the copy in the build's data folder.
"""

import ctypes
from pathlib import Path

import torch

CAPSULE = b"dltensor_versioned"
USED_CAPSULE = b"used_dltensor_versioned"

python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
demo = ctypes.CDLL(str(Path(__file__).resolve().with_name("libdlpack_demo.so")))
demo.scale_in_place.restype = demo.make_matrix.restype = ctypes.c_char_p


def check(error: bytes | None) -> None:
    if error:
        raise RuntimeError(error.decode())


def scale_in_place(tensor: torch.Tensor, factor: float) -> None:
    capsule = ctypes.py_object(tensor.__dlpack__(max_version=(1, 0), stream=-1))
    managed = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, CAPSULE))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    check(demo.scale_in_place(managed, stream, ctypes.c_float(factor)))
    python.PyCapsule_SetName(capsule, USED_CAPSULE)  # ccuda has called the deleter


def make_matrix(rows: int, columns: int, value: float) -> torch.Tensor:
    managed = ctypes.c_void_p()
    shape = ctypes.c_size_t(rows), ctypes.c_size_t(columns)
    check(demo.make_matrix(ctypes.byref(managed), *shape, ctypes.c_float(value)))
    return torch.from_dlpack(python.PyCapsule_New(managed, CAPSULE, None))


def main() -> None:
    for stream in torch.cuda.default_stream(), torch.cuda.Stream():
        with torch.cuda.stream(stream):
            x = torch.randn(1024, 4096, device="cuda")
            expected, address = 3 * x, x.data_ptr()
            scale_in_place(x, 3)
            assert torch.equal(x, expected) and x.data_ptr() == address
    print("a ccuda kernel scaled a PyTorch tensor in place")

    y = make_matrix(300, 200, 1.5)
    assert y.is_cuda and y.shape == (300, 200) and y.sum().item() == 90000
    del y
    print("PyTorch summed a ccuda buffer after its device had closed")


if __name__ == "__main__":
    main()
