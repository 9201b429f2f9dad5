#!/usr/bin/env python3
"""Draws docs/speed.svg from the first table of docs/performance.md. It needs matplotlib."""

import itertools
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"


def read_speeds() -> dict[str, float]:
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    from_table = itertools.dropwhile(lambda line: not line.startswith("|"), lines)
    rows = [line.split("|") for line in itertools.takewhile(bool, from_table)][2:]
    return {
        f"{row[1].strip()}, against {row[2].strip()}": float(row[3].strip(" x")) for row in rows
    }


def main() -> None:
    speeds = read_speeds()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ccuda"})
    figure, axes = plt.subplots(figsize=(9, 0.4 * len(speeds) + 0.8), layout="constrained")
    bars = axes.barh(list(speeds), list(speeds.values()), color="#3b7dbd")
    axes.bar_label(bars, fmt="%.2fx", label_type="center", color="white")
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.set_xlabel("ccuda's speed over its peer's, on an H200")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
