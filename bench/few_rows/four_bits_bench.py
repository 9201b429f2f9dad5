#!/usr/bin/env python3
"""Products with 4-bit weights against PyTorch's _weight_int4pack_mm.

It runs few_rows_bench, which lies beside it, with its own arguments. Then it times PyTorch on that
program's 4-bit shapes in the same way: as a chain in a graph, over more weights than caches hold.
"""

import re
import statistics
import subprocess
import sys
from pathlib import Path

try:
    import torch
except ImportError:
    print("skipped: the comparison of 4-bit products needs PyTorch")
    sys.exit(0)

GROUP = 128
CHAIN = 4
ROUNDS = 5
PRODUCT = re.compile(r" 4 bits, +(\d+) x +(\d+) x +(\d+): +([\d.]+) us")


def time_pytorch(m: int, n: int, k: int) -> float:
    """The microseconds of one product."""
    a = torch.randn(m, k, dtype=torch.bfloat16, device="cuda")
    scales = torch.rand(k // GROUP, n, 2, dtype=torch.bfloat16, device="cuda")
    codes = torch.randint(256, (n, k // 2), dtype=torch.uint8, device="cuda")
    chain = [torch._convert_weight_to_int4pack(codes, 8) for _ in range(CHAIN)]
    torch._weight_int4pack_mm(a, chain[0], GROUP, scales)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for weights in chain:
            torch._weight_int4pack_mm(a, weights, GROUP, scales)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    for _ in range(ROUNDS):
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1e3 * float(start.elapsed_time(end)) / CHAIN)
    return statistics.median(times)


def main() -> None:
    command = [str(Path(__file__).resolve().with_name("few_rows_bench")), *sys.argv[1:]]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(report, flush=True)
    ratios = []
    for m, n, k, ours in PRODUCT.findall(report):
        theirs = time_pytorch(int(m), int(n), int(k))
        ratios.append(theirs / float(ours))
        print(f"{m:>2} x {n:>6} x {k:>5}: PyTorch {theirs:7.2f} us, {ratios[-1]:.2f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"4 bits, speed over PyTorch: {mean:.2f} in the mean, {min(ratios):.2f} at worst")


if __name__ == "__main__":
    main()
