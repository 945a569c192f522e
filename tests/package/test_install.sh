#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# "make install", its manual pages, and "make uninstall".

cd "$(dirname "$0")/../.." || exit
. tests/tap.sh

export LIBGPU_BACKEND=model MAKEFLAGS=''
unset LD_LIBRARY_PATH PKG_CONFIG_PATH
prefix="$scratch/a prefix"
manual=$prefix/share/man
make -s install PREFIX="$prefix" >"$scratch/install.log" 2>&1 || sed 's/^/# /' "$scratch/install.log"

# pages_from SED_SCRIPT: the API's pages, of an edited header.
pages_from() {
	sed "$1" libgpu/include/gpu.h >"$scratch/gpu.h"
	HEADER=$scratch/gpu.h tools/package/api-pages.sh "$scratch/pages"
}

test_example_builds_outside_the_checkout_with_pkg_config() {
	local flags

	cd "$prefix/share/skua/examples"
	# shellcheck disable=SC2162 # pkg-config escapes the space
	read -a flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs libgpu)
	cc -o "$scratch/matmul" matmul.c "${flags[@]}"
	LD_LIBRARY_PATH=$prefix/lib expect 0 "$scratch/matmul"
	said "results match the CPU"
}

# build_static LIBDIR
build_static() {
	cc -o "$scratch/static" -Ilibgpu/include tests/package/client.c "$1/libgpu.a" \
		-pthread -ldrm -lelf -ldl -lm
}

test_static_program_loads_the_installed_model() {
	build_static "$prefix/lib"
	LD_DEBUG=files expect 0 "$scratch/static"
	said "$prefix/lib/libgpu-model.so.1"
	said "there and back"
}

test_static_program_from_destdir_seeks_the_model_in_libdir_then_on_the_linkers_path() {
	local libdir=$scratch/final/lib64

	make -s install DESTDIR="$scratch/staged" PREFIX="$scratch/final" LIBDIR="$libdir"
	build_static "$scratch/staged$libdir"
	LD_LIBRARY_PATH=$scratch/staged$libdir expect 0 "$scratch/static"
	if ! PATH=$PATH:/sbin ldconfig -p | grep libgpu-model; then
		(cd "$scratch/staged$libdir" && expect 1 "$scratch/static")
		said "install $libdir/libgpu-model.so.1"
	fi
	mv "$scratch/staged$scratch/final" "$scratch"
	expect 0 "$scratch/static"
	said "there and back"
}

test_program_builds_with_cmake() {
	mkdir "$scratch/project"
	cat >"$scratch/project/CMakeLists.txt" <<-EOT
		cmake_minimum_required(VERSION 3.13)
		project(client C)
		find_package(libgpu 99 QUIET)
		if(libgpu_FOUND)
		  message(FATAL_ERROR "a later version was found")
		endif()
		find_package(libgpu 0.1 REQUIRED)
		add_executable(client "$PWD/tests/package/client.c")
		target_link_libraries(client libgpu::gpu)
	EOT
	cd "$scratch/project"
	cmake -B build -D CMAKE_PREFIX_PATH="$prefix"
	cmake --build build
	expect 0 build/client
	said "there and back"
}

test_tools_and_cuda_libraries_find_the_installed_library() {
	local file

	for file in bin/gpu-run lib/libgpu-cuda/{libcudart.so.13,libcublas.so.12,libcublasLt.so.13}; do
		ldd "$prefix/$file" | grep -F "libgpu.so.1 => $prefix/"
	done
}

test_gpu_exec_links_the_installed_libraries() {
	echo 'int cuInit(int); int main(void) { return cuInit(0); }' |
		"$prefix/bin/gpu-exec" cc -o "$scratch/driver" -x c - -lcuda
	"$prefix/bin/gpu-exec" --model "$scratch/driver"
	ldd "$scratch/driver" | grep -F "$prefix/lib/libgpu-cuda/libcuda.so.1"
}

