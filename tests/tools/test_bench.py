#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""gpu-bench on the model, with fake_cuda.c for CUDA. Nothing here depends on how fast they are."""

import json
import math
import os
import re
import subprocess
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

import tap

FAKE_CUDA = tap.BUILD / "tests/libfake-cuda.so"
OURS = tap.BUILD / "lib/libgpu-cuda"
STAND_INS = "--cuda", OURS / "libcuda.so.1", "--cudart", OURS / "libcudart.so.13"
SUMMARY = Path(__file__).resolve().parents[2] / "tools/bench/summary.py"
PTXAS = (tap.BUILD / "tests/cubins/driver/toolkit").read_text().splitlines()[0]
UNITS = {
    "first_kernel": "ms",
    "resident_memory": "MiB",
    "round_trip": "us",
    "launch_cpu": "us",
    "launch_stream": "us",
    "launch_threads": "us",
    "graph_build": "us",
    "graph_replay": "us",
    "h2d_4k": "us",
    "d2h_4k": "us",
    "h2d_pinned_1g": "GB/s",
    "d2h_pinned_1g": "GB/s",
    "duplex_pinned_1g": "GB/s",
    "h2d_pageable_1g": "GB/s",
    "d2h_pageable_1g": "GB/s",
    "d2d_1g": "GB/s",
    "fill_1g": "GB/s",
    "pass_1g": "GB/s",
    "managed_pass_1g": "GB/s",
    "managed_default_1g": "GB/s",
    "alloc_free": "us",
    "map_unmap": "us",
    "map_unmap_1g": "us",
    "gemm": "ms",
    "decode_step": "us",
}
SWEEPS = ["h2d_pinned", "d2h_pinned", "h2d_pageable", "d2h_pageable", "d2d", "fill"]
# LeakSanitizer guesses the size of a loaded library's thread-local storage, and can crash on it.
ASAN_OPTIONS = os.environ.get("ASAN_OPTIONS", "") + ":intercept_tls_get_addr=0"


def bench(*args, env=None, **options):
    usual = {"LIBGPU_BACKEND": "model", "ASAN_OPTIONS": ASAN_OPTIONS}
    usual |= {"LIBGPU_PTXAS": PTXAS, "CUDA_CACHE_PATH": str(Path("cache").resolve())}
    return tap.tool("gpu-bench", *args, env=usual | (env or {}), **options)


def json_rows(*args, **options):
    return [json.loads(line) for line in bench("--json", *args, **options).stdout.splitlines()]


def summarise(kind, *runs, says=None):
    for number, rows in enumerate(runs):
        Path(str(number)).write_text("".join(json.dumps(row) + "\n" for row in rows))
    done = subprocess.run([SUMMARY, kind, *map(str, range(len(runs)))], capture_output=True)
    assert done.returncode == bool(says) and (says or "") in done.stderr.decode(), done
    return done.stdout.decode()


def test_every_row_without_cuda():
    rows = json_rows(says="CUDA is not measured, since libgpu is on the model")
    assert [(row["name"], row["unit"]) for row in rows] == list(UNITS.items())
    for row in rows:
        assert row["libgpu"] > 0 and row["cuda"] is None and row["speedup"] is None, row
        assert (row["backend"], row["driver"]) == ("model", "none") and row["device"], row
        assert "not a card" in row["note"], row


def test_every_row_with_cuda_and_above_1_is_better_for_libgpu():
    rows = json_rows("--cuda", FAKE_CUDA)
    assert [row["name"] for row in rows] == list(UNITS)
    for row in rows:
        ratio = row["libgpu"] / row["cuda"]
        expected = ratio if row["unit"] == "GB/s" else 1 / ratio
        assert math.isclose(row["speedup"], expected, rel_tol=1e-4), row
        assert row["cuda_version"] == "12.8", row
        assert ("cuda_cpu_ms" in row) == ("libgpu_cpu_ms" in row) == ("pageable" in row["name"])
    assert re.findall(r"`(\w+)`", summarise("table", rows)) == list(UNITS)


def test_summary_gives_median_spread_and_verdict():
    def run(libgpu, cuda, device="H100"):
        row = {"unit": "us", "libgpu": libgpu, "cuda": cuda, "speedup": cuda / libgpu}
        return [row | {"name": name, "device": device} for name in ("round_trip", "launch_cpu")]

    assert summarise("table", run(4, 9), run(5, 40), run(2, 10)).splitlines()[2:] == [
        "| `round_trip` | µs | 4.00 | 10.0 | **5.00** | 2.25 to 8.00 | 2.5 |",
        "| `launch_cpu` | µs | 4.00 | 10.0 | **5.00** | 2.25 to 8.00 | 8, **missed** |",
    ]
    assert "missed" not in summarise("table", run(1, 8))
    summarise("table", run(4, 9), run(4, 9)[:1], says="launch_cpu was measured 1 times in 2")
    summarise("table", run(4, 9), run(4, 9, "H200"), says="different devices")
    summarise("table", [run(4, 9)[0] | {"cuda": None}], says="0:1: CUDA was not measured")
    summarise("table", ["text"], says="0:1: not a line")
    summarise("plot", run(4, 9), says="no row of --sweep")


