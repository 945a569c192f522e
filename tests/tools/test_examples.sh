#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The example on the model, the committed cubins, and what all the tools have in common.

cd "$(dirname "$0")/../.." || exit
. tests/tap.sh

export LIBGPU_BACKEND=model
example=$BUILD/bin/gpu-example-matmul
tools=("$BUILD"/bin/*)
tools=("${tools[@]##*/}")

test_example_is_right_and_says_that_it_ran_on_the_model() {
	expect 0 "$example"
	said "(backend: model)"
	said "not a card"
	said "results match the CPU"
}

test_example_runs_on_each_chip() {
	local chip

	for chip in GA100 GA102 AD102 GB202; do
		LIBGPU_MODEL_CHIP=$chip expect 0 "$example"
		said "$chip"
		said "results match the CPU"
	done
}

test_example_notices_a_wrong_result() {
	expect 1 "$BUILD/tests/example-without-launch"
	said "but should be"
}

test_example_exits_77_with_no_device() {
	LIBGPU_BACKEND=none expect 77 "$example"
	said LIBGPU_BACKEND
}

test_committed_cubins_match_their_source() {
	local cubin example_cubin=$BUILD/tests/rebuilt/tools/examples/matmul_kernel.cubin

	[ -e "$example_cubin" ]
	grep -qaF "release 13.0," "$example_cubin" || skip "only nvcc 13.0 reproduces the committed cubins"
	for cubin in libgpu/kernels/*/*.cubin $(find libgpu/cuda -name '*.fatbin') tools/*/*.{cubin,fatbin}; do
		echo "$cubin: after a change, run \"make cubins\" with nvcc 13.0"
		cmp "$cubin" "$BUILD/tests/rebuilt/$cubin"
	done
}

test_tools_have_help_and_version() {
	local tool

	for tool in "${tools[@]}"; do
		LIBGPU_BACKEND=none expect 0 "$BUILD/bin/$tool" --help
		said "Usage: $tool"
		LIBGPU_BACKEND=none expect 0 "$BUILD/bin/$tool" --version
		grep -qxE "$tool \(skua\) [0-9]+\.[0-9]+\.[0-9]+" "$scratch/output"
	done
}

test_tools_refuse_an_unknown_option() {
	local tool wanted

	for tool in "${tools[@]}"; do
		# gpu-exec leaves the low numbers to its command.
		[ "$tool" = gpu-exec ] && wanted=125 || wanted=2
		expect "$wanted" "$BUILD/bin/$tool" --frobnicate
		said --frobnicate
		said --help
	done
}

run_tests
