# SPDX-License-Identifier: GPL-2.0
"""python_places.py lines|reuse: each ask() is a sample, and prints its true
frames as JSON, innermost first: their names, files and lines.
"""

import marshal
import posix
import sys

# Every form of entry that a table of locations has.
FORMS = """
def outer(cell):
    def inner():
        yield cell
    try:
        with open("/dev/null") as file:
            raise KeyError(file)
    except KeyError as error:
        cell = [number for number in range(2) if error]
    finally:
        total = (len(cell) +

                 len(list(inner())) +""" + "\n" * 5000 + """
                 len(""" + " " * 300 + """cell))
    while total > 3:
        total -= 1
    class Box:
        def __init__(self):
            self.total = total
    return Box().total
outer(0)
"""

# They differ only in the name, in the file, or in the line.
VARIANTS = [("red", "<a>", 1), ("tan", "<a>", 1), ("red", "<b>", 1),
            ("red", "<a>", 2)]


def ask():
    frame, frames = sys._getframe(), []
    while frame:
        code = frame.f_code
        frames.append([code.co_qualname, code.co_filename, frame.f_lineno])
        frame = frame.f_back
    frames[0][2] = sys._getframe().f_lineno + 3
    text = repr(frames).replace("'", '"').replace("None", "null")
    posix.write(1, f"{text}\n".encode())
    posix.getpgid(0)


def step(frame, event, arg):
    frame.f_trace_opcodes = True
    if frame.f_code.co_filename == "<forms>":
        ask()
        return step


def lines():
    code = compile(FORMS, "<forms>", "exec")
    # Until one frame has asked for them, 3.12 has no events for instructions.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(step)
    exec(code, {})
    sys.settrace(None)


def dumped(name, file, blank):
    source = (f"def {name}(now):" + "\n" * blank + " now and ask()")
    code, = (const for const in compile(source, file, "exec").co_consts
             if hasattr(const, "co_code"))
    return marshal.dumps(code)


def idle(now):
    pass


def call(function, calls):
    """3.11 gives a function a version once a call of it is specialized."""
    for left in range(calls, -1, -1):
        function(left < 2)


def run_one(data, calls, function=None):
    """Returns the address of the code object, which has then been freed."""
    code = marshal.loads(data)
    function = function or type(idle)(code, globals())
    function.__code__ = code
    call(function, calls)
    function.__code__ = idle.__code__
    return id(code)


def forked(data, calls):
    """Each child starts from the same heap and the same count of versions."""
    if not posix.fork():
        posix.write(writer, b"%20d" % run_one(data, calls))
        posix._exit(0)
    posix.wait()


def reuse():
    datas = [dumped(*variant) for variant in VARIANTS]
    for calls in 1, 200:
        for function in None, type(idle)(idle.__code__, globals()):
            found = [run_one(data, calls, function) for data in datas * 2]
            # A free-threaded build frees a code object later, or never.
            assert len(set(found)) < len(found) or "t" in sys.abiflags, found
        for data in datas:
            forked(data, calls)
        found = posix.read(reader, 20 * len(datas)).split()
        assert len(set(found)) < len(found), found


reader, writer = posix.pipe()
{"lines": lines, "reuse": reuse}[sys.argv[1]]()
