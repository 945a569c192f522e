#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Follows docs/tutorial.md, in one shell with a home directory of its own.

cd "$(dirname "$0")/../.." || exit
. tests/tap.sh

# Makes a script and its expected output of the page. Of an "sh" block only success counts, a
# "console" block shows its output, and any other is the file that the text before it names.
extract() {
	awk -v expected="$scratch/expected" '
		/^```/ && !kind {
			kind = substr($0, 4)
			if (kind == "sh") print "{"
			else if (kind != "console") print "cat >" file " <<\"END OF FILE\""
			next
		}
		/^```/ {
			if (kind == "sh") print "} >&3 2>&3"
			else if (kind != "console") print "END OF FILE"
			kind = file = ""
		}
		!kind && match($0, /`[^`]+`:$/) { file = substr($0, RSTART + 1, RLENGTH - 3) }
		kind == "console" && !sub(/^\$ /, "") { print >expected; next }
		kind' docs/tutorial.md >"$scratch/script"
}

test_tutorial_does_what_it_shows() {
	local nvcc

	nvcc=$(type -P "${NVCC:-$(tools/setup/tool.sh find nvcc)}") || skip "there is no nvcc"
	extract
	[ -s "$scratch/expected" ]
	mkdir "$scratch/home"
	# The new home's cache is empty, and would cause a download.
	KERNEL_DOC=${KERNEL_DOC:-$(tools/setup/tool.sh get kernel-doc)}
	export KERNEL_DOC
	HOME=$scratch/home PATH=$(realpath "$(dirname "$nvcc")"):$PATH LC_ALL=C MAKEFLAGS='' \
		bash -e "$scratch/script" 3>&1 >"$scratch/actual" 2>&1 || echo failed >>"$scratch/actual"
	diff -u "$scratch/expected" "$scratch/actual"
}

run_tests
