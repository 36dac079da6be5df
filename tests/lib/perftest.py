# SPDX-License-Identifier: GPL-2.0
"""What the suites that drive perf have in common.

A suite runs on the host. It hands a batch of commands to one guest, and then
reads their recordings with the host's build of our perf, as a user would.
"""

import collections
import functools
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from .tap import ALL, TOP, Skip, Tap, note, wanted  # noqa: F401

# This picks another base's kernel and perf, as `make mainline` builds them.
BASE = os.environ.get("PERFTEST_BASE", "")
# This picks another architecture's guest, which has Linux 7.3.
ARCH = os.environ.get("PERFTEST_ARCH", "")
PERF_BASE = "7.3" if ARCH else BASE
PERF = TOP / "build" / (f"kernel/{PERF_BASE}" if PERF_BASE else "bin") / "perf"
GUEST_BUILD = TOP / "build" / ARCH
GUEST_PERF = GUEST_BUILD / "bin/perf" if ARCH else PERF
MARKER = "__vdso_unwind_cut_"
GUESS_MARKER = "__vdso_unwind_guessed"
DERIVED_MARKER = "__vdso_unwind_derived"

# What stands below main() in a program that is linked with glibc.
MAIN = "main @libc+ _start"

# Programs call getpgid() where they want a sample.
PROBE = "syscalls:sys_enter_getpgid"

BINUTILS = {"v1": None, "v2": "2.44", "v2-pcrel": "2.45.1", "v3": "2.46.1"}

# A frame has its file and line only if lines were asked for, and are known.
Frame = collections.namedtuple("Frame", "sym dso offset kernel file line",
                               defaults=("", 0))
Result = collections.namedtuple("Result", "status out err")


class Sample:
    """user has the real frames and a cut's marker.

    shown has all that perf printed for user space: the inlined functions too,
    whose object is "inlined", and the marker of a guess.
    """

    def __init__(self, comm, tid, event, status, replayed="0"):
        self.comm, self.tid, self.event = comm, int(tid), event
        self.status, self.replayed = status, replayed == "1"
        self.kernel, self.user, self.shown = [], [], []

    def add(self, frame: Frame) -> None:
        if not frame.kernel:
            self.shown.append(frame)
        if (frame.dso != "inlined" and
                frame.sym not in (GUESS_MARKER, DERIVED_MARKER)):
            (self.kernel if frame.kernel else self.user).append(frame)

    def check_guess_marker(self) -> None:
        """It is outermost, but for a cut's, and only where the status says."""
        names = [frame.sym for frame in self.shown]
        if re.fullmatch("cut:(?!gap).*,(guessed|derived)", self.status):
            names.pop()
        for marker in GUESS_MARKER, DERIVED_MARKER:
            places = [at for at, name in enumerate(names) if name == marker]
            wanted = [len(names) - 1] * (marker.split("_")[-1] in self.status)
            assert places == wanted, f"{marker} at {places} in {self}"

    def names(self):
        return [frame.sym for frame in self.user]

    def places(self):
        """The name, file and line of each managed frame, innermost first."""
        return [(frame.sym, frame.file, frame.line) for frame in self.user
                if ".names" in frame.dso]

    def matches(self, pattern):
        """See compile_pattern()."""
        text = "".join(f"{frame.sym}\t{frame.dso}\n" for frame in self.user)
        return compile_pattern(pattern).fullmatch(text) is not None

    def __str__(self):
        names = [frame.sym if frame.sym != "[unknown]"
                 else f"{frame.dso}+{frame.offset}" for frame in self.user]
        if len(names) > 30:
            names[20:-8] = [f"({len(names) - 28} more)"]
        return f"{self.comm} {self.status}: {' '.join(names)}"


@functools.lru_cache(maxsize=None)
def compile_pattern(pattern):
    """A user stack, innermost frame first, one word a frame.

    A word is a symbol, in which % stands for any text; or @ and the start of
    an object's name; or ! and a marker's reason; or _ for any frame. It may
    end in ?, *, + or {N}, as in a regular expression.
    """
    parts = []
    for word in pattern.split():
        name, count = re.fullmatch(r"(.+?)([?*+]|\{[\d,]+\})?", word).groups()
        sym = dso = r"[^\t\n]*"
        if name[0] == "@":
            dso = r"\[?" + re.escape(name[1:]) + dso
        elif name != "_":
            name = re.sub("^!", MARKER, name)
            sym = sym.join(re.escape(part) for part in name.split("%"))
        parts.append(rf"(?:{sym}\t{dso}\n){count or ''}")
    return re.compile("".join(parts))


