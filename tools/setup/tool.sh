#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# tool.sh get|find NAME: prints the path of a tool whose version matters. If the machine lacks it,
# "get" fetches it, and "find" fails with no message.

# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/setup/apt.sh
. "$(dirname "$0")/apt.sh"

# The release that made the committed cubins, and whose code the model is known to run.
nvcc_release=13.0
# The release that made the tests' samples of ptxas 12.
old_nvcc_release=12.8
# Debian 13's, and so the oldest that the tests of the CUDA libraries are built with.
oldest_nvcc_release=12.4
# Formatting and findings differ from one major version to the next.
clang_major=14

# first_of_version PATTERN PROGRAM...
first_of_version() {
	local program

	for program in "${@:2}"; do
		[[ $("$program" --version 2>/dev/null) == *$1* ]] && type -P "$program" && return
	done
	return 1
}

# from_conda ENTRY PACKAGE...
from_conda() {
	conda_client >/dev/null ||
		die "$1 is missing: install it, or micromamba, mamba or conda to get it from conda-forge"
	cache_entry "$1" conda_install "${@:2}"
}

find_nvcc() {
	first_of_version "release $nvcc_release," nvcc /usr/local/cuda{,"-$nvcc_release"}/bin/nvcc ||
		in_cache "nvcc-$nvcc_release" bin/nvcc ||
		{ ! conda_client >/dev/null && in_cache toolkit-apt bin/nvcc; }
}

# Unpacked, not installed: the packages depend on NVIDIA's driver, and would replace the machine's.
unpack_nvcc() {
	local components='main non-free' bin=$entry/usr/lib/nvidia-cuda-toolkit/bin package

	[ "$distribution" = debian ] || components='main multiverse'
	say "there is no nvcc $nvcc_release, and no micromamba, mamba or conda to get it with"
	say "getting $(reference_suite)'s nvcc 12 instead (1 GB, under NVIDIA's licence) into $entry"
	private_apt_open deb "$(reference_suite)" "$components"
	quietly private_apt apt-get download nvidia-cuda-{toolkit,dev} libcudart12 lib{cu++,cub,thrust}-dev
	for package in nvidia-cuda-toolkit_*.deb lib*.deb; do
		dpkg-deb -x "$package" "$entry"
	done
	dpkg-deb --fsys-tarfile nvidia-cuda-dev_*.deb |
		tar -x -C "$entry" --wildcards ./usr/include '*/libcuda[dr]*' '*/libculibos.a'
	# NVIDIA's layout, which CMake and the tests expect.
	mv "$entry/usr/include" "$entry/include"
	mv "$entry/usr/lib/$(cc -print-multiarch)" "$entry/lib"
	ln -s "$entry"/usr/bin/{ptxas,nvlink} "$bin"
	mkdir "$entry/nvvm"
	ln -s "$bin/../libdevice" "$entry/nvvm"
	rm "$bin/nvcc.profile"
	cat >"$bin/nvcc.profile" <<-EOT
		TOP = $entry
		NVVMIR_LIBRARY_DIR = $bin/../libdevice
		PATH += $bin:$entry/usr/bin:
		INCLUDES += "-I$entry/include"
		LIBRARIES =+ "-L$entry/lib"
	EOT
	# It asks the gcc on PATH for its version, which must be the one that it then runs. Only as system
	# headers do its own get along with glibc 2.41's, and CMake misreads an -isystem in the profile.
	install -D /dev/stdin "$entry/bin/nvcc" <<-EOT
		#!/bin/sh
		export CPLUS_INCLUDE_PATH='$entry/include'\${CPLUS_INCLUDE_PATH:+:\$CPLUS_INCLUDE_PATH}
		PATH='$bin':\$PATH exec '$bin/nvcc' "\$@"
	EOT
	# libgpu looks for these on PATH, to compile and link PTX.
	ln -s ../usr/bin/{ptxas,nvlink} "$entry/bin"
}

get_nvcc() {
	if conda_client >/dev/null || [ -z "$distribution" ]; then
		# This is cuda-nvcc without a second gcc.
		from_conda "nvcc-$nvcc_release" "cuda-nvcc-impl=$nvcc_release"
	else
		# It refuses a newer host compiler.
		have g++-12 || apt_install g++-12
		cache_entry toolkit-apt unpack_nvcc
	fi
}

# It is of no use with a host compiler that it refuses, such as gcc 14.
find_oldest_nvcc() {
	local nvcc

	nvcc=$(in_cache "nvcc-$oldest_nvcc_release" bin/nvcc) &&
		"$nvcc" -E -x cu /dev/null &>/dev/null && echo "$nvcc"
}

