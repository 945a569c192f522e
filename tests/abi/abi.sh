#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# abi.sh compare LIBRARY HEADER: fails if a program built against the baseline could break.
# abi.sh renew LIBRARY HEADER [--force]: makes them the baseline, unless they break it.
#
# The baseline has two files. libgpu.abi is abidw's. libgpu.values has what abidiff cannot see, which
# is macros and enumerations that no call takes, and what it overlooks in a structure that has grown.

set -euo pipefail
export LC_ALL=C

here=$(dirname "$0")
action=${1-} library=${2-} header=${3-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
	echo "$*" >&2
	exit 1
}

# The statements of a program that prints the values.
print_statements() {
	awk '
		function value(text) { printf "printf(\"%s = %%llu\\n\", 0ull + %s);\n", text, text }
		/^#define GPU_[A-Z0-9_]+ / && $2 !~ /^GPU_VERSION_/ { value($2) }
		/^\tGPU_[A-Z0-9_]+/ { sub(/,/, "", $1); value($1) }
		/^};/ { type = "" }
		type && /;/ {
			sub(/(\[.*\])?;.*/, "")
			sub(/.*[ *]/, "")
			if (!members++ && $0 != "size")
				value("sizeof(" type ")")
			printf "MEMBER(%s, %s);\n", type, $0
		}
		/^struct gpu_[a-z_]+ [{]/ { type = $1 " " $2; members = 0 }' "$header"
}

describe() {
	cc -include "$header" -o "$scratch/values" -x c - <<-EOT
		#include <stdio.h>
		#define MEMBER(type, name) printf(#type ": " #name " has %zu bytes at %zu\n", \\
			sizeof(((type *)0)->name), offsetof(type, name))
		int main(void) { $(print_statements) }
	EOT
	"$scratch/values" >"$scratch/libgpu.values"

	abidw --header-file "$header" --drop-private-types --exported-interfaces-only \
		--drop-undefined-syms --no-show-locs --no-corpus-path --no-comp-dir-path \
		--no-elf-needed --no-parameter-names --type-id-style hash \
		--out-file "$scratch/libgpu.abi" "$library"
	grep -q '<function-decl' "$scratch/libgpu.abi" || die "$library was built without -g"
}

compare() {
	local status=0

	abidiff --no-added-syms --no-default-suppression --suppressions "$here/allowed.abignore" \
		"$here/libgpu.abi" "$scratch/libgpu.abi" || status=1
	! comm -23 <(sort "$here/libgpu.values") <(sort "$scratch/libgpu.values") |
		sed 's/^/no longer true: /' | grep . || status=1
	return $status
}

case $action in
compare)
	describe
	compare || die "$library breaks the frozen interface; see docs/architecture.md"
	;;
renew)
	describe
	[ "${4-}" = --force ] || compare ||
		die "the baseline is unchanged, since this breaks it; FORCE=1 renews it all the same"
	cp "$scratch"/libgpu.{abi,values} "$here"
	echo "The baseline in $here is renewed."
	;;
*) die "usage: $0 compare|renew LIBRARY HEADER" ;;
esac