def run(*argv, **options):
    """The output of a command that must succeed."""
    done = subprocess.run([str(arg) for arg in argv], capture_output=True,
                          text=True, errors="replace", **options)
    assert done.returncode == 0, f"{argv}: {done.returncode}\n{done.stderr}"
    return done.stdout


FIELDS = "comm,tid,event,unwind,replayed,ip,sym,dso,dsoff"
HEAD = re.compile(r"\s*(.*?)\s+(-?\d+)\s+(\S+):\s+unwind=(\S+)"
                  r"(?: replayed=([01]))?")
FRAME = re.compile(r"\t\s*([0-9a-f]+) (.*) \((.*?)(?:\+(0x[0-9a-f]+))?\)")
# A frame's line, and then that of its source.
SOURCED = re.compile(r"^(\t.*)\n  (.*?)( \(inlined\))?$", re.M)
LINES = "-F", "+srcline", "--full-source-path"


def parse_frame(text, source):
    address, sym, dso, offset = FRAME.fullmatch(text).groups()
    # With no build id to go by, perf opens a copy of the host's vDSO.
    dso = re.sub(r"^perf-vdso\.so-.*", "[vdso]", os.path.basename(dso))
    file, _, line = source.rpartition(":")
    place = (file, int(line)) if line.isdigit() and file != "??" else ()
    return Frame(sym, dso, offset, int(address, 16) >> 63, *place)


def parse_script(text, truncated=False):
    """With --max-stack, stacks are truncated and may lose their markers."""
    samples = []
    for line in SOURCED.sub("\\1\\3\0\\2", text).splitlines():
        if line.startswith("\t"):
            frame, _, source = line.partition("\0")
            samples[-1].add(parse_frame(frame, source))
        elif line:
            samples.append(Sample(*HEAD.match(line).groups()))
    if not truncated:
        for sample in samples:
            sample.check_guess_marker()
    return samples


def parse_summary(stderr):
    """perf record's last line, as counts by status."""
    found = re.fullmatch(
        r"\[ perf record: (\d+) user stacks: (\d+) whole, "
        r"(?:(\d+) derived, )?(\d+) guessed, "
        r"(\d+) cut(?: \((.*?)\))?, (\d+) never delivered.* \]",
        stderr.splitlines()[-1])
    assert found, f"no summary in:\n{stderr}"
    total, whole, derived, guessed, cut, reasons, missing = found.groups()
    cuts = {f"cut:{name}": int(count)
            for count, name in re.findall(r"(\d+) (\w+)", reasons or "")}
    assert sum(cuts.values()) == int(cut), found[0]
    counts = collections.Counter(cuts, whole=int(whole), guessed=int(guessed),
                                 derived=int(derived or 0),
                                 undelivered=int(missing))
    assert sum(counts.values()) == int(total), found[0]
    return +counts


def parse_replays(stderr: str) -> int:
    """How many stacks perf record says were replayed."""
    found = re.search(r"^\[ perf record: (\d+) of the user stacks were "
                      r"replayed, with no upcall \]$", stderr, re.M)
    return int(found[1]) if found else 0


def tally(samples):
    return collections.Counter(sample.status.split(",")[0]
                               for sample in samples
                               if sample.status != "none")


def binutils(generation):
    """The flags that make gcc use the binutils that write this SFrame."""
    if not BINUTILS[generation]:
        return []
    done = subprocess.run([TOP / "scripts/conda-env",
                           f"binutils_impl_linux-64={BINUTILS[generation]}"],
                          stdout=subprocess.PIPE, text=True)
    if done.returncode == 77:
        raise Skip(f"binutils {BINUTILS[generation]} needs micromamba")
    assert done.returncode == 0, f"no binutils {BINUTILS[generation]}"
    folder = Path(done.stdout.strip(), "x86_64-conda-linux-gnu/bin")
    assert (folder / "as").exists() and (folder / "ld").exists(), folder
    return [f"-B{folder}/"]


def section(path, name):
    """The offset and size of a section in an ELF file, or None."""
    found = re.search(rf"\] {re.escape(name)} +\S+ +\w{{16}} (\w+) (\w+)",
                      run("readelf", "-SW", path))
    return found and (int(found[1], 16), int(found[2], 16))


