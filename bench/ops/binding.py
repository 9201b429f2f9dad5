"""What the benchmarks of attention need of ccuda's C interface, for PyTorch's tensors."""

import ctypes
import sys

import torch

DTYPES = {torch.float16: 3, torch.bfloat16: 4}  # as ccu_dtype
F32, I32 = 1, 7


class View(ctypes.Structure):
    _fields_ = (("address", ctypes.c_size_t), ("len", ctypes.c_size_t), ("buffer", ctypes.c_uint64))

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        return {"shape": (self.len,), "typestr": "<i2", "data": (self.address, False), "version": 2}


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("code", ctypes.c_int), ("message", ctypes.c_char_p))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", View),
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_size_t),
        ("dims", ctypes.c_size_t * 5),
        ("strides", ctypes.c_size_t * 5),
    )


class Vector(ctypes.Structure):
    _fields_ = (
        ("data", View),
        ("dtype", ctypes.c_int),
        ("len", ctypes.c_size_t),
        ("stride", ctypes.c_size_t),
    )


class Matrix(ctypes.Structure):
    _fields_ = (
        ("data", View),
        ("dtype", ctypes.c_int),
        ("order", ctypes.c_int),
        ("rows", ctypes.c_size_t),
        ("cols", ctypes.c_size_t),
        ("stride", ctypes.c_size_t),
        ("is_batch", ctypes.c_bool),
        ("batch", ctypes.c_size_t),
        ("batch_stride", ctypes.c_size_t),
    )


class Desc(ctypes.Structure):
    _fields_ = (
        ("scale", ctypes.c_float),
        ("causal", ctypes.c_bool),
        ("window", ctypes.c_size_t),
        ("lengths", Vector),
        ("pages", Matrix),
        ("starts", Vector),
        ("new_k", Tensor),
        ("new_v", Tensor),
        ("rotary", Vector),
    )


class Ccuda:
    """An open device and its stream."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.ccu_last_error.restype = ctypes.POINTER(Error)
        self.library.ccu_device_stream.restype = ctypes.c_uint64
        device = ctypes.c_uint64()
        self.call("ccu_device_open", ctypes.byref(device), None)
        self.stream = ctypes.c_uint64(self.library.ccu_device_stream(device))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            sys.exit(self.library.ccu_last_error().contents.message.decode())

    def torch_stream(self) -> torch.cuda.Stream:
        native = ctypes.c_size_t()
        self.call("ccu_stream_native", self.stream, ctypes.byref(native))
        return torch.cuda.ExternalStream(native.value)

    def alloc(self, count: int) -> View:
        view = View()
        sizes = ctypes.c_size_t(2), ctypes.c_size_t(count)
        self.call("ccu_view_alloc", self.stream, ctypes.byref(view), *sizes, False)
        return view


def describe(memory: View, x: torch.Tensor) -> Tensor:
    rest = View(x.data_ptr(), memory.len - int(x.storage_offset()), memory.buffer)
    return Tensor(rest, DTYPES[x.dtype], 4, tuple(x.shape), x.stride())