def test_textures_through_both_interfaces():
    rows = json_rows("--textures", "--cuda", OURS / "libcuda.so.1")
    assert [row["name"] for row in rows[:3]] == ["texture_create", "texture_2d", "texture_3d"]
    assert all(row["libgpu"] > 0 and row["cuda"] > 0 for row in rows)


def test_everyday_through_every_interface():
    lines = json_rows("--everyday", *STAND_INS)
    listed = bench("--help").stdout.decode().split("--everyday (default: all):")[1].split("\n\n")[0]
    rows, means = lines[:-3], lines[-3:]
    assert {row["name"] for row in rows} == set(re.findall(r"^  (\w+)", listed, re.MULTILINE))
    # Managed memory never goes to a library that may be NVIDIA's.
    assert [(row["name"], row["interface"]) for row in rows if not row["cuda"]] == [
        ("managed_small", "gpu.h")
    ]
    assert [mean["interface"] for mean in means] == ["gpu.h", "driver", "runtime"]
    for mean in means:
        own = [row for row in rows if row["interface"] == mean["interface"] and row["cuda"]]
        speedups = {row["name"]: row["cuda"] / row["libgpu"] for row in own if not row["is_bound"]}
        assert len(own) > len(speedups) == mean["rows"] > 100
        assert math.isclose(mean["speedup"], geometric_mean(speedups.values()), rel_tol=1e-4)
        assert math.isclose(mean["worst_speedup"], min(speedups.values()), rel_tol=1e-4)
        assert math.isclose(mean["worst_speedup"], speedups[mean["worst"]], rel_tol=1e-4)
    printed = re.findall(r"\*\*(.+)\*\*", summarise("means", lines))
    for text, mean in zip(printed, means, strict=True):
        assert math.isclose(float(text), mean["speedup"], rel_tol=1e-2)
    dots = ElementTree.fromstring(summarise("chart", lines)).findall("{*}circle")
    assert len(dots) == len(means) + len(rows) - 1
    summarise("table", rows[:1], says="no row of the table")


def test_everyday_leaves_out_what_a_chip_or_a_machine_lacks():
    names = "surface_use", "launch_cluster", "tensor_map_use", "ptx_cached"

    def measured(env, **options):
        return [row["name"] for row in json_rows("--everyday", *names, env=env, **options)]

    # ptxas 12.4 cannot compile for GB202.
    newest = "gb202" if b"sm_120" in subprocess.check_output([PTXAS, "--help"]) else "gh100"
    assert set(measured({"LIBGPU_MODEL_CHIP": newest, "LIBGPU_FAST_PATHS": "1"})) == set(names)
    assert set(measured({"LIBGPU_MODEL_CHIP": "ga102"})) == {"surface_use", "ptx_cached"}
    env = {"LIBGPU_MODEL_CHIP": "ga100", "LIBGPU_PTXAS": "./missing"}
    assert set(measured(env, says="there is no ptxas")) == {"surface_use"}


def test_everyday_sizes_follow_the_printed_seed():
    def sizes(*args):
        rows = json_rows("--everyday", "h2d_small", "malloc_small", "launch_fill", *args)
        assert all(row["libgpu"] > 0 and row["cuda"] is None for row in rows), rows
        return rows[0]["seed"], [row["bytes"] for row in rows]

    seed, drawn = sizes()
    assert sizes("--seed", str(seed)) == (seed, drawn)
    assert sizes("--seed", "1")[1] != sizes("--seed", "2")[1]
    text = bench("--everyday", "--seed", "7", *STAND_INS, "round_trip").stdout.decode()
    assert "--seed 7" in text and text.count("over 1 rows; the worst is round_trip") == 3


def test_everyday_rows_outlive_a_failure():
    args = "--everyday", "--json", "--cuda", FAKE_CUDA, "round_trip", "h2d_medium", "alloc_free"
    says = "h2d_medium: CUDA's Driver API: wrong data"
    done = bench(*args, env={"FAKE_CUDA_BUG": "short_upload"}, status=1, says=says)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    compared = {row["name"] for row in rows if row.get("cuda")}
    assert compared == {"round_trip", "alloc_free"}
    bench("--everyday", "--cudart", "./missing.so", *STAND_INS[:2], status=1, says="missing.so")


