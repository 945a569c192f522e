#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The guest powers off with the module loaded and a file open.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
skip_without_guest
# shellcheck source=tests/tap.sh
. "$qemu_tests/../tap.sh"

test_it_unloads_the_firmware() {
	expect 0 "$qemu_tests/run.sh" --trace "$scratch/trace" -- bash -c '
		. tests/qemu/guest/lib.sh
		load_skua && exec 3</dev/dri/renderD128 || exit
		setsid sleep 600 </dev/null >/dev/null 2>&1 &'
	grep unload "$scratch/trace"
}

run_tests
