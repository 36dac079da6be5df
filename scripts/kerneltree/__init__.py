# SPDX-License-Identifier: GPL-2.0
"""Builds from a cached kernel tree that has this project grafted into it."""
