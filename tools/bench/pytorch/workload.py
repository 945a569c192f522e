#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
# mypy: disable-error-code="import"
"""One part of compare.py's work. It knows nothing of libgpu, and prints a line of JSON."""

import argparse
import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import models
import torch
from torch import Tensor
from torch.nn import functional

Results = dict[str, float]
# An idle card raises its clock only after a quarter of a second of work.
WARM_UP_SECONDS = 0.5


def make_model(name: str, is_tiny: bool) -> Any:  # noqa: ANN401
    torch.manual_seed(1)
    if name == "transformer":
        return (models.Transformer(64, 1, 8) if is_tiny else models.Transformer(256, 2, 128)).cuda()
    return (models.Convolutional(4, 8) if is_tiny else models.Convolutional(32, 32)).cuda()


def step(model: Any, optimizer: Any, data: tuple[Tensor, Tensor], dtype: Any) -> Tensor:  # noqa: ANN401
    with torch.autocast("cuda", dtype, enabled=dtype is not None):
        loss = functional.cross_entropy(model(data[0]), data[1])
    if optimizer:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss


def losses(name: str, mode: str, is_tiny: bool) -> Results:
    model = runner = make_model(name, is_tiny)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    dtype = torch.bfloat16 if mode == "bf16" else None
    steps, batch = (2, 2) if is_tiny else (20, 8)
    if mode == "compiled":
        runner = torch.compile(model)
    if mode == "ranks":
        torch.distributed.init_process_group("gloo")
        torch.manual_seed(2 + torch.distributed.get_rank())
        runner = torch.nn.parallel.DistributedDataParallel(model)
    trained = [step(runner, optimizer, model.examples(batch), dtype).item() for _ in range(steps)]
    model.eval()
    with torch.no_grad():
        inferred = step(runner, None, model.examples(batch), dtype).item()
    if mode == "ranks":
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
    values = {"first": trained[0], "last": trained[-1], "inference": inferred}
    return {f"{name}, {mode}: {key} loss": value for key, value in values.items()}


def microseconds(work: Callable[[], object], count: int) -> float:
    """The median of 7 rounds, after one that warms up."""
    rounds = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            work()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) * 1e6 / count)
    return statistics.median(rounds[1:])


def first_result() -> float:
    start = time.perf_counter()
    (torch.ones(1, device="cuda") + 1).item()
    return (time.perf_counter() - start) * 1e6


def times(is_tiny: bool) -> Results:
    firsts = []
    for _ in range(5):
        with multiprocessing.get_context("fork").Pool(1) as child:
            firsts.append(child.apply(first_result))
    results = {"from the first CUDA call to a result": statistics.median(firsts)}

    calls, tokens, batch = (1, 2, 1) if is_tiny else (2000, 16, 8)
    one = torch.ones(1, device="cuda")
    square = torch.randn(64, 64, device="cuda", dtype=torch.float16)
    warm_at = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm_at:
        microseconds(lambda: square @ square, calls)
    results["a 64x64x64 product"] = microseconds(lambda: square @ square, calls)
    results["a small operation"] = microseconds(lambda: one.add_(1), calls)
    results[".item()"] = microseconds(one.item, calls)

    model = (models.Transformer(64, 1, 8) if is_tiny else models.Transformer(768, 6, 512)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    data = model.examples(batch)
    results["a transformer's training step"] = microseconds(
        lambda: step(model, optimizer, data, torch.bfloat16), 1 if is_tiny else 5
    )
    model.bfloat16()
    with torch.inference_mode():
        results["a transformer's token"] = microseconds(lambda: model.generate(tokens), 1) / tokens
    return results


def operators() -> Results:
    """Each result's norm, for the calls of cuBLAS and cuDNN that the models leave out."""
    torch.manual_seed(1)
    results: dict[str, Tensor] = {}
    for dtype in (torch.float32, torch.float64, torch.complex64, torch.complex128):
        a, b = torch.randn(2, 2, 48, 48, dtype=dtype).cuda()
        triangle = a.triu() + 20 * torch.eye(48, device="cuda")
        results[f"bmm, {dtype}"] = a.mH @ b
        results[f"addmm, {dtype}"] = torch.addmm(b[0, 0], a[0], b[1].T)
        results[f"mv, {dtype}"] = a[0] @ b[0, :, 0]
        results[f"vdot, {dtype}"] = torch.vdot(a[0, 0], b[0, 0])
        results[f"solve, {dtype}"] = torch.linalg.solve_triangular(triangle[0], b[0], upper=True)
        results[f"solves, {dtype}"] = torch.linalg.solve_triangular(triangle, b, upper=True)
    a, b = torch.randn(2, 32, 32).cuda()
    results["dot, F16"] = a[0].half() @ b[0].half()
    results["GELU"] = torch._addmm_activation(b[0].half(), a.half(), b.half(), use_gelu=True)
    results["INT8"] = torch._int_mm((a * 20).char(), (b * 20).char().T)
    if torch.cuda.get_device_capability() >= (8, 9):
        x, y, scale = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn).T, a.abs()[:, :1] + 1
        results["FP8"] = torch._scaled_mm(x, y, scale[0, 0], scale[4, 0], out_dtype=torch.bfloat16)
        results["FP8 by rows"] = torch._scaled_mm(x, y, scale, scale.T, out_dtype=torch.bfloat16)
    results["LSTM"] = torch.nn.LSTM(32, 16).cuda()(a[:4])[0]
    results["transposed convolution"] = functional.conv_transpose1d(a, b.view(32, 8, 4))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results["graph"] = functional.linear(a @ b, b, a[0])
    graph.replay()
    return {name: x.cpu().to(torch.complex128).norm().item() for name, x in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("part", choices=["times", "operators", "transformer", "convolutional"])
    parser.add_argument("mode", nargs="?", choices=["eager", "bf16", "compiled", "ranks"])
    args = parser.parse_args()
    # As many scripts do. It must not matter.
    torch.backends.cudnn.enabled = True
    if args.part == "times":
        results = times(args.tiny)
    else:
        results = losses(args.part, args.mode, args.tiny) if args.mode else operators()
    if os.environ.get("RANK", "0") == "0":
        print(json.dumps(results))


if __name__ == "__main__":
    main()
