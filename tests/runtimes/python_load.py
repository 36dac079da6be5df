# SPDX-License-Identifier: GPL-2.0
"""Python whose every stack can be listed.

  known        prints them all as JSON, outermost first, from traceback
  run SECONDS  runs for that much CPU time, with the thread named "measured"
"""

import asyncio
import json
import sys
import threading
import time
import traceback

import extension


def leaf():
    total = 0
    for number in range(300):
        total += number * number
    extension.burn(3000)


def recurse(depth):
    return recurse(depth - 1) if depth else leaf()


def recursion():
    for depth in range(0, 40, 4):
        recurse(depth)


def produce():
    for _ in range(10):
        yield leaf()


def delegate():
    yield from produce()


def generators():
    for _ in delegate():
        pass
    list(delegate())


async def inner():
    leaf()
    await asyncio.sleep(0)


async def task():
    for _ in range(5):
        await inner()


async def tasks():
    await asyncio.gather(task(), task(), task())


def coroutines(loop=asyncio.new_event_loop()):
    loop.run_until_complete(tasks())


def called_back():
    extension.call(leaf)


def callbacks():
    for _ in range(10):
        extension.call(called_back)
    sorted(range(500), key=lambda number: -number)


class Größe:
    def __init__(self):
        leaf()

    @property
    def 面积(self):
        return leaf()

    def 𠀀(self):
        return self.面积


def classes():
    for _ in range(5):
        Größe().𠀀()


def red(code):
    exec(code)


def green(code):
    exec(code)


def blue(code):
    exec(code)


def churn(template=compile("leaf()", "", "exec")):
    """A name that outlives its code object shows under the wrong colour."""
    for number in range(30):
        (red, green, blue)[number % 3](template.replace(
            co_qualname=f"churn_{number}", co_filename=f"<churn {number}>"))


def worker():
    for _ in range(15):
        leaf()


def threads():
    # From 3.14, the kernel knows a thread by this name.
    pool = [threading.Thread(target=worker, name="measured") for _ in range(2)]
    for thread in pool:
        thread.start()
    for thread in pool:
        thread.join()


def measured(seconds):
    extension.rename("measured")
    end = time.process_time() + seconds
    while time.process_time() < end:
        for scenario in (recursion, generators, coroutines, callbacks,
                         classes, churn, threads):
            scenario()
    extension.rename("done")


def trace(frame, event, arg):
    if event.startswith("c_") and arg.__self__ is extension:
        calling[frame] = f"ext_{arg.__name__}" if event == "c_call" else None
    stack = []
    for outer, _ in traceback.walk_stack(frame):
        if calling.get(outer):
            stack.append(calling[outer])
        code = outer.f_code
        stack.append(f"py::{code.co_qualname}:{code.co_filename}")
    known.add(tuple(reversed(stack)))


known, calling = set(), {}
if sys.argv[1] == "known":
    threading.setprofile(trace)
    sys.setprofile(trace)
measured(float(sys.argv[2]) if sys.argv[1] == "run" else 0.3)
sys.setprofile(None)
if known:
    json.dump(sorted(known), sys.stdout)
