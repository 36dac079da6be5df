# SPDX-License-Identifier: GPL-2.0
"""Python whose every stack can be listed.

  known        prints them all as JSON, outermost first, with their lines;
               then the generators and coroutines; then each function's lines
  run SECONDS  runs for that much CPU time, with the thread named "measured"
  serve        the same for ever, and prints "ready" once it is warm
  sleep        prints the stacks in which its threads then sleep, and "ready"
"""

import _thread
import asyncio
import gc
import inspect
import json
import os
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
        # This is rare, so it lasts longer than the time between samples.
        extension.burn(40000)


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
    for _ in range(15):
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
    end, rounds = time.process_time() + seconds, 0
    while time.process_time() < end or rounds < WARM:
        for scenario in (recursion, generators, coroutines, callbacks,
                         classes, churn, threads):
            scenario()
        rounds += 1
        if rounds == WARM and sys.argv[1] == "serve":
            os.write(1, b"ready\n")
    extension.rename("done")


def name_of(code):
    return f"py::{code.co_qualname}:{code.co_filename}"


def report(frame, ready):
    stack = [(name_of(outer.f_code), line)
             for outer, line in traceback.walk_stack(frame)]
    text = json.dumps([_thread.get_native_id(), stack])
    os.write(1, f"{text}\n".encode())
    ready()


def doze(never, ready):
    never.acquire(report(sys._getframe(), ready) is None)


def dozing(never, ready):
    yield extension.call(lambda: doze(never, ready))


def sleep():
    never, done = _thread.allocate_lock(), _thread.allocate_lock()
    never.acquire()
    done.acquire()
    for target in doze, lambda *both: list(dozing(*both)):
        _thread.start_new_thread(target, (never, done.release))
        done.acquire()
    doze(never, lambda: os.write(1, b"ready\n"))


def trace(frame, event, arg):
    if event.startswith("c_") and arg.__self__ is extension:
        # A frame that stayed here would put off its callers' finalizers.
        if event == "c_call":
            calling[frame] = f"ext_{arg.__name__}"
        else:
            del calling[frame]
    stack = []
    for outer, line in traceback.walk_stack(frame):
        if outer in calling:
            stack.append((calling[outer], 0))
        stack.append((name_of(outer.f_code), line or 0))
    known.add(tuple(reversed(stack)))
    if event == "return":
        note_lines(frame.f_code)
    if event == "call" and frame.f_code.co_flags & RESUMABLE:
        resumable.add(stack[0][0])


def note_lines(code):
    found = lines.setdefault(name_of(code), set())
    if (name_of(code), code.co_linetable, code.co_firstlineno) not in noted:
        noted.add((name_of(code), code.co_linetable, code.co_firstlineno))
        found.add(code.co_firstlineno)
        found.update(line or 0 for _, _, line in code.co_lines())


RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE
WARM = 2
known, resumable, noted, calling, lines = set(), set(), set(), {}, {}
listing = sys.argv[1] == "known"
seconds = {"known": 0.3, "serve": 1e9}.get(sys.argv[1])
# A collection could run a finalizer on top of any stack.
gc.disable()
if sys.argv[1] == "sleep":
    sleep()
if listing:
    note_lines(sys._getframe().f_code)
    sys.setprofile(trace)
measured(seconds or float(sys.argv[2]))
sys.setprofile(None)
if listing:
    json.dump([sorted(known), sorted(resumable), lines], sys.stdout,
              default=sorted)
