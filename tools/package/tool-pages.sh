#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# tool-pages.sh DIRECTORY: writes a manual page of each tool's --help. It reads BUILD and TOOLS. The
# status is 77 if help2man cannot be had.

set -euo pipefail
tools/setup/packages.sh install manual || exit 77
mkdir -p "$1/man1"

for tool in $TOOLS; do
	# The first sentence after the usage.
	summary=$("$BUILD/bin/$tool" --help | sed -E '/^(Usage:| )/d' | tr '\n' ' ' |
		sed 's/[.:] .*//; s/^[A-Z][a-z]/\l&/')
	help2man --no-info --name "$summary" --include tools/package/tool-page.h2m \
		--output "$1/man1/$tool.1" "$BUILD/bin/$tool"
done