def test_sharing():
    rows = json_rows("--sharing", *STAND_INS[:2])
    names = ["beside_one_block", "beside_many_blocks", "beside_process", "streams_32"]
    assert [row["name"] for row in rows] == names
    assert all(row["libgpu"] > 0 and row["cuda"] > 0 for row in rows)


def test_sweep():
    rows = json_rows("--sweep", "--cuda", FAKE_CUDA)
    expected = [(name, size) for name in SWEEPS for size in (16, 64, 256, 1024, 4096)]
    assert [(row["name"], row["bytes"]) for row in rows] == expected
    assert all(row["libgpu"] > 0 and row["cuda"] > 0 for row in rows)
    curves = ElementTree.fromstring(summarise("plot", rows)).findall("{*}g/*[@stroke-width='2']")
    assert [len(curve.get("points").split()) for curve in curves] == [5] * 2 * len(SWEEPS)


def test_table_of_chosen_rows():
    heading, table = bench("d2h_4k", "round_trip").stdout.decode().split("\n\n")
    assert "backend: model, driver: none" in heading and "not a card" in heading
    lines = [line.split() for line in table.splitlines()]
    assert lines[0] == ["name", "unit", "libgpu", "cuda", "speedup"]
    assert [line[:2] + line[3:] for line in lines[1:]] == [
        ["round_trip", "us", "-", "-"],
        ["d2h_4k", "us", "-", "-"],
    ]


def test_table_with_cuda():
    text = bench("--cuda", FAKE_CUDA, "round_trip").stdout.decode()
    assert "against CUDA 12.8" in text
    assert re.search(r"^round_trip +us( +\d+\.\d\d){3}$", text, re.MULTILINE), text


def test_wrong_data_fails_the_run_and_gives_no_figure():
    bugs = {
        "lose_first_launch": ["first_kernel"],
        "lose_later_launch": ["round_trip", "launch_cpu", "launch_stream", "launch_threads"],
        "lose_graph": ["graph_build", "graph_replay"],
        "short_on_device": ["d2d_1g", "fill_1g"],
        "short_upload": [name for name in UNITS if name.startswith("h2d")],
        "short_download": [name for name in UNITS if name.startswith("d2h")],
    }
    for bug, names in bugs.items():
        done = bench("--json", "--cuda", FAKE_CUDA, *names, env={"FAKE_CUDA_BUG": bug}, status=1)
        assert not done.stdout and done.stderr.count(b"wrong data") == len(names), (bug, done)


def test_other_rows_outlive_a_failure_but_not_a_fault():
    args = "--cuda", FAKE_CUDA, "round_trip", "graph_replay", "h2d_4k"
    for bug, says, names in [
        ("lose_graph", "graph_replay: cuda: wrong data", ["round_trip", "h2d_4k"]),
        ("crash_in_graph", "ended by a signal", ["round_trip", "h2d_4k"]),
        ("fault_in_graph", "no more rows", ["round_trip"]),
    ]:
        text = bench(*args, env={"FAKE_CUDA_BUG": bug}, status=1, says=says).stdout.decode()
        _, table = text.split("\n\n")
        assert [line.split()[0] for line in table.splitlines()] == ["name", *names], text


def test_a_chosen_cuda_must_work():
    bench("--cuda", "./missing.so", status=1, says="missing.so")
    bench("--cuda", "libm.so.6", status=1, says="cuInit")
    env = {"FAKE_CUDA_BUG": "no_device"}
    bench("--cuda", FAKE_CUDA, env=env, status=1, says=["cuInit", "the fake has no device"])


def test_no_cuda_is_quiet():
    assert bench("--no-cuda", "round_trip").stderr == b""


def test_a_fresh_process_loads_only_its_own_side():
    log = bench("--cuda", FAKE_CUDA, "resident_memory", env={"LD_DEBUG": "files"}).stderr.decode()
    pattern = r"(\d+):\s+file=\S*(libgpu|libfake-cuda)\.so\S* \[0\];\s+(\w+) .*by (\S+)"
    loads = re.findall(pattern, log)
    by_program = {}
    for pid, library, how, loader in loads:
        if loader.endswith("gpu-bench") or how == "dynamically":
            by_program.setdefault(pid, []).append(library)
    # The worker, the trial of CUDA, and one sample of each side.
    expected = [["libgpu"], ["libfake-cuda"], ["libgpu"], ["libfake-cuda"]]
    assert list(by_program.values()) == expected, by_program


def test_bad_input():
    bench("round_trip", "warp_speed", status=2, says='no row "warp_speed"')
    bench("--device", "-1", status=2, says="--device")
    assert bench("--device", "99", status=1, says="99").stdout == b""
    with open("/dev/full", "wb") as full:
        bench("round_trip", stdout=full, status=1, says="standard output")


tap.main(globals())
