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


class View(ctypes.Structure):
    _fields_ = (("address", ctypes.c_size_t), ("len", ctypes.c_size_t), ("buffer", ctypes.c_uint64))

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        return {"shape": (self.len,), "typestr": "<i2", "data": (self.address, False), "version": 2}


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("code", ctypes.c_int), ("message", ctypes.c_char_p))


class Desc(ctypes.Structure):
    _fields_ = (
        ("batch", ctypes.c_size_t),
        ("heads", ctypes.c_size_t),
        ("tokens", ctypes.c_size_t),
        ("head_size", ctypes.c_size_t),
        ("kv_heads", ctypes.c_size_t),
        ("kv_tokens", ctypes.c_size_t),
        ("scale", ctypes.c_float),
        ("causal", ctypes.c_bool),
        ("portable", ctypes.c_bool),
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

    def alloc_bf16(self, count: int) -> View:
        view = View()
        sizes = ctypes.c_size_t(2), ctypes.c_size_t(count)
        self.call("ccu_view_alloc", self.stream, ctypes.byref(view), *sizes, False)
        return view


def as_tensor(view: View) -> torch.Tensor:
    return torch.as_tensor(view, device="cuda").view(torch.bfloat16)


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


def report(ccuda: Ccuda, views: list[View], desc: Desc) -> None:
    shape = desc.batch, desc.heads, desc.tokens, desc.head_size
    out, q, k, v = (as_tensor(view).view(shape) for view in views)

    def ours() -> None:
        ccuda.call("ccu_attention_bf16", ccuda.stream, *views, ctypes.byref(desc))

    def theirs() -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=desc.causal)

    out.fill_(float("nan"))
    ours()
    expected = theirs().float()
    difference = float((out.float() - expected).norm() / expected.norm())
    if not difference < 5e-3:
        sys.exit(f"the results differ by {difference} for the shape {shape}")
    our_time, their_time, speed = compare(ours, theirs)
    work = (2 if desc.causal else 4) * ELEMENTS * desc.tokens * 1e-9
    print(
        f"{'sm_80' if desc.portable else 'Hopper':>6} {desc.head_size:9} {desc.causal!s:>6}"
        f" {desc.tokens:6} {work / our_time:13.0f} {work / their_time:13.0f} {speed:6.3f}x"
    )


def main() -> None:
    beside = Path(__file__).resolve().parent.parent / "lib" / "libccuda.so"
    ccuda = Ccuda(sys.argv[1] if len(sys.argv) > 1 else str(beside))
    torch.cuda.set_stream(ccuda.torch_stream())
    views = [ccuda.alloc_bf16(ELEMENTS) for _ in range(4)]
    for view in views:
        as_tensor(view).normal_()
    version = torch.backends.cudnn.version()
    print(f"\nAttention against cuDNN {version}, on {torch.cuda.get_device_name()}")
    print("kernel head size causal tokens ccuda TFLOP/s cuDNN TFLOP/s   speed")
    cases = [(tokens, False) for tokens in (2048, 4096, 8192, 16384)] + [(4096, True)]
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        for size in 128, 64:
            for causal in False, True:
                for tokens, portable in cases:
                    shape = BATCH_TOKENS // tokens, MODEL_WIDTH // size, tokens, size
                    report(ccuda, views, Desc(*shape, causal=causal, portable=portable))


if __name__ == "__main__":
    main()
