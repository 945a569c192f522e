#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The check of layers and cycles, on a made-up tree.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

checker=$(realpath "$(dirname "$0")/../../tools/lint/layers.py")

new_tree() {
	cd "$(mktemp -d -p "$scratch")" || exit
}

# define FILE FUNCTION [CALLEE]: compiles a source with one function, which may call another.
define() {
	mkdir -p "$(dirname "$1")" "obj/$(dirname "$1")"
	echo "${3:+void $3(void);} void $2(void) { ${3:+$3();} }" >"$1"
	cc -c -o "obj/${1%.c}.o" "$1"
}

verdict() {
	local files

	mapfile -t files < <(find libgpu -type f)
	expect "$1" "$checker" obj "${files[@]}"
}

test_calls_go_down() {
	new_tree
	define libgpu/core/queue/a.c low
	define libgpu/core/stream/b.c high low
	define libgpu/core/open.c top high
	verdict 0
	define libgpu/core/device/c.c lowest high
	verdict 1
	said 'device/c.c: uses high of libgpu/core/stream/b.c'
}

test_no_layer_calls_the_top() {
	new_tree
	define libgpu/cuda/driver/entry.c top
	define libgpu/cuda/driver/graph/a.c low top
	verdict 1
	said 'graph/a.c: uses top of libgpu/cuda/driver/entry.c'
}

test_includes_go_down() {
	local include

	new_tree
	install -D /dev/null libgpu/core/queue/low.h
	echo '#include "core/queue/low.h"' | install -D /dev/stdin libgpu/core/stream/high.h
	verdict 0
	for include in core/stream/high.h ../stream/high.h; do
		echo "#include \"$include\"" >libgpu/core/queue/low.h
		verdict 1
		said 'queue/low.h: includes libgpu/core/stream/high.h'
	done
}

test_a_cycle_has_at_most_eight_objects() {
	local i

	new_tree
	for i in {1..8}; do
		define "libgpu/core/copy/$i.c" "f$i" "f$((i % 8 + 1))"
	done
	verdict 0
	define libgpu/core/copy/8.c f8 f9
	define libgpu/core/copy/9.c f9 f1
	verdict 1
	said '9 objects use each other in a cycle'
}

test_a_new_folder_needs_a_place() {
	new_tree
	define libgpu/core/new/a.c f
	verdict 1
	said 'new/ is not one of the layers'
}

run_tests
