#!/usr/bin/env python3
"""The llama example's model against PyTorch, compiled and replayed as a graph.

Both have the same random weights in bf16, and run in turn. Decoding is at batch 1, from a context
of 4096 tokens; prefill reads that context. PyTorch takes the faster of its two attention kernels.
It needs about 45 GB on the GPU.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"
sys.path.append(str(DATA))

try:
    import torch
    from llama_peer import EPSILON, THETA, Model, Shape, capture
    from torch.nn.attention import SDPBackend
except ImportError:
    print("skipped: the comparison needs PyTorch")
    sys.exit(0)

CONTEXT = 4096
STEPS = 16
ROUNDS = 5
SHAPES = {  # Llama 3.2 1B and Llama 3.1 8B
    "1B": Shape(16, 2048, 8192, 32, 8, 64, 128256),
    "8B": Shape(32, 4096, 14336, 32, 8, 128, 128256),
}
# How far the logits may be from the peer's, by the weights' bits. Unrelated ones are 1.41 away.
TOLERANCES = {0: 0.1, 8: 0.15, 4: 0.9}

Work = Callable[[], object]


class LlamaShape(ctypes.Structure):
    _fields_ = (
        ("sizes", ctypes.c_size_t * 7),
        ("epsilon", ctypes.c_float),
        ("frequencies", ctypes.c_float * 128),
    )


class DeviceArray:
    def __init__(self, address: int, shape: tuple[int, ...]) -> None:
        self.__cuda_array_interface__ = {
            "shape": shape,
            "typestr": "<i2",
            "data": (address, False),
            "version": 2,
        }


class Ours:
    """The example's model, through bridge.c."""

    def __init__(self, shape: Shape, weights: dict[str, torch.Tensor], bits: int) -> None:
        def copy(name: bytes, address: int) -> None:
            weight = weights[name.decode()]
            into = torch.as_tensor(DeviceArray(address, tuple(weight.shape)), device="cuda")
            into.view(torch.bfloat16).copy_(weight)
            torch.cuda.synchronize()

        self.bridge = ctypes.CDLL(str(DATA / "llama_bridge.so"))
        self.bridge.runner_open.restype = ctypes.c_void_p
        self.bridge.runner_capture.restype = ctypes.c_size_t
        frequencies = (THETA ** (-i / shape.head_size) for i in range(0, shape.head_size, 2))
        described = ctypes.byref(LlamaShape(tuple(shape), EPSILON, tuple(frequencies)))
        copier = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)(copy)
        runner = self.bridge.runner_open(described, ctypes.c_size_t(CONTEXT + STEPS), bits, copier)
        self.runner = ctypes.c_void_p(runner)
        self.scratch_bytes = self.bridge.runner_capture(self.runner)

    def call(self, name: str, *arguments: object) -> None:
        getattr(self.bridge, f"runner_{name}")(self.runner, *arguments)

    def distance(self, theirs: torch.Tensor) -> float:
        ours = torch.empty(len(theirs), device="cpu")
        self.call("logits", ctypes.c_void_p(ours.data_ptr()))
        return float((ours - theirs.cpu()).norm() / theirs.float().norm().cpu())


def milliseconds(work: Work, times: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(times):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3 / times


class Peer:
    """A graph that reads the context's last `count` tokens."""

    def __init__(self, model: Model, tokens: torch.Tensor, count: int) -> None:
        self.inputs = tokens[-count:].clone(), torch.arange(CONTEXT - count, CONTEXT)
        self.times = STEPS if count == 1 else 1
        backends = SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION
        graphs = [capture(model, *self.inputs, backend) for backend in backends]
        self.replay, self.logits = min(
            graphs, key=lambda graph: min(milliseconds(graph[0], self.times) for _ in range(2))
        )


def duel(name: str, model: Ours, reset: Work, work: Work, peer: Peer, tolerance: float) -> None:
    """Prints medians. Who goes first changes each round."""
    reset()
    work()
    distance = model.distance(peer.logits)
    if not distance < tolerance:
        sys.exit(f"{name}: the logits differ by {distance}")
    rounds = []
    for i in range(ROUNDS):
        reset()
        order = ((work, peer.replay), (peer.replay, work))[i % 2]
        times = {side: milliseconds(side, peer.times) for side in order}
        rounds.append((times[work], times[peer.replay], times[peer.replay] / times[work]))
    ours, theirs, speed = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"{name:22} {ours:9.3f} {theirs:10.3f} {speed:6.3f}x {distance:17.3f}", flush=True)


def report(name: str, model: Ours, bits: int, prompt: list[int], peers: list[Peer]) -> None:
    tokens = (ctypes.c_int32 * CONTEXT)(*prompt)
    name = f"{name}, {f'{bits}-bit' if bits else 'bf16'}"

    def read() -> None:
        model.call("read", tokens, ctypes.c_size_t(CONTEXT))

    def rewind() -> None:
        model.call("rewind", CONTEXT, prompt[-1])

    duel(f"{name}, prefill", model, lambda: None, read, peers[0], TOLERANCES[bits])
    duel(f"{name}, a token", model, rewind, lambda: model.call("step"), peers[1], TOLERANCES[bits])
    print(f"{name}: a captured step holds {model.scratch_bytes / 2**20:.2f} MiB", flush=True)


def main() -> None:
    torch.set_default_device("cuda")
    torch.set_grad_enabled(False)
    print(f"\nLlama against PyTorch {torch.__version__} in bf16, on {torch.cuda.get_device_name()}")
    print("work                    ccuda ms PyTorch ms   speed logits' distance")
    for name, shape in SHAPES.items():
        model, tokens = Model(shape, CONTEXT), torch.randint(shape.vocabulary, (CONTEXT,))
        peers = [Peer(model, tokens, count) for count in (CONTEXT, 1)]
        for bits in (0,) if name == "1B" else (0, 4):
            ours = Ours(shape, model.weights(), bits)
            report(name, ours, bits, tokens.tolist(), peers)
            ours.call("close")


if __name__ == "__main__":
    main()
