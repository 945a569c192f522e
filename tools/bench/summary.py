#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Turns runs of "gpu-bench --json" into Markdown or SVG.

table: the usual rows. plot: the rows of --sweep. means and chart: the rows of --everyday.

Each figure is the median over the files. The result goes to standard output.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

Record = dict[str, Any]
# The records of each name and size, one from each run.
Rows = dict[tuple[str, int], list[Record]]
# The same for each name and interface.
Everyday = dict[tuple[str, str], list[Record]]

# The least speed-up that the project aims for.
TARGETS = {
    "first_kernel": 27,
    "resident_memory": 15,
    "round_trip": 2.5,
    "launch_cpu": 8,
    "launch_stream": 3,
    "launch_threads": 4,
    "graph_build": 10,
    "graph_replay": 0.98,
    "h2d_4k": 2,
    "d2h_4k": 2,
    "h2d_pinned_1g": 0.98,
    "d2h_pinned_1g": 0.98,
    "duplex_pinned_1g": 0.98,
    "h2d_pageable_1g": 3,
    "d2h_pageable_1g": 3,
    "d2d_1g": 0.98,
    "fill_1g": 0.98,
    "pass_1g": 0.98,
    "managed_pass_1g": 0.9,
    "managed_default_1g": 0.9,
    "alloc_free": 2,
    "map_unmap": 1,
    "map_unmap_1g": 1,
    "gemm": 0.99,
    "decode_step": 2,
    "texture_create": 1,
    "texture_2d": 0.98,
    "texture_3d": 0.98,
    "h2a_4k": 0.98,
    "h2a_2d": 0.98,
    "a2h_2d": 0.98,
    "h2a_3d": 0.98,
    "a2h_3d": 0.98,
    "h2a_pageable": 0.98,
    "a2h_pageable": 0.98,
    "d2a_2d": 0.98,
    "d2a_3d": 0.98,
    "a2d_3d": 0.98,
}
PANELS = {
    "h2d_pinned": "Pinned memory to the device",
    "h2d_pageable": "Pageable memory to the device",
    "d2d": "Within the device",
    "d2h_pinned": "The device to pinned memory",
    "d2h_pageable": "The device to pageable memory",
    "fill": "Fill of device memory",
}
# Key, label, colour and dashes.
SIDES = [("libgpu", "libgpu", "#0b62a4", "none"), ("cuda", "CUDA", "#d55e00", "5 3")]
# Key, label and colour.
INTERFACES = [
    ("gpu.h", "gpu.h", "#009e73"),
    ("driver", "Driver API", "#0b62a4"),
    ("runtime", "Runtime API", "#d55e00"),
]
EVERYDAY_MEAN, EVERYDAY_LEAST = 2.5, 0.98
CHART_ROW, CHART_TOP, CHART_WIDTH = 13, 76, 520
CHART_LEFT, CHART_AXIS, CHART_TICKS = 150, 235, 6
COLUMNS = 3
PANEL_WIDTH, PANEL_HEIGHT = 320, 255
AXES_WIDTH, AXES_HEIGHT = 235, 190
HEADING_HEIGHT = 40


def parse_record(line: str, place: str) -> Record:
    try:
        record: Record = json.loads(line)
        if record["cuda"] is None:
            sys.exit(f"{place}: CUDA was not measured")
        numbers = [record[key] for key in ("libgpu", "cuda", "speedup")]
        if min(numbers) > 0 and record["name"] and record["unit"] and record["device"]:
            return record
    except (ValueError, KeyError, TypeError):
        pass
    sys.exit(f'{place}: not a line of "gpu-bench --json"')


def read_lines(paths: list[Path]) -> Iterator[tuple[str, str]]:
    """Each with its place."""
    for path in paths:
        try:
            lines = path.read_text(errors="replace").splitlines()
        except OSError as error:
            sys.exit(f"{path}: {error.strerror}")
        if not lines:
            sys.exit(f"{path}: it is empty")
        for number, line in enumerate(lines, 1):
            yield line, f"{path}:{number}"


def check_runs(rows: list[list[Record]], count: int) -> None:
    for runs in rows:
        if len(runs) != count:
            sys.exit(f"{runs[0]['name']} was measured {len(runs)} times in {count} runs")
    devices = {run["device"] for runs in rows for run in runs}
    if len(devices) > 1:
        sys.exit(f"the runs are from different devices: {', '.join(sorted(devices))}")


