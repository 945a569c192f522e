#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# A host whose DMA all bounces through swiotlb.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
enter_guest --append 'intel_iommu=off swiotlb=force'

test_it_is_refused_by_name() {
	load_skua
	expect 1 as_user gpu-example-matmul
	dmesg | grep 'DMA bounces through swiotlb'
	unload_skua
}

run_tests