class Suite:
    """Tests, and the guest commands that they look at afterwards.

    Arguments on the command line pick the tests whose names contain them.
    """

    def __init__(self, name, seconds=120, vm=()):
        # A clock that counts instructions leaps ahead while the guest waits
        # for a file. Then only tools/vm can tell that it hangs.
        self.seconds = 0 if "--icount" in vm else seconds
        self.vm = [*vm, "--kernel", BASE] if BASE else vm
        if ARCH:
            self.vm = [*self.vm, "--arch", ARCH]
        self.folder = GUEST_BUILD / "tests" / BASE / name
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        os.chdir(self.folder)
        self.cache = self.folder / "build-ids"
        self.tests = []
        self.commands = {}

    wants = staticmethod(wanted)

    def test(self, name, **commands):
        """Decorates a check. The guest first runs each of its commands."""
        def register(check):
            if self.wants(name):
                self.tests.append((name, check))
                self.commands.update(commands)
            return check
        return register

    def result(self, command):
        status, out, err = (Path(f"{command}.{part}").read_text(
            errors="replace") for part in Result._fields)
        return Result(int(status), out, err)

    def succeeded(self, command):
        result = self.result(command)
        assert result.status == 0, f"status {result.status}\n{result.err}"
        return result

    def perf(self, *argv, **options):
        return run(PERF, "--buildid-dir", self.cache, *argv, **options)

    def script(self, data, *argv, lines=False):
        return parse_script(self.perf("script", "-f", "-i", data, "-F", FIELDS,
                                      *LINES * lines, *argv),
                            truncated="--max-stack" in argv)

    def recording(self, command, lines=False):
        """The samples in COMMAND.data, which record must have counted."""
        stderr = self.succeeded(command).err
        summary = parse_summary(stderr)
        samples = self.script(f"{command}.data", lines=lines)
        assert summary == tally(samples), f"{summary} != {tally(samples)}"
        replays = sum(sample.replayed for sample in samples)
        assert replays == parse_replays(stderr), f"{replays} in:\n{stderr}"
        return samples

    def boot(self):
        """REPLAY in a command stands for perf record, into COMMAND.data.

        That is the mode that users get. RECORD makes an upcall for every
        sample instead.
        """
        lines = [f"cd {shlex.quote(str(self.folder))} || exit",
                 f"PATH={shlex.quote(str(GUEST_PERF.parent))}:$PATH",
                 f"export GUEST_BUILD={shlex.quote(str(GUEST_BUILD))}",
                 'perf() { command perf --buildid-dir "$PWD/build-ids" '
                 '"$@"; }', "export -f perf"]
        # A stall of the guest must not pass for a slow walk. A clock that
        # counts instructions does not see stalls.
        if "--icount" not in self.vm:
            lines.append(
                "echo 10000000 >/proc/sys/kernel/perf_event_upcall_max_us")
        for name, command in self.commands.items():
            # Without the BPF side-band thread, record ends a second sooner.
            record = (f"perf record --no-bpf-event -o {name}.data "
                      "--call-graph upcall")
            command = command.replace("RECORD", "REPLAY,no-replay")
            command = shlex.quote(command.replace("REPLAY", record))
            lines += [f"timeout -k 5 {self.seconds} bash -c {command} "
                      f"</dev/null >{name}.out 2>{name}.err",
                      f"echo $? >{name}.status"]
        Path("guest.sh").write_text("\n".join(lines) + "\n")
        run(TOP / "tools/vm", *self.vm, "--timeout", 1700 if ALL else 540,
            "--", "bash", self.folder / "guest.sh", cwd=TOP)

    def main(self):
        tap = Tap()
        if self.commands:
            tap.check("the guest runs cleanly", self.boot)
            # That alone shows nothing, if every test then skips.
            tap.passed = 0
        for name, check in self.tests:
            tap.check(name, check)
        tap.finish()


def expect(samples, *stacks, least=1):
    """Each sample is one of the (status, pattern) pairs, and each is seen.

    A status is a regular expression.
    """
    assert len(samples) >= least, f"{len(samples)} samples, not {least}"
    seen, wrong = set(), collections.Counter()
    for sample in samples:
        hits = {stack for stack in stacks
                if re.fullmatch(stack[0], sample.status)
                and sample.matches(stack[1])}
        seen |= hits
        if not hits:
            place = sample.user and sample.user[0].offset
            wrong[f"{sample} (at {place})"] += 1
    assert not wrong, "\n".join(
        [f"{sum(wrong.values())} of {len(samples)} stacks are unexpected:"]
        + [f"{count} x {text}" for text, count in wrong.most_common(8)])
    assert seen == set(stacks), f"never seen: {set(stacks) - seen}"
