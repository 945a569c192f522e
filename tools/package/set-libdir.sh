#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# set-libdir.sh ARCHIVE DIRECTORY: records in libgpu.a where its programs load the model from.

set -euo pipefail

contents=$(mktemp)
trap 'rm -f "$contents"' EXIT
printf '%s\0' "$2" >"$contents"
objcopy --enable-deterministic-archives --update-section .libgpu_libdir="$contents" "$1"
