# SPDX-License-Identifier: GPL-2.0
"""Python whose frames are not in one plain list. Each ask() is a sample, and
prints its true stack, outermost first, with ... for a marker.
"""

import _signal
import _thread
import posix
import sys
from _collections_abc import AsyncGenerator, Generator

import extension

Resumable = Generator[None, None, None]

OTHER = """
import posix
def elsewhere():
    posix.write(1, b"<module> launch <module> elsewhere\\n")
    posix.getpgid(0)
elsewhere()
"""


def ask(truth: str) -> None:
    posix.write(1, f"{truth} ask\n".lstrip().encode())
    posix.getpgid(0)


def launch() -> None:
    extension.in_interpreter(OTHER)
    ask("<module> launch")


def second() -> None:
    ask("<module> second")
    extension.in_first_state(first_again)


def first_again() -> None:
    ask("<module> second first_again")


def nest() -> None:
    global depth
    depth += 1
    if depth < 9:
        extension.in_new_state(nest)
    else:
        # A walk follows seven states.
        ask("..." + " nest" * 7)


def borrowed() -> None:
    ask("borrowed")


def catcher(truth: str) -> Resumable:
    try:
        yield
    except KeyError:
        ask(f"{truth} outer middle catcher")
    done.release()
    yield


def middle(truth: str) -> Resumable:
    yield from catcher(truth)


def outer(truth: str) -> Resumable:
    yield from middle(truth)


def started(truth: str) -> Resumable:
    generator = outer(truth)
    next(generator)
    return generator


def throw() -> None:
    started("<module> throw").throw(KeyError)


class Pause:
    def __await__(self) -> Resumable:
        yield


async def awaited(truth: str) -> None:
    try:
        await Pause()
    except KeyError:
        for up, name in enumerate(reversed(truth.split()), 1):
            assert sys._getframe(up).f_code.co_name == name
        ask(f"{truth} awaited")
    await Pause()


async def awaiting() -> None:
    await awaited("<module> cancel awaiting")


async def stream() -> AsyncGenerator[None, None]:
    # Until 3.14, CPython itself does not link a frame that awaits a C object.
    consumer = " consume" if sys.version_info >= (3, 14) else ""
    await awaited(f"<module> cancel{consumer} stream")
    yield


async def consume() -> None:
    async for _ in stream():
        pass


def cancel() -> None:
    """As a task of asyncio's does it."""
    for coroutine in awaiting(), consume():
        coroutine.send(None)
        coroutine.throw(KeyError)


def interrupted() -> None:
    posix.write(1, b"<module> interrupted\n")
    _signal.raise_signal(_signal.SIGUSR1)


def bystander() -> None:
    ask("bystander")
    done.release()


def sleeper() -> None:
    done.release()
    never.acquire()


depth = 0
done = _thread.allocate_lock()
launch()
extension.in_new_state(second)
extension.in_new_state(nest)
extension.lend_state(borrowed)
extension.with_signal_stack(interrupted)
cancel()

done.acquire()
throw()
done.acquire()
# From C, with no Python frame further out.
_thread.start_new_thread(started("").throw, (KeyError,))
done.acquire()
# The first thread's frames are no part of another's stack.
_thread.start_new_thread(bystander, ())
done.acquire()
# Nor are those of many that sleep, whose states come first in the list.
never = _thread.allocate_lock()
never.acquire()
_thread.stack_size(1 << 17)
for _ in range(300):
    _thread.start_new_thread(sleeper, ())
    done.acquire()
ask("<module>")
