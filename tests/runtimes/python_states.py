# SPDX-License-Identifier: GPL-2.0
"""Python whose frames are not in one plain list. Each ask() is a sample, and
prints its true stack, outermost first, with ... for a marker.
"""

import _thread
import posix

import extension

OTHER = """
import posix
def elsewhere():
    posix.write(1, b"<module> launch <module> elsewhere\\n")
    posix.getpgid(0)
elsewhere()
"""


def ask(truth):
    posix.write(1, f"{truth} ask\n".lstrip().encode())
    posix.getpgid(0)


def launch():
    extension.in_interpreter(OTHER)
    ask("<module> launch")


def second():
    ask("<module> second")
    extension.in_first_state(first_again)


def first_again():
    ask("<module> second first_again")


def nest():
    global depth
    depth += 1
    if depth < 9:
        extension.in_new_state(nest)
    else:
        # A walk follows seven states.
        ask("..." + " nest" * 7)


def borrowed():
    ask("borrowed")


def catcher(truth):
    try:
        yield
    except KeyError:
        ask(f"{truth} outer middle catcher")
    done.release()
    yield


def middle(truth):
    yield from catcher(truth)


def outer(truth):
    yield from middle(truth)


def started(truth):
    generator = outer(truth)
    next(generator)
    return generator


def throw():
    started("<module> throw").throw(KeyError)


def bystander():
    ask("bystander")
    done.release()


depth = 0
done = _thread.allocate_lock()
launch()
extension.in_new_state(second)
extension.in_new_state(nest)
extension.lend_state(borrowed)

done.acquire()
throw()
done.acquire()
# From C, with no Python frame further out.
_thread.start_new_thread(started("").throw, (KeyError,))
done.acquire()
# The first thread's frames are no part of another's stack.
_thread.start_new_thread(bystander, ())
done.acquire()
