#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Finding ptxas, and the cache of what it made. On the model only.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

client=$BUILD/tests/cuda-client
# The build for CUDA 12 has only a link to the plain build's libraries.
gpu_run=$BUILD/lib/../bin/gpu-run
ptxas=$(head -n 1 "$BUILD/tests/cubins/driver/toolkit")
export LIBGPU_BACKEND=model
unset CUDA_CACHE_DISABLE CUDA_CACHE_MAXSIZE CUDA_HOME CUDA_PATH XDG_CACHE_HOME

# A test's own directory, whose name a shell would trip over, with a ptxas that counts its runs.
prepare() {
	local number

	home=$(mktemp -d "$scratch/it's a \$dir; XXXX")
	cache=$home/cache/libgpu-ptx
	mkdir "$home/bin"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho >>"$0.runs"\nexec "%s" "$@"\n' "$ptxas" >"$home/bin/ptxas"
	chmod +x "$home/bin/ptxas"
	: >"$home/bin/ptxas.runs"
	for number in 1 2 3; do
		printf '.version 8.0\n.target sm_75\n.address_size 64\n.entry k%d() { ret; }\n' \
			$number >"$home/$number.ptx"
	done
	export LIBGPU_PTXAS=$home/bin/ptxas CUDA_CACHE_PATH=$home/cache
}

# loads NUMBER RUNS: that file loads, and ptxas has by then run so often.
loads() {
	expect 0 "$client" load "$home/$1.ptx"
	said 'load: CUDA_SUCCESS'
	[ "$(wc -l <"$home/bin/ptxas.runs")" = "$2" ]
}

entries() {
	find "$cache" -type f | wc -l
}

test_compiles_once() {
	prepare
	loads 1 1
	loads 1 1
	loads 2 2
	[ "$(stat -c %a "$cache")" = 700 ]
}

test_another_ptxas_compiles_again() {
	prepare
	loads 1 1
	echo '# a newer one' >>"$home/bin/ptxas"
	loads 1 2
}

test_finds_ptxas() {
	prepare
	unset LIBGPU_PTXAS
	CUDA_HOME=$home loads 1 1
	CUDA_PATH=$home loads 2 2
	PATH=/nowhere::$home/bin:$PATH loads 3 3
}

test_without_ptxas_says_what_to_do() {
	prepare
	LIBGPU_PTXAS=$home/none expect 0 "$client" load "$home/1.ptx"
	said CUDA_ERROR_JIT_COMPILER_NOT_FOUND
	said 'nvcc -arch=sm_90'
	said cuda-nvcc-tools
}

# Release 0.1.0 wrote the entry, for a ./ptxas of this size and time. This one only fails.
test_an_entry_of_the_first_release() {
	prepare
	client=$(realpath "$client")
	install -d -m 700 "$cache"
	cp "$(dirname "$0")"/../abi/0.1.0/*.ptxcache "$cache"
	cd "$home"
	printf '%-27s\n' '#!/bin/false' | install /dev/stdin ptxas
	touch -d @1000000000 ptxas
	LIBGPU_PTXAS=./ptxas loads 1 0
	LIBGPU_PTXAS=./ptxas expect 0 "$client" load 2.ptx
	said CUDA_ERROR_INVALID_PTX
}

# gpu-run goes through gpu.h, and shares the cache.
test_ptx_as_editors_save_it() {
	prepare
	loads 1 1
	expect 0 "$gpu_run" "$home/1.ptx" k1
	{ printf '\xef\xbb\xbf' && cat "$home/1.ptx"; } >"$home/2.ptx"
	expect 0 "$gpu_run" "$home/2.ptx" k1
	loads 2 1
	sed 's/$/\r/' "$home/1.ptx" >"$home/3.ptx"
	loads 3 2
	iconv -t UTF-16 "$home/1.ptx" >"$home/3.ptx"
	expect 1 "$gpu_run" "$home/3.ptx" k1
	said UTF-16
}

test_slow_compiling_shows_only_on_a_terminal() {
	prepare
	sed -i 's/^exec/sleep 1.5; exec/' "$home/bin/ptxas"
	CLIENT=$client FILE=$home/1.ptx expect 0 script -qec "\"\$CLIENT\" load \"\$FILE\"" /dev/null
	said 'compiling PTX'
	loads 2 2
	[ "$(cat "$scratch/output")" = 'load: CUDA_SUCCESS' ]
}

test_a_complaint_is_printed() {
	prepare
	echo rubbish >>"$home/1.ptx"
	expect 0 "$client" load "$home/1.ptx"
	said CUDA_ERROR_INVALID_PTX
	said rubbish
}

test_damaged_entries_are_replaced() {
	local entry runs=1 offset

	prepare
	loads 1 1
	entry=$(find "$cache" -type f)
	# The magic, the version, the key and the cubin.
	for offset in 0 8 60 1000; do
		printf XXXX | dd of="$entry" bs=1 seek=$offset conv=notrunc status=none
		loads 1 $((++runs))
	done
	for offset in 1000 0; do
		truncate -s $offset "$entry"
		loads 1 $((++runs))
	done
	loads 1 $runs
}

test_a_killed_ptxas_leaves_nothing() {
	prepare
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nprintf "\\177ELF"\nkill -KILL $$\n' >"$home/bin/ptxas"
	expect 0 "$client" load "$home/1.ptx"
	said CUDA_ERROR_OPERATING_SYSTEM
	expect 0 "$client" load-carelessly "$home/1.ptx"
	said CUDA_ERROR_INVALID_PTX
	[ ! -e "$cache" ]
}

test_a_program_that_ignores_its_children() {
	prepare
	expect 0 "$client" load-carelessly "$home/1.ptx"
	said 'load: CUDA_SUCCESS'
}

test_processes_share_the_cache() {
	local number

	prepare
	for number in 1 2 3 4; do
		"$client" load "$home"/{1,2}.ptx >"$home/$number.out" &
	done
	wait
	[ "$(cat "$home"/*.out | grep -c CUDA_SUCCESS)" = 8 ]
	[ "$(entries)" = 2 ]
	loads 1 "$(wc -l <"$home/bin/ptxas.runs")"
}

test_the_least_lately_used_go_first() {
	prepare
	loads 1 1
	export CUDA_CACHE_MAXSIZE=$(($(cat "$cache"/* | wc -c) * 5 / 2))
	loads 2 2
	# What a crash left, and a file that is none of ours.
	head -c "$CUDA_CACHE_MAXSIZE" /dev/zero | tee "$cache/notes" >"$cache/0123456789abcdef.ptxcache.1"
	touch -d yesterday "$cache"/*
	loads 1 2
	loads 3 3
	loads 1 3
	[ "$(entries)" = 3 ] && [ -e "$cache/notes" ]
	loads 2 4
}

test_works_without_a_cache() {
	prepare
	CUDA_CACHE_DISABLE=1 loads 1 1
	[ ! -e "$cache" ]
	CUDA_CACHE_PATH=$home/1.ptx loads 1 2
	loads 1 3
	chmod a+w "$cache"
	loads 1 4
}

test_the_cache_is_under_home() {
	prepare
	CUDA_CACHE_PATH='' HOME=$home loads 1 1
	[ -d "$home/.cache/libgpu-ptx" ]
}

run_tests