def read_runs(paths: list[Path], names: set[str], kind: str) -> Rows:
    rows: Rows = {}
    for line, place in read_lines(paths):
        record = parse_record(line, place)
        if record["name"] not in names or "interface" in record:
            sys.exit(f"{place}: {record['name']} is no row of {kind}")
        rows.setdefault((record["name"], record.get("bytes", 0)), []).append(record)
    check_runs(list(rows.values()), len(paths))
    return rows


def read_everyday(paths: list[Path]) -> Everyday:
    rows: Everyday = {}
    for line, place in read_lines(paths):
        if '"interface"' not in line:
            sys.exit(f"{place}: not a row of --everyday")
        if '"cuda": null' not in line and '"geometric_mean"' not in line:
            record = parse_record(line, place)
            rows.setdefault((record["name"], record["interface"]), []).append(record)
    if not rows:
        sys.exit("CUDA was not measured")
    check_runs(list(rows.values()), len(paths))
    return rows


def figure(value: float) -> str:
    """Three significant digits, and no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{value:.{max(0, 2 - math.floor(math.log10(rounded))) if rounded else 0}f}"


def middle(runs: list[Record], key: str) -> float:
    return float(median(run[key] for run in runs))


def table(rows: Rows) -> Iterator[str]:
    yield "| Row | Unit | libgpu | CUDA | Speed-up | Over the runs | Target |"
    yield "|---|---|---|---|---|---|---|"
    for (name, _), runs in rows.items():
        speedups = [run["speedup"] for run in runs]
        is_missed = median(speedups) < TARGETS[name]
        yield (
            f"| `{name}` | {runs[0]['unit'].replace('us', 'µs')}"
            f" | {figure(middle(runs, 'libgpu'))} | {figure(middle(runs, 'cuda'))}"
            f" | **{figure(median(speedups))}**"
            f" | {figure(min(speedups))} to {figure(max(speedups))}"
            f" | {TARGETS[name]}{', **missed**' if is_missed else ''} |"
        )
        if "libgpu_cpu_ms" in runs[0]:
            ours, theirs = (figure(middle(runs, f"{side[0]}_cpu_ms")) for side in SIDES)
            yield f"| its CPU time | ms | {ours} | {theirs} | | | |"


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    words = words.replace("&", "&amp;").replace("<", "&lt;")
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{style}>{words}</text>'


def line(points: list[tuple[float, float]], colour: str, dashes: str, width: float) -> str:
    places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (
        f'<polyline points="{places}" fill="none" stroke="{colour}" stroke-width="{width}"'
        f' stroke-dasharray="{dashes}"/>'
    )


def svg_start(width: int, height: int, heading: str) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="#222">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield text(12, 24, heading, "start", ' font-size="13"')


def size_label(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size >> 10 * power} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def time_label(decade: int) -> str:
    """Of 10 ** decade microseconds."""
    return f"{10 ** (decade % 3)} {['ns', 'µs', 'ms', 's'][decade // 3 + 1]}"


def panel(rows: Rows, name: str, decades: range) -> Iterator[str]:
    sizes = [size for row_name, size in rows if row_name == name]

    def x_of(size: int) -> float:
        return AXES_WIDTH * math.log2(size / sizes[0]) / max(1, math.log2(sizes[-1] / sizes[0]))

    def y_of(decade: float) -> float:
        return AXES_HEIGHT * (decades[-1] - decade) / (len(decades) - 1)

    yield text(AXES_WIDTH / 2, -10, PANELS[name], style=' font-weight="bold"')
    for decade in decades:
        yield line([(0, y_of(decade)), (AXES_WIDTH, y_of(decade))], "#ddd", "none", 1)
        yield text(-6, y_of(decade) + 4, time_label(decade), "end")
    for size in sizes[::3]:
        yield line([(x_of(size), 0), (x_of(size), AXES_HEIGHT)], "#ddd", "none", 1)
        yield text(x_of(size), AXES_HEIGHT + 19, size_label(size))
    for key, _, colour, dashes in SIDES:
        points = [(x_of(size), y_of(math.log10(middle(rows[name, size], key)))) for size in sizes]
        yield line(points, colour, dashes, 2)


def plot(rows: Rows) -> Iterator[str]:
    names = [name for name in PANELS if any(name == row_name for row_name, _ in rows)]
    logs = [math.log10(middle(runs, side[0])) for runs in rows.values() for side in SIDES]
    decades = range(math.floor(min(logs)), math.floor(max(logs)) + 2)
    width = COLUMNS * PANEL_WIDTH
    height = HEADING_HEIGHT + math.ceil(len(names) / COLUMNS) * PANEL_HEIGHT
    device = next(iter(rows.values()))[0]["device"]

    heading = f"Time of one copy and a wait against size, on {device}. Lower is better."
    yield from svg_start(width, height, heading)
    for number, (_, label, colour, dashes) in enumerate(SIDES):
        left = width - 190 + 95 * number
        yield line([(left, 20), (left + 30, 20)], colour, dashes, 2)
        yield text(left + 36, 24, label, "start")
    for number, name in enumerate(names):
        left = number % COLUMNS * PANEL_WIDTH + 55
        top = HEADING_HEIGHT + number // COLUMNS * PANEL_HEIGHT + 30
        yield f'<g transform="translate({left} {top})">'
        yield from panel(rows, name, decades)
        yield "</g>"
    yield "</svg>"


def means(rows: Everyday) -> Iterator[str]:
    yield (
        f"| Interface | Rows | Geometric mean (target {EVERYDAY_MEAN})"
        f" | Rows below {EVERYDAY_LEAST} (target 0) | Worst |"
    )
    yield "|---|---|---|---|---|"
    for key, label, _ in INTERFACES:
        own = {name: runs for (name, interface), runs in rows.items() if interface == key}
        speedups = {name: middle(runs, "speedup") for name, runs in own.items()}
        counted = [value for name, value in speedups.items() if not own[name][0]["is_bound"]]
        if counted:
            worst = min(speedups, key=lambda name: speedups[name])
            behind = sum(value < EVERYDAY_LEAST for value in speedups.values())
            yield (
                f"| {label} | {len(counted)} | **{figure(geometric_mean(counted))}** | {behind}"
                f" | `{worst}`, {figure(speedups[worst])} |"
            )


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour}" opacity="0.8"/>'


def chart_column(rows: Everyday, shown: dict[str, list[Record]], left: int) -> Iterator[str]:
    logs = {key: math.log2(middle(rows[key], "speedup")) for key in rows if key[0] in shown}
    first, last = math.floor(min(0, *logs.values())), math.ceil(max(1, *logs.values()))
    right, bottom = left + CHART_AXIS, CHART_TOP + len(shown) * CHART_ROW

    def x_of(octave: float) -> float:
        return left + CHART_AXIS * (octave - first) / (last - first)

    yield text(right + 60, CHART_TOP - 10, "ours, µs", "end")
    yield text(right + 120, CHART_TOP - 10, "CUDA, µs", "end")
    for octave in range(first, last + 1):
        ends = [(x_of(octave), CHART_TOP - 4.0), (x_of(octave), float(bottom))]
        yield line(ends, "#ddd" if octave else "#222", "none", 1)
        if octave % math.ceil((last - first) / CHART_TICKS) == 0:
            yield text(x_of(octave), CHART_TOP - 10, f"{'1/' * (octave < 0)}{2 ** abs(octave)}")
    for number, (name, runs) in enumerate(shown.items()):
        y = CHART_TOP + (number + 0.5) * CHART_ROW
        yield text(left - 10, y + 4, name + "*" * runs[0]["is_bound"], "end")
        yield line([(left, y), (right, y)], "#eee", "none", 1)
        for key, _, colour in INTERFACES:
            if (name, key) in logs:
                yield dot(x_of(logs[name, key]), y, colour)
        yield text(right + 60, y + 4, figure(middle(runs, "libgpu")), "end")
        yield text(right + 120, y + 4, figure(middle(runs, "cuda")), "end")


def chart(rows: Everyday) -> Iterator[str]:
    # The last interface that has a row gives its times, and its place in the order.
    last = {name: runs for (name, _), runs in rows.items()}
    order = sorted(last.items(), key=lambda item: -middle(item[1], "speedup"))
    half = math.ceil(len(order) / 2)
    heading = (
        f"Speed-up over CUDA, on {order[0][1][0]['device']}. Each half has its own scale."
        " The link or a kernel bounds rows with a *."
    )
    yield from svg_start(2 * CHART_WIDTH + 10, CHART_TOP + half * CHART_ROW + 10, heading)
    for number, (_, label, colour) in enumerate(INTERFACES):
        yield dot(CHART_LEFT + 110 * number, 42, colour)
        yield text(CHART_LEFT + 110 * number + 8, 46, label, "start")
    for number, start in enumerate(range(0, len(order), half)):
        shown = dict(order[start : start + half])
        yield from chart_column(rows, shown, CHART_LEFT + number * CHART_WIDTH)
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["table", "plot", "means", "chart"])
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN.json")
    options = parser.parse_args()
    if options.kind == "table":
        lines = table(read_runs(options.runs, set(TARGETS), "the table"))
    elif options.kind == "plot":
        lines = plot(read_runs(options.runs, set(PANELS), "--sweep"))
    else:
        lines = (means if options.kind == "means" else chart)(read_everyday(options.runs))
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
