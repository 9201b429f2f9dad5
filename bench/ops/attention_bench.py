#!/usr/bin/env python3
"""Attention's forward pass against cuDNN's fused attention, which PyTorch calls.

Both run in turn on one stream, on the same normally distributed data. The argument is the path of
libccuda.so; by default it is ../lib/libccuda.so from this file.
"""

import ctypes
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

try:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
except ImportError:
    print("skipped: the comparison with cuDNN needs PyTorch")
    sys.exit(0)

BATCH_TOKENS = 32768
MODEL_WIDTH = 2048
ELEMENTS = BATCH_TOKENS * MODEL_WIDTH
CALLS = 4
ROUNDS = 11
DTYPES = {torch.float16: 3, torch.bfloat16: 4}  # as ccu_dtype
ROUTE_PORTABLE = 2  # of src/ops/force.h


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


class Desc(ctypes.Structure):
    _fields_ = (("scale", ctypes.c_float), ("causal", ctypes.c_bool), ("rest", ctypes.c_char * 512))


class Choice(ctypes.Structure):
    _fields_ = (("route", ctypes.c_int), ("tile_n", ctypes.c_uint))


class Case(NamedTuple):
    tokens: int
    dtype: torch.dtype = torch.bfloat16
    portable: bool = False
    fused: bool = False  # q, k and v are one array of batch x tokens x 3 x heads x head size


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


def operands(memory: View, case: Case, size: int) -> list[torch.Tensor]:
    """out, q, k and v."""
    batch, heads = BATCH_TOKENS // case.tokens, MODEL_WIDTH // size
    flat = torch.as_tensor(memory, device="cuda").view(case.dtype).normal_()
    if not case.fused:
        return list(flat.view(4, batch, heads, case.tokens, size))
    out = flat[:ELEMENTS].view(batch, case.tokens, heads, size)
    qkv = flat[ELEMENTS:].view(batch, case.tokens, 3, heads, size).unbind(2)
    return [x.transpose(1, 2) for x in (out, *qkv)]


def describe(memory: View, x: torch.Tensor) -> Tensor:
    rest = View(x.data_ptr(), memory.len - int(x.storage_offset()), memory.buffer)
    return Tensor(rest, DTYPES[x.dtype], 4, tuple(x.shape), x.stride())


def milliseconds(work: Callable[[], object]) -> float:
    """The first call is not timed. It keeps the GPU busy while the host queues the others."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    work()
    start.record()
    for _ in range(CALLS):
        work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / CALLS


def compare(ours: Callable[[], object], theirs: Callable[[], object]) -> list[float]:
    """The medians of our time, their time and the ratio. Who goes first changes each round."""
    rounds = []
    for i in range(ROUNDS):
        times = {work: milliseconds(work) for work in ((ours, theirs), (theirs, ours))[i % 2]}
        rounds.append((times[ours], times[theirs], times[theirs] / times[ours]))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def report(ccuda: Ccuda, memory: View, case: Case, size: int, desc: Desc) -> None:
    out, q, k, v = operands(memory, case, size)
    tensors = [describe(memory, x) for x in (out, q, k, v)]
    ccuda.library.ccu_ops_force(Choice(ROUTE_PORTABLE if case.portable else 0))

    def ours() -> None:
        ccuda.call("ccu_attention", ccuda.stream, *tensors, ctypes.byref(desc))

    def theirs() -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=desc.causal)

    out.fill_(float("nan"))
    ours()
    expected = theirs().float()
    difference = float((out.float() - expected).norm() / expected.norm())
    if not difference < 5e-3:
        sys.exit(f"the results differ by {difference} for {case} and heads of {size}")
    our_time, their_time, speed = compare(ours, theirs)
    work = (2 if desc.causal else 4) * ELEMENTS * case.tokens * 1e-9
    print(
        f"{'sm_80' if case.portable else 'Hopper':>6} {str(case.dtype)[6:]:>8}"
        f" {'fused' if case.fused else 'dense':>6} {size:9} {desc.causal!s:>6} {case.tokens:6}"
        f" {work / our_time:13.0f} {work / their_time:13.0f} {speed:6.3f}x"
    )


def main() -> None:
    beside = Path(__file__).resolve().parent.parent / "lib" / "libccuda.so"
    ccuda = Ccuda(sys.argv[1] if len(sys.argv) > 1 else str(beside))
    torch.cuda.set_stream(ccuda.torch_stream())
    memory = ccuda.alloc(4 * ELEMENTS)
    version = torch.backends.cudnn.version()
    print(f"\nAttention against cuDNN {version}, on {torch.cuda.get_device_name()}")
    print("kernel     type layout head size causal tokens ccuda TFLOP/s cuDNN TFLOP/s   speed")
    cases = [Case(tokens) for tokens in (2048, 4096, 8192, 16384)]
    cases += [Case(4096, torch.float16), Case(4096, fused=True), Case(4096, portable=True)]
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        for size in 128, 64:
            for causal in False, True:
                for case in cases:
                    report(ccuda, memory, case, size, Desc(causal=causal))


if __name__ == "__main__":
    main()
