#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# packages.sh install|list GROUP...: finds what is missing for the groups build, manual, deb, abi,
# card-tests, tests, module, built-kernel, mpi and lint. On Debian and Ubuntu "install" installs it;
# else it is listed, with status 1.

# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/setup/apt.sh
. "$(dirname "$0")/apt.sh"

missing=()

# need PACKAGE COMMAND...: the package is missing if the command fails.
need() {
	"${@:2}" >/dev/null 2>&1 </dev/null || missing+=("$1")
}

# The variables hold words, as they do for make.
# shellcheck disable=SC2086
has_header() {
	${CC:-cc} ${CPPFLAGS-} -E -include "$1" -x c /dev/null
}

has_libfuzzer() {
	compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*"
}

need_compiler() {
	local compiler=${CC:-cc}

	need gcc have "${compiler%% *}"
	need binutils have objcopy
	need libc6-dev has_header stdio.h
	need libelf-dev has_header gelf.h
}

need_build() {
	need_compiler
	need pkg-config have pkg-config
	need libdrm-dev pkg-config --exists libdrm
	need libpciaccess-dev has_header pciaccess.h
	need libmd-dev has_header sha2.h
	need libzstd-dev has_header zstd.h
	need liblz4-dev has_header lz4.h
	need libdw-dev has_header elfutils/libdwfl.h
}

need_manual() {
	need help2man have help2man
	# For kernel-doc.
	need perl perl -MPod::Usage -e 1
}

need_deb() {
	need_build
	need_manual
	need dpkg-dev have dpkg-shlibdeps
}

need_abi() {
	need abigail-tools have abidiff
}

need_module() {
	need_compiler
	need xz-utils have xz
}

need_built_kernel() {
	local tool

	need_module
	for tool in bc bison flex lz4 perl; do
		need $tool have $tool
	done
}

need_card_tests() {
	need_build
	# nvcc preprocesses with it.
	need g++ have g++
	need xz-utils have xz
	need bzip2 have bzip2
}

need_tests() {
	need_card_tests
	need_abi
	need_manual
	# Before Debian 13, binutils provides it.
	need binutils-gold have ld.gold
	need cmake have cmake
	need groff-base have groff
	need python3-numpy /usr/bin/python3 -c 'import numpy'
	[ -z "${FUZZ_CC-}" ] || return 0
	need clang have clang
	need libclang-rt-dev has_libfuzzer
}

need_mpi() {
	need_build
	need openmpi-bin have mpirun.openmpi
	need libopenmpi-dev pkg-config --exists ompi-c
}

need_lint() {
	need_card_tests
	need sparse have sparse
	need shellcheck have shellcheck
	need python3 have python3
	need perl perl -MFile::Basename -MTerm::ANSIColor -MEncode -e 1
}

find_missing() {
	local group

	missing=()
	for group; do
		case $group in
		build) need_build ;;
		manual) need_manual ;;
		abi) need_abi ;;
		deb) need_deb ;;
		card-tests) need_card_tests ;;
		tests) need_tests ;;
		module) need_module ;;
		built-kernel) need_built_kernel ;;
		mpi) need_mpi ;;
		lint) need_lint ;;
		*) die "unknown group: $group" ;;
		esac
	done
	mapfile -t missing < <(printf '%s\n' "${missing[@]}" | sort -u | grep .)
}

action=$1
shift
find_missing "$@"
if [ ${#missing[@]} != 0 ] && [ "$action" = install ] && [ -n "$distribution" ]; then
	apt_install "${missing[@]}"
	find_missing "$@"
fi
if [ ${#missing[@]} != 0 ]; then
	[ -n "$distribution" ] || die "install what Debian calls: ${missing[*]}"
	die "packages are missing; to get them: sudo apt-get install ${missing[*]}"
fi
