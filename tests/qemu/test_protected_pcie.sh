#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# A card in protected PCIe mode.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
enter_guest --model --protected-pcie

test_it_is_refused_by_name() {
	probe_fails force_probe=1
	grep 'protected PCIe .* not supported' "$scratch/kernel.log"
}

run_tests
