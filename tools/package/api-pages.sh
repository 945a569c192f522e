#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# api-pages.sh DIRECTORY: writes a manual page for each call of gpu.h, with the types that it uses,
# and libgpu(3). It reads VERSION and KERNEL_DOC. The status is 77 if kernel-doc cannot be had, and 1
# if anything in gpu.h has no description.

set -euo pipefail
shopt -s inherit_errexit
manual=$1
header=${HEADER:-libgpu/include/gpu.h}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Every call, structure, enumeration and macro of the header.
declared_names() {
	sed -nE 's/^(struct|enum) (\w+) \{.*/\2/p; s/^[a-z][^(]*\b(gpu_\w+)\(.*/\1/p
		s/^#define (GPU_\w+).*/\1/p' "$header"
}

# Leaves kernel-doc's page of each comment in $work/pages, numbered in the header's order.
run_kernel_doc() {
	local program=${KERNEL_DOC-}

	[ -n "$program" ] || program=$(tools/setup/tool.sh get kernel-doc) || exit 77
	perl "$program" -none -Wall -Werror "$header" || exit 1
	mkdir "$work/pages"
	# It drops the empty lines of a DOC comment, and knows neither lists nor roff's escapes.
	sed '/DOC:/,/\*\//s/^ \*$/ *  /' "$header" | perl "$program" -man /dev/stdin |
		sed -E 's/\\?-/\\-/g; s/\x27/\\(aq/g; s/\^/\\(ha/g; s/\\fB\w+\\fP/&()/g
			s/^$/.PP/; s/^\* /.IP \\(bu 2\n/' |
		csplit --silent --elide-empty-files --digits 4 --prefix "$work/pages/" - '/^\.TH/' '{*}'
}

# listing: of standard input
listing() {
	printf '.PP\n.EX\n%s\n.EE\n' "$(expand -t 4 | sed 's/\\/\\e/g; s/-/\\-/g')"
}

# declaration NAME: as the header has it. kernel-doc's leaves out parameters' names and all values.
declaration() {
	sed -nE "/^#define $1\b/p; /^(struct|enum) $1 \{/,/^\}/p
		/^[a-z][^(]*\b$1\(/{ :more; /;/!{ N; b more }; s/\n\s+/\n\t/g; p }" "$header"
}

# page_head NAME SUMMARY, with the synopsis on standard input
page_head() {
	printf '.nr HY 0\n.TH %s 3 "" "skua %s"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n' \
		"${1^^}" "${VERSION-}" "$1" "$(sed 's/\.$//; s/^[A-Z][a-z]/\l&/' <<<"$2")"
	printf '#include <gpu.h>\n\n%s\n' "$(cat)" | listing
}

# Sorts kernel-doc's pages into $work/calls and $work/types, and writes libgpu(3)'s body.
sort_pages() {
	local page title name summary body introduction=''

	mkdir "$work"/{calls,types,introductions}
	for page in "$work"/pages/*; do
		{ read -r _ && read -r title && IFS=' ' read -r summary; } <"$page" || true
		if [ "$title" != '.SH NAME' ]; then
			introduction=$(sed '1d; 2s/.*/\U&/; 2s/"LIBGPU"/DESCRIPTION/' "$page")
			printf '%s\n' "$introduction" >>"$work/library"
			grep -qv '^\.' <<<"$introduction" || introduction=.PP
			continue
		fi
		name=${summary%% \\- *} name=${name##* } summary=${summary#* \\- }
		body=$(sed -nE '/^\.SH "?(ARGUMENTS|Members|Constants|DESCRIPTION|RETURN)/I,$p' "$page")
		if [[ $name == gpu_* && $(declaration "$name" | tee "$work/code") != *'{'* ]]; then
			{ page_head "$name" "$summary" <"$work/code" && echo "$body"; } >"$work/calls/$name"
			printf '%s\n' "$introduction" >"$work/introductions/$name"
			printf '.TP\n.BR %s (3)\n%s\n' "$name" "$summary" >>"$work/library"
		else
			declaration "$name" | listing >"$work/types/$name"
			printf '.PP\n%s\n%s\n' "$summary" "$body" | sed 's/^\.SH.*/.PP/' >>"$work/types/$name"
			cat "$work/types/$name" >>"$work/library"
		fi
	done
}

# names_in FILE...: the names of the API that these mention.
names_in() {
	sed -E 's/\\f[BI]/ /g' "$@" | grep -oiE '\bgpu_\w+' | sort -u
}

# types_for CALL: the files of the types and macros that it mentions, directly or through another.
types_for() {
	local files=("$work/calls/$1") count=0

	while [ "$count" != ${#files[@]} ]; do
		count=${#files[@]}
		mapfile -t -O 1 files < <(names_in "${files[@]}" | grep -Fwf - "$work/defined" |
			cut -d ' ' -f 2- | uniq)
	done
	printf '%s\n' "${files[@]:1}" | sed '/^$/d'
}

run_kernel_doc
sort_pages
for name in $(declared_names); do
	[[ -e $work/calls/$name || -e $work/types/$name ]] ||
		{ echo "$header: $name has no description" >&2 && exit 1; }
	[ -e "$work/types/$name" ] || continue
	# An enumeration is also known by each of its values.
	{ echo "$name" && declaration "$name" | sed -nE 's/^\t(GPU_\w+).*/\1/p'; } |
		sed "s|\$| $work/types/$name|" >>"$work/defined"
done

mkdir -p "$manual/man3"
for call in "$work"/calls/*; do
	name=${call##*/}
	mapfile -t types < <(types_for "$name")
	{
		cat "$call"
		[ ${#types[@]} = 0 ] || { echo '.SH TYPES AND CONSTANTS' && cat "${types[@]}"; }
		cat "$work/introductions/$name"
		echo '.SH SEE ALSO'
		sed -nE "s/\\\\fB(gpu_\w+)/\n.BR \1 (3),\n/gp" "$call" | sed -n '/^\.BR/p' | sort -u
		printf '.BR libgpu (3)\nfor the rules and errors that all calls share\n'
	} >"$manual/man3/$name.3"
done
{
	# shellcheck disable=SC2016
	page_head libgpu 'run precompiled kernels on NVIDIA GPUs' \
		<<<'cc program.c $(pkg-config --cflags --libs libgpu)'
	cat "$work/library"
} >"$manual/man3/libgpu.3"
