#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
# mypy: disable-error-code="import"
"""Compiles kernels.py for sm_90 with Triton 3.6. It needs no card and no PyTorch.

It writes a cubin for each kernel, and compiled.h with what a launch must know of them.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import kernels
import triton
from triton.backends.compiler import GPUTarget

WARP_THREADS = 32
TILE = 128
STEP = 64


@dataclass
class Kernel:
    name: str
    types: list[str]  # of the parameters that are not constants
    constants: dict[str, int]
    stages: int = 1


KERNELS = [
    Kernel("add", ["*fp32", "*fp32", "*fp32", "i32"], {"BLOCK": 1024}),
    Kernel("softmax", ["*fp32", "*fp32", "i32"], {"BLOCK": 2048}),
    Kernel(
        "matmul",
        [f"tensordesc<fp16[{TILE}, {width}]>" for width in (TILE, STEP, STEP)] + ["i32"],
        {"BLOCK": TILE, "STEP": STEP},
        stages=3,
    ),
]


def compile_kernel(kernel: Kernel, directory: Path) -> dict[str, int]:
    """Writes the cubin, and returns the numbers for the header."""
    function = getattr(kernels, kernel.name)
    types = kernel.types + ["constexpr"] * len(kernel.constants)
    # As Triton's own launcher finds for such arguments: each is a multiple of 16.
    aligned = {
        (index,): [["tt.divisibility", 16]]
        for index, kind in enumerate(kernel.types)
        if not kind.startswith("tensordesc")
    }
    source = triton.compiler.ASTSource(
        function, dict(zip(function.arg_names, types, strict=True)), kernel.constants, aligned
    )
    compiled = triton.compile(
        source, GPUTarget("cuda", 90, WARP_THREADS), {"num_stages": kernel.stages}
    )
    (directory / f"{kernel.name}.cubin").write_bytes(compiled.asm["cubin"])

    metadata = compiled.metadata
    numbers = {
        **kernel.constants,
        "THREADS": metadata.num_warps * WARP_THREADS,
        "SHARED_BYTES": metadata.shared,
    }
    # Triton chooses each map's box and swizzle, and the box may be only a part of the tile.
    for name, tile in zip(function.arg_names, metadata.tensordesc_meta or [], strict=False):
        numbers[f"{name}_BOX_ROWS"], numbers[f"{name}_BOX_COLUMNS"] = tile["block_size"]
        numbers[f"{name}_SWIZZLE_BYTES"] = (0, 32, 64, 128)[tile["swizzle"]]
    return numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=Path(__file__).parent)
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)
    # Line information would put this checkout's path into the cubins.
    os.environ.setdefault("TRITON_DISABLE_LINE_INFO", "1")

    lines = [
        "/* SPDX-License-Identifier: MIT */",
        f"/* Written by compile.py with Triton {triton.__version__}. */",
        "#ifndef TRITON_COMPILED_H",
        "#define TRITON_COMPILED_H",
    ]
    for kernel in KERNELS:
        lines.append("")
        for key, value in compile_kernel(kernel, directory).items():
            lines.append(f"#define {kernel.name.upper()}_{key.upper()} {value}")
    (directory / "compiled.h").write_text("\n".join([*lines, "", "#endif", ""]))


if __name__ == "__main__":
    main()
