#!/usr/bin/env python3
"""Attention with many queries against cuDNN's fused attention, which PyTorch calls, and the sm_80
kernel against PyTorch's flash kernel, which uses the same instructions.

Both run in turn on one stream, on the same normally distributed data.
"""

import argparse
import ctypes
import itertools
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parent.parent
sys.path.append(str(BUILD / "data"))

try:
    import torch
    from binding import DTYPES, I32, Ccuda, Desc, Vector, View, describe
    from torch.nn.attention import SDPBackend, sdpa_kernel
except ImportError:
    print("skipped: the comparison with cuDNN needs PyTorch")
    sys.exit(0)

BATCH_TOKENS = 32768
MODEL_WIDTH = 2048
ELEMENTS = BATCH_TOKENS * MODEL_WIDTH  # the most that a tensor has
CALLS = 4
ROUNDS = 11
HEAD_START = 1_500_000  # the GPU's cycles in which the host can queue the calls
ROUTE_PORTABLE = 2  # of src/ops/force.h

Work = Callable[[], torch.Tensor]


class Choice(ctypes.Structure):
    _fields_ = (
        ("route", ctypes.c_int),
        ("tile_n", ctypes.c_uint),
        ("tile_m", ctypes.c_uint),
        ("splits", ctypes.c_uint),
    )


class Case(NamedTuple):
    lengths: list[int]  # of the sequences, which are packed if these differ
    heads: int
    size: int
    causal: bool
    dtype: torch.dtype = torch.bfloat16
    fused: bool = False  # q, k and v are one array of batch x tokens x 3 x heads x head size
    portable: bool = False

    @property
    def packed(self) -> bool:
        return len(set(self.lengths)) > 1