test_cuda_libraries_stay_off_the_linkers_path() {
	[ -f "$prefix/lib/libgpu-cuda/libcuda.so.1" ]
	[ -z "$(find "$prefix" -name 'libcuda*' ! -path '*/libgpu-cuda/*' -o -name 'ld.so.conf*')" ]
}

test_module_source_is_whole_and_is_not_loaded_by_itself() {
	diff -r -x tests kernel "$prefix"/src/skua-*/kernel
	diff -r uapi "$prefix"/src/skua-*/uapi
	grep -x 'PACKAGE_VERSION="[0-9.]*"' "$prefix"/src/skua-*/dkms.conf
	grep -x 'blacklist skua' "$prefix/lib/modprobe.d/skua.conf"
}

test_every_tool_and_call_has_a_page() {
	diff <(basename -a "$BUILD"/bin/* | sort) <(basename -s .1 "$manual"/man1/* | sort)
	diff <(nm -D --defined-only "$prefix/lib/libgpu.so.1" | grep -o 'gpu_\w*' | sort) \
		<(basename -s .3 "$manual"/man3/gpu_* | sort)
}

test_pages_render_and_hold_what_their_sources_say() {
	expect 0 groff -man -Tascii -ww -z "$manual"/man?/*
	[ ! -s "$scratch/output" ]

	expect 0 groff -man -Tascii -P-cbou -rLL=500n "$manual"/{man1/gpu-run.1,man3/gpu_launch.3}
	said "--timeout SECONDS"
	said "gpu_launch - queue a kernel"
	said "#define GPU_LAUNCH_COOPERATIVE"
	said "points to the value"
	said "-ENOMEM if local memory cannot grow"

	groff -man -Tascii -P-cbou "$manual/man1/gpu-exec.1" | grep -x ' *\$ gpu-exec nvcc program.cu'
}

test_an_undescribed_call_parameter_or_member_stops_the_pages() {
	expect 1 pages_from '/gpu_fill() - /d'
	said "Cannot understand"
	expect 1 pages_from '/^int gpu_graph_destroy(/a int gpu_new(void);'
	said "gpu_new has no description"
	expect 1 pages_from '/@keep_bytes:/d'
	said "'keep_bytes' not described in 'gpu_memory_trim'"
	expect 1 pages_from '/@xid:/d'
	said "'xid' not described in 'gpu_fault_info'"
	expect 1 pages_from '/@GPU_FAULT_TRAP:/d'
	said "'GPU_FAULT_TRAP' not described"
}

test_without_kernel_doc_all_else_is_installed() {
	SKUA_CACHE=/dev/null/cache KERNEL_DOC='' expect 0 make -s install PREFIX="$scratch/bare"
	said "the api manual pages are left out"
	[ -e "$scratch/bare/include/gpu.h" ]
	[ -e "$scratch/bare/share/man/man1/gpu-run.1" ]
}

test_destdir_is_left_out_of_the_files_and_uninstall_removes_only_ours() {
	local stage=$scratch/stage
	local where=(DESTDIR="$stage" PREFIX=/opt/skua LIBDIR=/opt/skua/lib64)

	# As if from an earlier version, beside a file of someone else's.
	mkdir -p "$stage"/opt/skua/{bin,share/skua}
	touch "$stage"/opt/skua/bin/{gpu-gone,other}
	echo /opt/skua/bin/gpu-gone >"$stage/opt/skua/share/skua/installed"

	make -s install "${where[@]}"
	grep -x libdir=/opt/skua/lib64 "$stage/opt/skua/lib64/pkgconfig/libgpu.pc"
	expect 1 grep -rlF "$stage" "$stage"
	make -s uninstall "${where[@]}"
	[ "$(find "$stage/opt/skua" -mindepth 1 \( ! -type d -o -name '*gpu*' -o -name 'skua*' \))" = \
		"$stage/opt/skua/bin/other" ]
	expect 2 make -s uninstall "${where[@]}"
	said "nothing is installed"
}

test_a_relative_prefix_is_refused() {
	expect 2 make -s install DESTDIR="$scratch/" PREFIX=relative
	said "PREFIX must be an absolute path"
	[ ! -e "$scratch/relative" ]
}

run_tests
