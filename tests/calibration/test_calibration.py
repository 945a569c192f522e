#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs the suite that was recorded on a card, and expects the same results. Prints TAP."""

import io
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from comparison import differences  # noqa: E402
from kernels import Kernel, Row  # noqa: E402
from operations import APPROXIMATIONS  # noqa: E402
from record import disagreements, record  # noqa: E402
from suite import Suite  # noqa: E402
from values import F32, column  # noqa: E402

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("BUILD", HERE.parents[1] / "build"))
DIRECTORY = BUILD / "tests/cubins/calibration"


def differs(row, operand, first, second):
    """In the results of a kernel in which only the thread with this operand has any."""
    thread = column(F32, 0, 0).index(operand)
    files = [io.BytesIO(bytes(8 * thread) + struct.pack("<Q", x)) for x in (first, second)]
    return any(differences([Kernel("k", 1, thread + 1, [row], [])], 0, *files))


def comparison_finds_differences():
    one, infinity, nan = 0x3F800000, 0x7F800000, 0x7FFFFFFF
    exact, reciprocal = Row("exact"), Row("rcp", APPROXIMATIONS["approximations"][0])
    return (
        differs(exact, one, one, one + 1)
        and not differs(exact, one, one, one)
        and not differs(reciprocal, one, one, one + 1)
        and differs(reciprocal, one, one, one + 2)
        and differs(reciprocal, one, nan, nan - 1)
        and differs(reciprocal, infinity, 0, 1)
    )


def verdicts():
    """Whether each test passed, and the rest of its report."""
    yield comparison_finds_differences(), "the comparison finds differences"
    if not (DIRECTORY / "plan").exists() and (DIRECTORY / "suite.json").exists():
        yield True, "the card's results # SKIP this nvcc cannot compile the kernels"
        return

    with tempfile.NamedTemporaryFile() as results:
        command = [BUILD / "tests/calibration-run", DIRECTORY, results.name]
        print("# ran on:", subprocess.check_output(command, text=True).strip())
        source, *lines = record(DIRECTORY, Path(results.name))
    origin, recorded_source, *recorded_lines = (HERE / "recorded.txt").read_text().splitlines()
    print(origin)
    if source != recorded_source:
        yield False, "the generator has changed: record it again, as docs/testing.md says"
        return

    suite = Suite.read(DIRECTORY)
    for kernel, line, recorded_line in zip(suite.kernels, lines, recorded_lines, strict=True):
        (_, code, *rows), (_, recorded_code, *recorded_rows) = line.split(), recorded_line.split()
        found = list(disagreements(kernel, suite.seed, rows, recorded_rows))
        if found and code != recorded_code:
            # Which NaN survives, for example, depends on the order in which nvcc puts operands.
            yield True, f"{kernel.name} # SKIP this nvcc made other code; it differs in {found[0]}"
        else:
            yield not found, "\n# ".join([kernel.name, *found])


def main():
    reports = list(verdicts())
    print(f"1..{len(reports)}")
    for number, (passed, text) in enumerate(reports, 1):
        print(f"{'ok' if passed else 'not ok'} {number} - {text}")
    return not all(passed for passed, _ in reports)


sys.exit(main())
