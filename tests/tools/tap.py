# SPDX-License-Identifier: MIT
"""TAP for the tools' tests. Each test runs in an empty directory of its own."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", Path(__file__).parents[2] / "build")).resolve()
CUBIN = BUILD / "tests/cubins/run_kernels.cubin"
BASIC_CUBIN = BUILD / "tests/cubins/basic.cubin"
MATMUL_CUBIN = BUILD / "tests/rebuilt/tools/examples/matmul_kernel.cubin"
# A rank would change the name of a trace or a dump.
NO_RANK = dict.fromkeys(["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"])
BACKEND = os.environ.get("LIBGPU_BACKEND")


class Skip(Exception):
    pass


def need_model():
    if BACKEND != "model":
        raise Skip("runs on the model only")


def tool(name, *args, status=0, says=(), env=None, **options):
    """Runs a tool, which must exit with `status` and have each of `says` on standard error.

    In `env`, None unsets a variable.
    """
    merged = {key: value for key, value in (os.environ | (env or {})).items() if value is not None}
    options.setdefault("stdout", subprocess.PIPE)
    command = [BUILD / "bin" / name, *args]
    done = subprocess.run(command, stderr=subprocess.PIPE, env=merged, timeout=120, **options)
    errors = done.stderr.decode(errors="replace")
    report = f"{name} {args} exited with {done.returncode}: {errors}"
    assert done.returncode == status, report
    # A sanitizer exits with 1, as a clean failure does.
    assert "Sanitizer" not in errors and "runtime error" not in errors, report
    for text in [says] if isinstance(says, str) else says:
        assert text in errors, f"no {text!r}: {report}"
    return done


def run(*args, **options):
    """Runs a kernel of run_kernels.cu."""
    return tool("gpu-run", CUBIN, *args, **options)


def observe(scenario, **options):
    """Runs a scenario of observed.c."""
    return tool("../tests/observed", BASIC_CUBIN, scenario, **options)


def main(names):
    tests = {name[5:]: test for name, test in names.items() if name.startswith("test_")}
    failed = False
    print(f"1..{len(tests)}\n# backend: {BACKEND or 'a card'}")
    for number, (name, test) in enumerate(tests.items(), 1):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            try:
                test()
                print(f"ok {number} - {name}")
            except Skip as reason:
                print(f"ok {number} - {name} # SKIP {reason}")
            except Exception:
                failed = True
                print(f"not ok {number} - {name}")
                print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
            os.chdir(BUILD)
        sys.stdout.flush()
    sys.exit(failed)
