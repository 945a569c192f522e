#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Launches, copies, ring wrap, waits and faults with the doorbell withheld from users.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
# With these, the kernel's channel has an engine to itself.
enter_guest --model --copy-engines=8

test_work_went_through_the_submit_ioctl() {
	[ "$(counter submits)" -gt 0 ]
}

test_interrupts_woke_waits() {
	interrupts_woke_waits
}

# The other boot has mostly shared channels.
export LIBGPU_CHANNEL_COST_NS=0
load_skua user_doorbell=0 &&
	run_tests_after conform 'launch_*' 'copy_*' 'wrap_*' 'wait_*' 'fault_*' && unload_skua
