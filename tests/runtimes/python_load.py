# SPDX-License-Identifier: GPL-2.0
"""Python whose every stack can be listed.

  known        prints them all as JSON, outermost first, from traceback, and
               then the names of the generators and coroutines
  run SECONDS  runs for that much CPU time, with the thread named "measured"
"""

import _thread
import asyncio
import gc
import inspect
import json
import sys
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


async def cleanup():
    try:
        await asyncio.Future()
    finally:
        leaf()


async def cancelled():
    await cleanup()


async def tasks():
    sleeper = asyncio.create_task(cancelled())
    await asyncio.gather(task(), task(), task())
    sleeper.cancel()
    await asyncio.wait([sleeper])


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


def worker(done):
    if listing:
        sys.setprofile(trace)
    for _ in range(15):
        leaf()
    done.release()


def threads():
    """The threading module would run code of its own before any tracing."""
    locks = _thread.allocate_lock(), _thread.allocate_lock()
    for done in locks:
        done.acquire()
        _thread.start_new_thread(worker, (done,))
    for done in locks:
        done.acquire()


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
        # A frame that stayed here would put off its callers' finalizers.
        if event == "c_call":
            calling[frame] = f"ext_{arg.__name__}"
        else:
            del calling[frame]
    stack = []
    for outer, _ in traceback.walk_stack(frame):
        if outer in calling:
            stack.append(calling[outer])
        code = outer.f_code
        stack.append(f"py::{code.co_qualname}:{code.co_filename}")
    known.add(tuple(reversed(stack)))
    if event == "call" and frame.f_code.co_flags & RESUMABLE:
        resumable.add(stack[0])


RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE
known, resumable, calling = set(), set(), {}
listing = sys.argv[1] == "known"
# A collection could run a finalizer on top of any stack.
gc.disable()
if listing:
    sys.setprofile(trace)
measured(0.3 if listing else float(sys.argv[2]))
sys.setprofile(None)
if listing:
    json.dump([sorted(known), sorted(resumable)], sys.stdout)
