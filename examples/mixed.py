#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Python that calls C that calls Python, for a flame graph with both in it.

vunwind record -- python3 mixed.py
"""

import json
import re
import sqlite3
import zlib

Order = dict[str, int | str]


def make_order(number: int) -> Order:
    return {"id": number, "item": f"part-{number * 7919 % 1000}",
            "cents": number * 104729 % 50000}


def load(count: int) -> list[Order]:
    text = json.dumps([make_order(number) for number in range(count)])
    orders: list[Order] = json.loads(text)
    return orders


def checksum(item: str) -> int:
    return sum(ord(letter) * place for place, letter in enumerate(item))


def rank(orders: list[Order]) -> list[Order]:
    return sorted(orders, key=lambda order: checksum(str(order["item"])))


def tax(cents: int) -> int:
    return sum(cents * rate // 1000 for rate in range(5, 60, 5))


def total_by_item(orders: list[Order]) -> list[tuple[str, int]]:
    database = sqlite3.connect(":memory:")
    database.create_function("tax", 1, tax)
    database.execute("create table orders(id, item, cents)")
    database.executemany("insert into orders values(:id, :item, :cents)",
                         orders)
    totals = database.execute("select item, sum(cents + tax(cents)) "
                              "from orders group by item").fetchall()
    database.close()
    return totals


def mask(match: re.Match[str]) -> str:
    return "#" * len(match.group())


def archive(orders: list[Order]) -> bytes:
    return zlib.compress(re.sub(r"\d{4,}", mask, repr(orders)).encode(), 9)


def main() -> None:
    for _ in range(6):
        orders = rank(load(4000))
        totals, packed = total_by_item(orders), archive(orders)
    print(f"{len(orders)} orders, {len(totals)} items, {len(packed)} bytes")


if __name__ == "__main__":
    main()
