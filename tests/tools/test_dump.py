#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""gpu-dump, and LIBGPU_DUMP."""

import random
import re
import struct
from pathlib import Path

from tap import BASIC_CUBIN, BUILD, MATMUL_CUBIN, NO_RANK, main, observe, tool

CUBINS = BUILD / "tests/cubins"
RELEASED = Path(__file__).resolve().parents[1] / "abi/0.1.0"
DUMPED = NO_RANK | {"LIBGPU_DUMP": "d"}
HEADER = b"SKUADUMP" + struct.pack("<II", 1, 0)
DEVICE, WORDS, CALL, LAUNCH = 1, 2, 3, 4


def dump(*args, **options):
    """With single spaces between words."""
    return re.sub(" +", " ", tool("gpu-dump", *args, **options).stdout.decode(errors="replace"))


def record(kind, *words, owner=0):
    return struct.pack(f"<IIIHHQQ{len(words)}I", kind, 4 * len(words), 0, owner, 0, 0, 0, *words)


def assert_has(text, *parts):
    for part in parts:
        assert part in text, f"no {part!r} in {text}"


def test_a_cubin():
    text = dump(MATMUL_CUBIN)
    assert_has(text, "cubin for sm_90", "kernel matmul\n", "shared 2048 bytes", "barriers 1")
    assert_has(text, "parameters 36 bytes: 8 at 0, 8 at 8, 8 at 16, 4 at 24, 4 at 28, 4 at 32")
    registers = re.search(rb"(\d+) registers", tool("gpu-run", "-l", MATMUL_CUBIN).stdout)
    assert_has(text, f"registers {int(registers[1])}\n", " code ")
    assert dump("-", input=MATMUL_CUBIN.read_bytes()) == text
    more = dump(CUBINS / "services.cubin", CUBINS / "variables.cubin", CUBINS / "linkage.cubin")
    assert_has(more, "import vprintf", " variable ", "bank 3", "a stack with no bound")


def test_fatbins():
    text = dump(CUBINS / "linkage/choice.fatbin")
    entries = re.findall(r"(?m)^(\w+) for (\w+),.*Zstandard\n( kernel)?", text)
    assert sorted(entries) == [
        ("PTX", "sm_90", " kernel"),
        ("cubin", "sm_100", ""),
        ("cubin", "sm_80", " kernel"),
        ("cubin", "sm_90", " kernel"),
        ("cubin", "sm_90a", " kernel"),
    ]
    assert_has(dump(CUBINS / "linkage/ptxas12_debug.fatbin"), "by LZ4\n kernel")


def test_wrong_files_do_not_stop_the_rest():
    Path("cubin").write_bytes(MATMUL_CUBIN.read_bytes()[:1000])
    Path("fatbin").write_bytes((CUBINS / "linkage/choice.fatbin").read_bytes()[:1000])
    wrong = {
        "cubin": "the cubin is cut off",
        "fatbin": "the fatbin is cut off",
        "missing": "cannot open",
        ".": "cannot read",
        CUBINS / "wrong/nothing": "this is empty",
        CUBINS / "wrong/turing": "the cubin is for sm_75",
    }
    says = [f"{path}: {why}" for path, why in wrong.items()]
    assert_has(dump(*wrong, MATMUL_CUBIN, status=1, says=says), "kernel matmul")
    dump(status=2, says="--help")
    with open("/dev/full", "w") as full:
        tool("gpu-dump", MATMUL_CUBIN, stdout=full, status=1, says="standard output")


def test_a_launch_is_decoded():
    arguments = ["store_from", "scratch:u32:1", "u32:0xabcdef"]
    tool("gpu-run", "-g", "6,3,2", "-b", "8,4,5", "-c", "2", BASIC_CUBIN, *arguments, env=DUMPED)
    text = dump("d")
    assert_has(text, "handle 0: device 0, GH100", "0000cbc0 host SET_OBJECT on subchannel 1")
    assert_has(text, "QMD_TYPE GRID_GPC_CGA", "GPC_CGA_WIDTH 2", "QMD_MAJOR_VERSION 4")
    assert_has(text, "GRID_WIDTH 3\n GRID_HEIGHT 3\n GRID_DEPTH 2\n", "CTA_THREAD_DIMENSION(2) 5")
    assert_has(text, " 00abcdef", "PCAS_ACTION=INVALIDATE_PREFETCH_COPY_SCHEDULE")
    address = int(re.search(r"descriptor at (\w+)", text)[1], 16)
    assert_has(text, f"QMD_ADDRESS_SHIFTED8={address >> 8:#x}")
    assert "unknown" not in text and "launch values" not in text
    assert_has(dump("-v", "d"), "0000 00000008 00000004 00000005 00000006 00000003 00000002")


