# SPDX-License-Identifier: GPL-2.0
"""Builds of perf for the tests that compare one base with the other."""

from pathlib import Path

from .products import Perf, Product
from .source import Source
from .util import BUILD, update


class BasePerf(Perf):
    """Our perf, put beside its kernel so that build/bin/perf stays as is."""

    tree_name = "perf"

    def __init__(self, source: Source, name: str) -> None:
        super().__init__(source, self.tree_name)
        self.name = name

    def publish(self) -> None:
        update(self.result(), (self.obj / "perf").read_bytes(), True)

    def result(self) -> Path:
        return BUILD / "kernel" / self.source.version / self.tree_name


class StockPerf(BasePerf):
    """perf with none of our changes. Unoptimized, it builds sooner."""

    scope = r"(?!)"
    first_build = "about a minute"
    tree_name = "stock-perf"

    def make_arguments(self) -> list[str]:
        return [*super().make_arguments(), "DEBUG=1", "EXTRA_CFLAGS=-g0",
                "NO_LIBDW=1", "NO_SLANG=1"]


PRODUCTS: dict[str, type[Product]] = {
    "base-perf": BasePerf,
    "stock-perf": StockPerf,
}
