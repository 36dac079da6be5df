# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The assemblers that write each generation of SFrame. Source this file.

# shellcheck disable=SC2034
BINUTILS="system 2.44 2.45.1 2.46.1"

# binutils VERSION: prints a folder with its as, ld and readelf.
# Fails with 77 if that takes micromamba and there is none.
binutils() {
	if [ "$1" = system ]; then
		dirname "$(command -v as)"
		return
	fi
	prefix=$(scripts/conda-env "binutils_impl_linux-64=$1") || return
	echo "$prefix/x86_64-conda-linux-gnu/bin"
}
