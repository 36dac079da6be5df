# SPDX-License-Identifier: GPL-2.0
"""Multiplies matrices for two seconds, in OpenBLAS's assembly."""

import time

import numpy

matrix = numpy.ones((400, 400))
end = time.monotonic() + 2
while time.monotonic() < end:
    matrix @ matrix