def test_each_version_of_the_descriptor():
    """The positions are those of clc7c0qmd.h and clcec0qmd.h."""
    for chip_id, name, size, bits, fields in [
        (0x172, "GA102", 256 + 0x160, 3 << 580 | 7 << 384, "VERSION 3\n CTA_RASTER_WIDTH 7\n"),
        (0x1B2, "GB202", 384 + 0x380, 5 << 468 | 7 << 1248, "VERSION 5\n GRID_WIDTH 7\n"),
    ]:
        words = struct.unpack(f"<{size // 4}I", bits.to_bytes(size, "little"))
        device = record(DEVICE, 0, chip_id, 0, 0, 0)
        assert_has(dump("-", input=HEADER + device + record(LAUNCH, *words)), name, fields)
    assert_has(dump(CUBINS / "targets/debug_120.cubin"), "cubin for sm_120", "shared 4000 bytes")


def test_copies_fills_and_graphs_are_decoded():
    observe("each", env=DUMPED | {"LIBGPU_TRACE": "t.json"})
    text = dump("d")
    assert "unknown" not in text
    assert_has(text, "copy channel", "000003e8 copy LINE_LENGTH_IN", "REMAP_ENABLE")
    assert_has(text, "DST_X=CONST_A", "OPERATION=MEMBAR", "RELEASE_TIMESTAMP", "ACQUIRE_SWITCH_TSG")
    # A trace cuts a graph up to time its kernels.
    observe("each", env=DUMPED | {"LIBGPU_DUMP": "untraced"})
    text = dump("untraced")
    # The kernels' words, and those of the fill for a copy engine. Each runs in both replays.
    calls = re.findall(r"graph 1: (\d+ words at \w+)", text)
    assert [text.count(f"calls {words}") for words in calls] == [2, 2]
    _, second = re.findall(r"graph 1: descriptor at (\w+)", text)
    assert_has(text, f"DEPENDENT_QMD_POINTER(0) {int(second, 16) >> 8:#x}")


def test_a_chain_is_decoded():
    observe("chain", env=DUMPED | {"LIBGPU_CHANNEL_COST_NS": "0"})
    text = dump("d")
    linked = text.count("linked to the one before")
    assert linked and text.count("descriptor at") == 11 == linked + text.count("SEND_PCAS_A")


def test_dumps_of_the_first_release():
    """Release 0.1.0 wrote them on the model, in two scenarios of its observed.c."""
    each, chain = (dump(RELEASED / f"{name}.dump") for name in ["each", "chain"])
    assert "unknown" not in each + chain
    assert (each.count("handle 0"), chain.count("handle 0")) == (23, 21)
    assert_has(each, "device 0, GH100", "000003e8 copy LINE_LENGTH_IN", "QMD_TYPE GRID_CTA")
    assert each.count("calls 44 words at 0x8000a00900") == 2
    assert chain.count("linked to the one before") == 6


def test_every_form_of_header_and_what_has_no_name():
    words = [0, 0x8005_0002, 0x6002_0017, 1, 2, 0xA003_0017, 3, 4, 5, 0x2001_C100, 6]
    words += [0x2001_001B, 0x8000_0007]
    launch = [0] * 228
    launch[95] = 0x8000_0000
    file = HEADER + record(99, 1) + record(WORDS, *words) + record(LAUNCH, *launch)
    text = dump("-", input=file)
    assert_has(text, "4 bytes of unknown kind 99", "00000005 host NOP")
    assert re.findall(r"(\d) host SEM_ADDR_(..)", text) == [
        *[(value, "LO") for value in "123"],
        *[(value, "HI") for value in "45"],
    ]
    assert_has(text, "unknown method 0x400 on subchannel 6", "OPERATION=7 unknown bits 0x80000000")
    assert_has(text, "unknown bits of word 95: 0x80000000")


def test_damaged_dumps():
    good = HEADER + record(WORDS, 0x8000_0002)
    damage = {
        good[:5]: "the dump is cut off",
        good[:20]: "record at byte 16: the dump is cut off",
        good[:-1]: "record at byte 16: the dump is cut off",
        b"SKUADUMP" + struct.pack("<II", 2, 0): "the dump has version 2",
        good + b"\xff" * 32: "record at byte 52: the dump is damaged",
        good + record(WORDS, 0x2005_0017, 1): "announces 5 values, but 1 follow",
        good + record(WORDS, 0xC000_0000): "no method's header",
        good + record(WORDS, 0, owner=4): "unknown owner",
        good + record(LAUNCH, 1): "too short",
        good + record(CALL, 1): "wrong size",
        good + record(DEVICE, 0): "too short",
        good + record(DEVICE, 0, 0x164, 0, 0, 0): "TU104",
    }
    for file, why in damage.items():
        dump("-", input=file, status=1, says=why)


def test_random_damage_never_crashes():
    observe("each", env=DUMPED)
    generator, good = random.Random(1), Path("d").read_bytes()
    for number in range(50):
        damaged = bytearray(good)
        for _ in range(30):
            damaged[generator.randrange(len(HEADER), len(good))] = generator.randrange(256)
        Path(f"{number}.bad").write_bytes(damaged)
    dump(*Path().glob("*.bad"), status=1, says="record at byte")


main(globals())