def long_cases(size: int, causal: bool) -> Iterator[Case]:
    def case(tokens: int) -> Case:
        return Case([tokens] * (BATCH_TOKENS // tokens), MODEL_WIDTH // size, size, causal)

    yield from (case(tokens) for tokens in (2048, 4096, 8192, 16384))
    yield case(4096)._replace(dtype=torch.float16)
    yield case(4096)._replace(fused=True)


def draw_case(draw: random.Random, fewest: int, most: int, packed: bool = False) -> Case:
    """Half of the lengths are powers of 2. A tensor has a quarter of ELEMENTS or more."""
    exponent = draw.uniform(fewest.bit_length() - 1, most.bit_length() - 1)
    tokens = round(2 ** draw.choice((exponent, round(exponent))))
    heads, size = draw.choice((8, 12, 16, 24, 32, 40, 64)), draw.choice((64, 128))
    count = max(1, int(ELEMENTS * draw.uniform(0.25, 1)) // (tokens * heads * size))
    lengths = [draw.randint(1, tokens) if packed else tokens for _ in range(count)]
    dtype = draw.choice(list(DTYPES))
    return Case(
        lengths, heads, size, draw.random() < 0.5, dtype, not packed and draw.random() < 0.5
    )


def operands(memory: torch.Tensor, case: Case) -> list[torch.Tensor]:
    """out, q, k and v."""
    batch = 1 if case.packed else len(case.lengths)
    tokens = sum(case.lengths) // batch
    elements = batch * tokens * case.heads * case.size
    flat = memory[: 4 * elements].view(case.dtype)
    if case.packed:
        return list(flat.view(4, 1, tokens, case.heads, case.size).transpose(2, 3))
    if not case.fused:
        return list(flat.view(4, batch, case.heads, tokens, case.size))
    out = flat[:elements].view(batch, tokens, case.heads, case.size)
    qkv = flat[elements:].view(batch, tokens, 3, case.heads, case.size).unbind(2)
    return [x.transpose(1, 2) for x in (out, *qkv)]


def peer(case: Case, inputs: list[torch.Tensor], starts: torch.Tensor) -> Work:
    def dense() -> torch.Tensor:
        backend = SDPBackend.FLASH_ATTENTION if case.portable else SDPBackend.CUDNN_ATTENTION
        with sdpa_kernel(backend):
            return torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=case.causal)

    rows, most = [x[0].transpose(0, 1) for x in inputs], max(case.lengths)

    def packed() -> torch.Tensor:
        arguments = *rows, None, starts, starts, most, most, False, 0.0, case.causal
        return torch.ops.aten._cudnn_attention_forward(*arguments)[0].transpose(0, 1)[None]

    return packed if case.packed else dense


class Bench:
    """The memory that all cases use."""

    def __init__(self, ccuda: Ccuda) -> None:
        self.ccuda = ccuda
        self.data, self.table = ccuda.alloc(4 * ELEMENTS), ccuda.alloc(2 * BATCH_TOKENS)
        self.memory = torch.as_tensor(self.data, device="cuda")
        self.starts = torch.as_tensor(self.table, device="cuda").view(torch.int32)

    def calls(self, case: Case) -> tuple[Work, Work]:
        """Ours and theirs."""
        out, *inputs = operands(self.memory, case)
        tensors = [describe(self.data, x) for x in (out, *inputs)]
        starts = self.starts[: len(case.lengths) + 1]
        desc = Desc(causal=case.causal)
        if case.packed:
            view = View(self.table.address, len(starts), self.table.buffer)
            desc.starts = Vector(view, I32, len(starts), 1)

        def ours() -> torch.Tensor:
            self.ccuda.library.ccu_ops_force(Choice(ROUTE_PORTABLE if case.portable else 0))
            self.ccuda.call("ccu_attention", self.ccuda.stream, *tensors, ctypes.byref(desc))
            return out

        return ours, peer(case, inputs, starts)

    def fill(self, case: Case) -> None:
        self.memory.view(case.dtype).normal_()
        operands(self.memory, case)[0].fill_(float("nan"))
        if case.packed:
            starts = [0, *itertools.accumulate(case.lengths)]
            self.starts[: len(starts)] = torch.tensor(starts)


def milliseconds(work: Work) -> float:
    """The first call is not timed. It and a pause keep the GPU busy while the host queues more."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(HEAD_START)
    work()
    start.record()
    for _ in range(CALLS):
        work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / CALLS


def kernel_milliseconds(work: Work) -> float:
    """The longest one alone, as PyTorch plans each packed call anew and adds kernels."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        work()
        torch.cuda.synchronize()
    return float(max(event.device_time for event in profile.events())) / 1000


def compare(ours: Work, theirs: Work, packed: bool) -> list[float]:
    """The medians of our time, their time and the ratio. Who goes first changes each round."""
    time, count = (kernel_milliseconds, 3) if packed else (milliseconds, ROUNDS)
    rounds = []
    for i in range(count):
        times = {work: time(work) for work in ((ours, theirs), (theirs, ours))[i % 2]}
        rounds.append((times[ours], times[theirs], times[theirs] / times[ours]))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def label(case: Case) -> str:
    layout = "packed" if case.packed else "fused" if case.fused else "dense"
    return (
        f"{str(case.dtype)[6:]:>8} {layout:>6} {case.size:9} {case.causal!s:>6}"
        f" {len(case.lengths):5} {case.heads:5} {max(case.lengths):6}"
    )


def measure(bench: Bench, case: Case) -> float:
    ours, theirs = bench.calls(case)
    bench.fill(case)
    result, expected = ours().float(), theirs().float()
    difference = float((result - expected).norm() / expected.norm())
    if not difference < 5e-3:
        sys.exit(f"the results differ by {difference} for {label(case)}")
    our_time, their_time, speed = compare(ours, theirs, case.packed)
    scores = case.heads * sum(tokens**2 for tokens in case.lengths)
    work = (2 if case.causal else 4) * scores * case.size * 1e-9
    print(f"{label(case)} {work / our_time:13.0f} {work / their_time:12.0f} {speed:6.3f}x")
    return speed


def groups(seed: int, count: int) -> dict[str, list[Case]]:
    draw = random.Random(seed)
    return {
        **{
            f"{'Long causal' if causal else 'Long'} sequences, head size {size}": list(
                long_cases(size, causal)
            )
            for size, causal in itertools.product((128, 64), (False, True))
        },
        "Short sequences": [draw_case(draw, 32, 1024) for _ in range(count)],
        "Packed sequences": [draw_case(draw, 64, 4096, packed=True) for _ in range(count // 4)],
        "The sm_80 kernel against flash": [
            draw_case(draw, 256, 8192)._replace(portable=True) for _ in range(count // 2)
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    beside = BUILD / "lib" / "libccuda.so"
    parser.add_argument("library", nargs="?", default=str(beside), help="the path of libccuda.so")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the shapes")
    parser.add_argument("--shapes", type=int, default=32, help="how many short ones to draw")
    options = parser.parse_args()
    ccuda = Ccuda(options.library)
    torch.cuda.set_stream(ccuda.torch_stream())
    bench = Bench(ccuda)
    version, device = torch.backends.cudnn.version(), torch.cuda.get_device_name()
    print(f"\nAttention against cuDNN {version}, on {device}, with seed {options.seed}")
    for title, cases in groups(options.seed, options.shapes).items():
        print(f"\n{title}")
        print(
            "    type layout head size causal batch heads tokens ccuda TFLOP/s peer TFLOP/s   speed"
        )
        speeds = [measure(bench, case) for case in cases]
        print(f"mean {statistics.geometric_mean(speeds):.3f}x, worst {min(speeds):.3f}x")


if __name__ == "__main__":
    main()
