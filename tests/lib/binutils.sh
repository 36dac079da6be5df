# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The assemblers that write each generation of SFrame. Source this file.

# shellcheck disable=SC2034
BINUTILS="system 2.44 2.45.1 2.46.1"
# shellcheck disable=SC2034
BINUTILS_ARM64="system 2.45.1 2.46.1"

# emulated FOLDER: prints one whose programs run those, which are arm64's.
# conda-forge has cross tools of only one generation.
emulated() {
	if [ ! -e "$1/../emulated/readelf" ]; then
		mkdir -p "$1/../emulated"
		for tool in as ld objcopy readelf; do
			# shellcheck disable=SC2016
			printf '#!/bin/sh\nexec qemu-aarch64 -L %s "${0%%/*}/../bin/%s" "$@"\n' \
				/usr/aarch64-linux-gnu $tool >"$1/../emulated/.$$"
			chmod +x "$1/../emulated/.$$"
			mv "$1/../emulated/.$$" "$1/../emulated/$tool"
		done
	fi
	echo "$1/../emulated"
}

# binutils VERSION [arm64]: prints a folder with its as, ld, objcopy and readelf.
# Fails with 77 if that takes micromamba and there is none.
binutils() {
	case $1-${2:-x86} in
	system-x86)
		dirname "$(command -v as)"
		;;
	system-arm64)
		echo /usr/aarch64-linux-gnu/bin
		;;
	*-arm64)
		prefix=$(scripts/conda-env "binutils_impl_linux-aarch64=$1" \
			--platform=linux-aarch64) || return
		emulated "$prefix/aarch64-conda-linux-gnu/bin"
		;;
	*)
		prefix=$(scripts/conda-env "binutils_impl_linux-64=$1") || return
		echo "$prefix/x86_64-conda-linux-gnu/bin"
		;;
	esac
}
