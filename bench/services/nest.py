# SPDX-License-Identifier: GPL-2.0
"""nest.py often|once: for each line of input, that many rounds under 20 frames.

The functions differ, and come through marshal as an imported module's do. They
are called in each round, or entered once and never left.
"""

import marshal
import sys

SOURCE = """
def level{number}(work):
    if work is None:
        raise ValueError("there is no work")
    results = []
    results.append({callee}(work))
    return results[0]
"""


def spin():
    for _ in range(2000):
        pass


def serve(work):
    for line in sys.stdin:
        for _ in range(int(line)):
            work()
        print("done", flush=True)


def call(work):
    return work()


# <module>, serve(), the lambda, call() and spin() are the other five.
source = "".join(SOURCE.format(number=n, callee=f"level{n - 1}" if n else "call")
                 for n in range(15))
module = {"call": call}
exec(marshal.loads(marshal.dumps(compile(
    source, "/usr/lib/python3/dist-packages/service/nest.py", "exec"))), module)
outermost = module["level14"]
if sys.argv[1] == "often":
    serve(lambda: outermost(spin))
else:
    outermost(lambda: serve(spin))
