#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# CUDA programs, built and run as people type them: under gpu-exec, on the model, with default flags.

cd "$(dirname "$0")/../.." || exit
. tests/tap.sh

gpu_exec=$(realpath "$BUILD/bin/gpu-exec")
sources=$PWD/tests/exec
nvcc=$(type -P "${NVCC:-$(tools/setup/tool.sh find nvcc)}")
release=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
unset LIBGPU_BACKEND LIBGPU_CUDA_LOG LIBGPU_PTXAS LD_LIBRARY_PATH CUDAARCHS
export PATH=${nvcc%/*}:$PATH CUDA_CACHE_PATH=$scratch MAKEFLAGS=''
export LIBGPU_PTXAS
LIBGPU_PTXAS=$(head -n 1 "$BUILD/tests/cubins/driver/toolkit")
cd "$scratch" || exit
nvcc -c "$sources/answer.cu"

# prints TEXT COMMAND...: on the model, and nothing else.
prints() {
	expect 0 "$gpu_exec" --model "${@:2}"
	diff - "$scratch/output" <<<"$1"
}

test_nvcc() {
	"$gpu_exec" nvcc answer.o -lcudadevrt -lcuda
	prints "42 from release $release" ./a.out
}

test_program_so_linked_needs_no_gpu_exec() {
	"$gpu_exec" nvcc answer.o -o alone
	LIBGPU_BACKEND=model expect 0 ./alone
	said "42 from"
}

# The limits are those of the CUDA Programming Guide's table of compute capabilities.
test_unlike_chips_in_one_process() {
	"$gpu_exec" nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86 \
		-gencode arch=compute_90,code=compute_90 "$sources/unlike.cu" -o unlike
	LIBGPU_MODEL_CHIP=ga100,ga102,ad102,gh100 prints "\
1: sm_80, 2048 threads, 32 blocks, 163 KiB, clusters 0, sm_80 from 800
2: sm_86, 1536 threads, 16 blocks, 99 KiB, clusters 0, sm_86 from 860
3: sm_89, 1536 threads, 24 blocks, 99 KiB, clusters 0, sm_86 from 860
4: sm_90, 2048 threads, 32 blocks, 227 KiB, clusters 1, sm_90 from 900" ./unlike
}

test_make_links_with_the_hosts_compiler() {
	local directory

	directory=$(nvcc --dryrun answer.o 2>&1 | sed -n 's/^.\$ LIBRARIES=//p' | tail -n 1)
	printf 'made: answer.o\n\tg++ -o $@ $^ %s -lcudart_static -ldl -lrt\n' "$directory" >Makefile
	"$gpu_exec" make
	prints "42 from release $release" ./made
}

test_nvidias_static_runtime_is_named_once() {
	nvcc answer.o -o theirs
	expect 1 "$gpu_exec" --model ./theirs
	[ "$(wc -l <"$scratch/output")" = 1 ]
	said "libgpu: ./theirs holds NVIDIA's static CUDA runtime"
	said "link it again under gpu-exec"
}

test_library_with_nvidias_static_runtime_is_named() {
	nvcc -shared -Xcompiler -fPIC -o libclosed.so "$sources/project/host.cpp"
	cc -o caller -x c /dev/null -L. -lclosed -Wl,-rpath,"$scratch"
	expect 1 "$gpu_exec" --model ./caller
	[ "$(wc -l <"$scratch/output")" = 1 ]
	said "libgpu: $scratch/libclosed.so holds NVIDIA's static CUDA runtime"
	# No user can link NVIDIA's own again.
	mv libclosed.so libcurand.so
	cc -o caller -x c /dev/null -L. -lcurand -Wl,-rpath,"$scratch"
	expect 1 "$gpu_exec" --model ./caller
	said "libgpu: $scratch/libcurand.so is a closed library"
	mv libcurand.so libnccl.so
	cc -o caller -x c /dev/null -L. -lnccl -Wl,-rpath,"$scratch"
	expect 1 "$gpu_exec" --model ./caller
	said "libgpu: $scratch/libnccl.so is NCCL"
}

test_nvidias_shared_runtime_is_named() {
	local theirs

	theirs=$(realpath -e "$(tail -n 1 "$BUILD/tests/cubins/driver/toolkit")"/../lib/libcudart.so.1[23])
	"$gpu_exec" nvcc answer.o -o shared
	LIBGPU_BACKEND=model LD_PRELOAD=$theirs LD_LIBRARY_PATH=$BUILD/lib/libgpu-cuda expect 1 ./shared
	said "libgpu: $theirs is NVIDIA's CUDA runtime"
	said "start the program with gpu-exec"
}

test_tutorial_with_managed_memory() {
	"$gpu_exec" nvcc "$sources/managed.cu" -o managed
	prints "8 blocks, 0 wrong" ./managed
}

test_thrust() {
	"$gpu_exec" nvcc "$sources/thrust.cu" -o thrust
	prints "5050 50005000" ./thrust
}

test_cmake() {
	"$gpu_exec" cmake -S "$sources/project" -B project
	"$gpu_exec" cmake --build project
	prints "42 from release $release" project/whole
	prints sm_90 project/host
	prints "twice 21 is 42" project/separate
	cmake --install project --prefix installed
	LIBGPU_BACKEND=model installed/bin/whole
}

test_cuda_12() {
	local old=$nvcc

	[ "$release" = 12 ] || old=$("$sources/../../tools/setup/tool.sh" find nvcc-oldest) ||
		skip "there is no nvcc 12"
	"$gpu_exec" "$old" "$sources/answer.cu" -o twelve
	prints "42 from release 12" ./twelve
}

run_tests