find_clang_tool() {
	first_of_version "version $clang_major." "$1-$clang_major" "$1" ||
		in_cache "clang-tools-$clang_major" "bin/$1"
}

# For later releases of Debian, which lack this version.
unpack_clang_tools() {
	local tool

	say "getting bookworm's clang-format and clang-tidy into $entry"
	private_apt_open deb bookworm main
	unpack_packages "$entry" clang-{format,tidy}-$clang_major libllvm$clang_major \
		libclang-{cpp$clang_major,common-$clang_major-dev} \
		lib{bsd0,edit2,ffi8,icu72,xml2,z3-4}
	for tool in clang-format clang-tidy; do
		install -D /dev/stdin "$entry/bin/$tool" <<-EOT
			#!/bin/sh
			export LD_LIBRARY_PATH='$entry/usr/lib/$(cc -print-multiarch)'
			exec '$entry/usr/lib/llvm-$clang_major/bin/$tool' "\$@"
		EOT
	done
}

get_clang_tool() {
	case $distribution/$codename in
	*/bookworm | */jammy | */noble) apt_install "$1-$clang_major" ;;
	debian/*) cache_entry "clang-tools-$clang_major" unpack_clang_tools ;;
	*) from_conda "clang-tools-$clang_major" "clang-tools=$clang_major" "clang=$clang_major" ;;
	esac
}

unpack_linux_source() {
	local package

	[ -n "$distribution" ] || die "give make CHECKPATCH=LINUX/scripts/checkpatch.pl and" \
		"KSELFTEST_CPPFLAGS=-ILINUX/tools/testing/selftests, for a kernel tree LINUX"
	private_apt_open deb "$(reference_suite)" main
	package=$(private_apt apt-cache depends linux-source | awk '/Depends:/ { print $2 }')
	say "getting checkpatch and kselftest's headers from $package into $entry"
	unpack_packages . "$package"
	mkdir "$entry"
	tar -xf usr/src/linux-source-*.tar.* -C "$entry" --strip-components=1 --wildcards \
		--no-wildcards-match-slash '*/tools/testing/selftests/kselftest'{,_harness}.h \
		'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}

# From the smallest package that has it: Debian's linux-kbuild, or Ubuntu's common headers.
unpack_kernel_doc() {
	local package

	[ -n "$distribution" ] || die "give make KERNEL_DOC=LINUX/scripts/kernel-doc, for a kernel tree LINUX"
	private_apt_open deb "$(reference_suite)" main
	package=$(private_apt apt-cache pkgnames linux- |
		grep -xE 'linux-(kbuild-[0-9][^-]*|headers-[0-9.]+-[0-9]+)' | sort --version-sort | tail -n 1)
	say "getting kernel-doc from $package into $entry"
	unpack_packages . "$package"
	install -D -t "$entry" "$(find usr -type f -name kernel-doc)"
}

find_tool() {
	case $1 in
	nvcc) find_nvcc ;;
	nvcc-12) in_cache "nvcc-$old_nvcc_release" bin/nvcc ;;
	nvcc-oldest) find_oldest_nvcc ;;
	nvdisasm)
		first_of_version "release 1" nvdisasm /usr/local/cuda/bin/nvdisasm ||
			in_cache nvdisasm bin/nvdisasm
		;;
	clang-format | clang-tidy) find_clang_tool "$1" ;;
	checkpatch) in_cache linux-source scripts/checkpatch.pl ;;
	kernel-doc) in_cache kernel-doc kernel-doc ;;
	kselftest) in_cache linux-source tools/testing/selftests ;;
	ruff | mypy) first_of_version "$1" "$1" || in_cache "$1" "bin/$1" ;;
	*) die "unknown tool: $1" ;;
	esac
}

get_tool() {
	case $1 in
	nvcc) get_nvcc ;;
	nvcc-12) from_conda "nvcc-$old_nvcc_release" "cuda-nvcc-impl=$old_nvcc_release" ;;
	nvcc-oldest) from_conda "nvcc-$oldest_nvcc_release" cuda-nvcc-impl=$oldest_nvcc_release ;;
	nvdisasm) from_conda nvdisasm "cuda-nvdisasm=$nvcc_release" ;;
	clang-format | clang-tidy) get_clang_tool "$1" ;;
	checkpatch | kselftest) cache_entry linux-source unpack_linux_source ;;
	kernel-doc) cache_entry kernel-doc unpack_kernel_doc ;;
	ruff) from_conda ruff ruff ;;
	mypy) if [ -n "$distribution" ]; then apt_install mypy; else from_conda mypy mypy; fi ;;
	esac
}

find_tool "$2" && exit
[ "$1" = get ] || exit 1
get_tool "$2"
find_tool "$2" || die "$2 is still missing"
