#!/usr/bin/env python3
"""Attention of a few queries against a cache, beside cuDNN's fused attention, which PyTorch calls;
and the rotary embedding beside a copy.

Each time is that of a call in a graph of several, which take different caches. cuDNN gets each
shape in two ways, with grouped heads and with a group's heads as tokens, and the faster counts.
"""

import argparse
import ctypes
import math
import random
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parent.parent
sys.path.append(str(BUILD / "data"))

try:
    import torch
    from binding import DTYPES, F32, I32, Ccuda, Desc, Matrix, Vector, View, describe
    from torch.nn.attention import SDPBackend, sdpa_kernel
except ImportError:
    print("skipped: the comparison with cuDNN needs PyTorch")
    sys.exit(0)

CACHES = 3 << 29  # elements
SMALL = 1 << 24  # elements, for each of out, q, the new keys and values, and the tables
GRAPH_BYTES = 3 << 29
MOST_CALLS = 48
PAGE_TOKENS = 16
ROUNDS = 5

Call = Callable[[int], object]


class Case(NamedTuple):
    batch: int
    heads: int
    kv_heads: int
    tokens: int
    keys: int
    size: int
    dtype: torch.dtype = torch.bfloat16

    @property
    def room(self) -> int:
        return math.ceil(self.keys / PAGE_TOKENS) * PAGE_TOKENS

    @property
    def cache_bytes(self) -> int:
        return 4 * self.batch * self.kv_heads * self.keys * self.size

    @property
    def calls(self) -> int:
        return max(2, min(MOST_CALLS, GRAPH_BYTES // self.cache_bytes))


LLAMAS = [Case(1, 32, 8, 1, 4096, 64), Case(1, 32, 8, 1, 4096, 128)]


def draw_case(draw: random.Random) -> Case:
    while True:
        kv_heads = draw.choice((1, 2, 4, 8, 8, 8, 16, 32))
        case = Case(
            round(2 ** draw.uniform(-0.5, 8)),
            kv_heads * draw.choice((1, 2, 4, 4, 5, 8)),
            kv_heads,
            draw.choice((1, 1, 1, 1, 2, 4, 8)),
            round(2 ** draw.uniform(8, 17)),
            draw.choice((64, 64, 128, 128, 128, 256, 8 * draw.randint(4, 32))),
            draw.choice(list(DTYPES)),
        )
        fits = case.heads <= 64 and case.batch * case.heads * case.tokens * case.size <= SMALL
        if fits and 2 << 20 <= case.cache_bytes <= 1 << 30:
            return case


class Bench:
    def __init__(self, path: str) -> None:
        self.ccuda = Ccuda(path)
        torch.cuda.set_stream(self.ccuda.torch_stream())
        self.memory = self.ccuda.alloc(5 * SMALL + CACHES)
        self.whole = torch.as_tensor(self.memory, device="cuda").view(torch.bfloat16)
        self.fill(torch.bfloat16)

    def fill(self, dtype: torch.dtype) -> None:
        self.whole = self.whole.view(dtype).normal_()

    def part(self, first: int, *shape: int) -> torch.Tensor:
        return self.whole[first : first + math.prod(shape)].view(shape)

    def table(self, index: int, values: torch.Tensor) -> Vector:
        """Of 32-bit values."""
        place = self.part(4 * SMALL + index * SMALL // 4, 2 * len(values))
        place.view(values.dtype).copy_(values)
        view = View(place.data_ptr(), len(values), self.memory.buffer)
        return Vector(view, I32 if values.dtype == torch.int32 else F32, len(values), 1)

    def frequencies(self, size: int) -> Vector:
        return self.table(0, 1e4 ** -(torch.arange(size // 2) / (size // 2)))

    def queries(self, case: Case, index: int, heads: int) -> torch.Tensor:
        return self.part(index * SMALL, case.batch, heads, case.tokens, case.size)

    def caches(self, case: Case, call: int, paged: bool = False) -> list[torch.Tensor]:
        pages = case.batch * case.room // PAGE_TOKENS
        shape = (
            (pages, case.kv_heads, PAGE_TOKENS) if paged else (case.batch, case.kv_heads, case.room)
        )
        count = math.prod(shape) * case.size
        return [self.part(5 * SMALL + (2 * call + i) * count, *shape, case.size) for i in (0, 1)]

    def ours(self, case: Case, paged: bool = False, appends: bool = False) -> Call:
        desc = Desc(lengths=self.table(1, torch.full((case.batch,), case.keys, dtype=torch.int32)))
        if paged:
            columns = case.room // PAGE_TOKENS
            numbers = self.table(2, torch.randperm(case.batch * columns, dtype=torch.int32))
            desc.pages = Matrix(numbers.data, I32, 0, case.batch, columns, columns)
        if appends:
            desc.new_k = describe(self.memory, self.queries(case, 2, case.kv_heads))
            desc.new_v = describe(self.memory, self.queries(case, 3, case.kv_heads))
            desc.causal, desc.rotary = True, self.frequencies(case.size)
        out_and_q = [self.queries(case, i, case.heads) for i in (0, 1)]
        operands = [
            [describe(self.memory, x) for x in out_and_q + self.caches(case, call, paged)]
            for call in range(case.calls)
        ]
        return lambda call: self.ccuda.call(
            "ccu_attention", self.ccuda.stream, *operands[call], ctypes.byref(desc)
        )

    def theirs(self, case: Case, folded: bool, call: int) -> torch.Tensor:
        q = self.queries(case, 1, case.heads)
        k, v = (x[:, :, : case.keys] for x in self.caches(case, call))
        rows = q.view(case.batch, case.kv_heads, -1, case.size) if folded else q
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(rows, k, v, enable_gqa=True)

    def time_ours(self, work: Call, calls: int) -> float:
        graph, stream = ctypes.c_uint64(), self.ccuda.stream
        self.ccuda.call("ccu_graph_begin", stream, ctypes.byref(graph), None)
        for call in range(calls):
            work(call)
        self.ccuda.call("ccu_graph_end", graph)
        time = microseconds(partial(self.ccuda.call, "ccu_graph_launch", stream, graph))
        self.ccuda.call("ccu_graph_destroy", ctypes.byref(graph))
        return time / calls


def microseconds(replay: Callable[[], object]) -> float:
    """The first replay is not timed. It keeps the GPU busy while the host queues the others."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(ROUNDS + 1)]
    for event in events:
        replay()
        event.record()
    events[-1].synchronize()
    return 1e3 * statistics.median(
        float(events[i].elapsed_time(events[i + 1])) for i in range(ROUNDS)
    )


def time_theirs(work: Call, calls: int) -> float:
    graph = torch.cuda.CUDAGraph()
    work(0)
    graph.capture_begin()
    for call in range(calls):
        work(call)
    graph.capture_end()
    return microseconds(graph.replay) / calls


def report(bench: Bench, case: Case, copy_rate: float) -> tuple[float, float]:
    """Gives the speed over cuDNN's, and the share of a copy's bandwidth."""
    ours, out = bench.ours(case), bench.queries(case, 0, case.heads).fill_(math.nan)
    ours(0)
    expected = bench.theirs(case, True, 0).reshape(out.shape).float()
    difference = float((out.float() - expected).norm() / expected.norm())
    if not difference < 8e-3:
        sys.exit(f"the results differ by {difference} for {case}")
    ways = {True, case.heads == case.kv_heads}
    theirs = min(time_theirs(partial(bench.theirs, case, way), case.calls) for way in ways)
    plain = bench.time_ours(ours, case.calls)
    paged = bench.time_ours(bench.ours(case, paged=True), case.calls)
    step = bench.time_ours(bench.ours(case, appends=True), case.calls)
    share = case.cache_bytes / plain / copy_rate
    print(
        *(f"{n:6}" for n in case[:6]),
        f"{str(case.dtype)[6:]:>8} {case.cache_bytes / 2**20:5.0f} {plain:7.1f} {paged:7.1f}"
        f" {step:7.1f} {theirs:7.1f} {theirs / plain:5.2f}x {share:5.0%}",
        flush=True,
    )
    return theirs / plain, share


def summarize(what: str, ratios: list[float]) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"{what}: {mean:.2f}x in the mean, {min(ratios):.2f}x at worst, of {len(ratios)}")


def report_attention(bench: Bench, cases: list[Case]) -> None:
    half = bench.part(5 * SMALL, 2, CACHES // 8)
    copy_rate = 2 * half[0].nbytes / microseconds(lambda: half[0].copy_(half[1]))
    print(f"A copy moves {copy_rate / 1e6:.2f} TB/s. Times are in us. A step turns and appends.")
    print(
        " batch  heads     kv tokens   keys   size     type   MiB strided   paged    step   cuDNN"
    )
    results = {}
    for case in sorted(cases, key=lambda case: (str(case.dtype), case.cache_bytes)):
        if case.dtype != bench.whole.dtype:
            bench.fill(case.dtype)
        results[case] = report(bench, case, copy_rate)
    summarize("over cuDNN", [speed for speed, _ in results.values()])
    shares = [share for case, (_, share) in results.items() if case.cache_bytes >= 256 << 20]
    summarize("of a copy, from 256 MiB", shares)


def report_rotary(bench: Bench, draw: random.Random) -> float:
    heads, size = draw.choice((4, 8, 14, 32, 40)), draw.choice((64, 128, 8 * draw.randint(4, 32)))
    tokens, tokens_first = int(2 ** draw.uniform(25, 28)) // (heads * size), draw.random() < 0.5
    both = bench.part(5 * SMALL, 2, 1, heads, tokens, size)
    shaped = both.view(2, 1, tokens, heads, size).transpose(2, 3) if tokens_first else both
    operands = [*(describe(bench.memory, x) for x in shaped), bench.frequencies(size), Matrix()]
    ours = bench.time_ours(
        lambda _: bench.ccuda.call("ccu_rotary", bench.ccuda.stream, *operands), 4
    )
    # A graph's own copies are at times far slower than a kernel that moves the same bytes.
    copies = (lambda _: both[0].copy_(both[1]), lambda _: torch.neg(both[1], out=both[0]))
    copy = min(time_theirs(work, 4) for work in copies)
    order = "tokens" if tokens_first else "heads"
    print(f"rotary of {heads} x {tokens} x {size}, {order} first: {ours:.1f} us; a copy {copy:.1f}")
    return copy / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default=str(BUILD / "lib" / "libccuda.so"))
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 20))
    parser.add_argument("--shapes", type=int, default=40)
    options = parser.parse_args()
    bench, draw = Bench(options.library), random.Random(options.seed)
    version, name = torch.backends.cudnn.version(), torch.cuda.get_device_name()
    print(f"\nDecoding against cuDNN {version}, on {name}, with seed {options.seed}")
    report_attention(bench, LLAMAS + [draw_case(draw) for _ in range(options.shapes)])
    summarize("of a copy", [report_rotary(bench, draw) for _ in range(options.shapes // 4)])


if __name__ == "__main__":
    main()
