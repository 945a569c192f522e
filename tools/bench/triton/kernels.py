# SPDX-License-Identifier: MIT
# Triton is not among the project's dependencies, so mypy knows nothing of it.
# mypy: disable-error-code="import", allow-untyped-decorators
"""The Triton kernels that gpu-triton runs."""

import triton
import triton.language as tl


@triton.jit
def add(
    out: tl.tensor, a: tl.tensor, b: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(out + at, tl.load(a + at, inside) + tl.load(b + at, inside), inside)


@triton.jit
def softmax(out: tl.tensor, a: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr) -> None:
    """One row for each program."""
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + column
    inside = column < columns
    row = tl.load(a + at, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, powers / tl.sum(powers, 0), inside)


@triton.jit
def matmul(
    out: tl.tensor_descriptor,
    a: tl.tensor_descriptor,
    b: tl.tensor_descriptor,
    depth: tl.tensor,
    BLOCK: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    """out = a times the transpose of b. TMA moves every tile."""
    row = tl.program_id(1) * BLOCK
    column = tl.program_id(0) * BLOCK
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, depth, STEP):
        total = tl.dot(a.load([row, k]), b.load([column, k]).T, total)
    out.store([row, column], total.to(tl.float16))
