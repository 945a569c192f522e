#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The debug kernel's checkers work: each reports its bug of kernel/tests/bugs.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
skip_without_guest
# shellcheck source=tests/tap.sh
. "$qemu_tests/../tap.sh"

test_each_checker_reports_its_bug() {
	# The guest expands it.
	# shellcheck disable=SC2016
	expect 1 "$qemu_tests/run.sh" --kernel debug --append panic_on_warn=0 -- \
		bash -c 'insmod "${SKUA_MODULE%/*}/skua_bugs.ko"'
	said 'possible circular locking dependency'
	said 'lockdep is off'
	said 'UBSAN: shift-out-of-bounds'
	said 'KASAN: slab-out-of-bounds'
	said 'suspected memory leaks'
	said 'tries to free DMA memory it has not allocated'
	said 'sleeping function called from invalid context'
	said 'Bail out! The kernel reported: '
}

run_tests
