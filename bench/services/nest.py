# SPDX-License-Identifier: GPL-2.0
"""nest.py often|once: for each line read, that many rounds under 20 frames.

The functions differ, and come through marshal as an imported module's do. They
are called in each round, or entered once and never left.
"""

import marshal
import sys
from typing import Any, Callable

SOURCE = """
def level{number}(work):
    if work is None:
        raise ValueError("there is no work")
    results = []
    results.append({callee}(work))
    return results[0]
"""


def spin() -> None:
    for _ in range(2000):
        pass


def serve(work: Callable[[], None]) -> None:
    for line in sys.stdin:
        for _ in range(int(line)):
            work()
        print("done", flush=True)


def call(work: Callable[[], None]) -> None:
    return work()


# <module>, serve(), the lambda, call() and spin() are the other five.
source = "".join(
    SOURCE.format(number=n, callee=f"level{n - 1}" if n else "call")
    for n in range(15))
module: dict[str, Any] = {"call": call}
code = compile(source, "/usr/lib/python3/dist-packages/service/nest.py",
               "exec")
exec(marshal.loads(marshal.dumps(code)), module)
outermost: Callable[[Callable[[], None]], None] = module["level14"]
if sys.argv[1] == "often":
    serve(lambda: outermost(spin))
else:
    outermost(lambda: serve(spin))
