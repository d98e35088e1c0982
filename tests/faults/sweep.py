#!/usr/bin/env python3
"""Refuses each system call of bridle's processes in turn, once and from then on.

    sweep.py BUILD_FOLDER [--sample COUNT --seed N] [SCENARIO...]

After each refusal the call must end, status 0 must mean the right output, no other process may get a signal, and the next
compile must be right. It needs root, and moves into a PID namespace of its own.
"""

import argparse
import collections
import errno
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

PATIENCE_SECONDS = 90
# The kernel never refuses these.
INFALLIBLE = """exit exit_group rt_sigreturn restart_syscall getpid getppid gettid getuid geteuid getgid getegid getpgrp umask brk
    arch_prctl set_tid_address rt_sigprocmask rt_sigaction rt_sigpending rt_sigtimedwait uname""".split()
ERRORS = {
    errno.EAGAIN: "clone clone3 fork vfork",
    errno.ENOMEM: "mmap mremap munmap mprotect poll execve",
    errno.ENOSPC: "write pwrite64 mkdir rename ftruncate truncate fallocate",
    errno.EMFILE: "openat pipe2 socket socketpair accept signalfd4 pidfd_open dup2 dup3",
    errno.EPERM: "kill setpgid setsid prctl prlimit64",
}

DEVICE = "__attribute__((device))"
CLANG = "clang++-15 -x hip --offload-arch=gfx90a -nogpuinc -nogpulib"
# A result made without the project's settings, or from the wrong header, differs from the right one.
PROJECT = {
    "bridle.toml": '[[quirk]]\nid = "flag"\nwhy = "test"\nadd = ["-DFLAG=7"]\nwhen = { compiler = ["clang", "nvcc"], version = ">=11" }\n',
    "later/value.h": "#define VALUE 1\n#ifndef FLAG\n#define FLAG 0\n#endif\n",
    "first/other.h": "",
    "a.hip": f"#include <value.h>\n{DEVICE} int a() {{ return VALUE + FLAG; }}\n",
    "b.hip": f"#include <value.h>\n{DEVICE} int b() {{ return VALUE + FLAG; }}\n",
    "k.cu": "#include <value.h>\n__global__ void k(int* x) { *x = VALUE + FLAG; }\nint main() {}\n",
}
DEVICE_PASS = f"bridle {CLANG} -Ifirst -Ilater --cuda-device-only -S"
NVCC = "bridle nvcc -Ifirst -Ilater -MD -c k.cu"
DPP_CRASH = """__attribute__((device)) void shift(const int* in, double* out) {
  *out = __builtin_amdgcn_update_dpp(0, *in, 0x111, 15, 15, true);
}
"""


@dataclass
class Scenario:
    command: str
    outputs: list[str]
    # Shell commands that bring the state to where the scenario starts.
    before: str = "true"
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    # Roles whose calls another scenario has.
    left_out: tuple[str, ...] = ()


SCENARIOS = {
    "miss": Scenario(f"bridle {CLANG} -Ifirst -Ilater -MD -c a.hip", ["a.o", "a.d"], f"bridle {CLANG} -Ilater -c b.hip"),
    "hit": Scenario(NVCC, ["k.o", "k.d"], NVCC),
    "shadowed-header": Scenario(
        f"{DEVICE_PASS} a.hip -o a.s", ["a.s"], f"{DEVICE_PASS} a.hip -o a.s && sed s/1/2/ later/value.h >first/value.h"
    ),
    "first-call": Scenario(f"{DEVICE_PASS} a.hip -o a.s", ["a.s"]),
    "link": Scenario("bridle-nvcc k.o -o k", ["k"], "bridle-nvcc -Ilater -rdc=true -c k.cu && bridle-nvcc k.o -o k"),
    "recovery": Scenario(
        f"bridle {CLANG} -O2 --cuda-device-only -S dpp.hip -o dpp.s",
        ["dpp.s"],
        f"{DEVICE_PASS} a.hip -o a.s",
        {"dpp.hip": DPP_CRASH},
    ),
    "snapshot": Scenario(
        f"bridle run -- sh -c '{DEVICE_PASS} a.hip -o a.s && {DEVICE_PASS} b.hip -o b.s'",
        ["a.s", "b.s"],
        f"{DEVICE_PASS} a.hip -o a.s",
        variables={"BRIDLE_STAGE_CACHE": "off"},
        left_out=("call1",),
    ),
    "remote": Scenario(
        "bridle hog -c large.cpp -o large.o",
        ["large.o"],
        "BRIDLE_REMOTE=off bridle hog -c large.cpp -o large.o",
        {"large.cpp": "30 0\n"},
        {"BRIDLE_REMOTE": "slurm", "BRIDLE_REMOTE_COMMAND": "env", "BRIDLE_MEMORY_LIMIT": "10M", "BRIDLE_STAGE_CACHE": "off"},
    ),
}


@dataclass(frozen=True)
class Fault:
    role: str
    name: str
    number: int
    nth: int
    duration: str

    def words(self) -> list[str]:
        error = next((code for code, names in ERRORS.items() if self.name in names.split()), errno.EIO)
        return [self.role, str(self.number), str(self.nth), self.duration, str(error)]


def call_names() -> dict[int, str]:
    macros = subprocess.run(["cc", "-dM", "-E", "-"], input="#include <sys/syscall.h>", capture_output=True, text=True, check=True)
    return {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", macros.stdout)}


class Bench:
    """A folder in which one scenario runs again and again from the same start."""

    def __init__(self, scenario: Scenario, top: Path) -> None:
        self.scenario = scenario
        self.root = Path(tempfile.mkdtemp(dir=top))
        self.live = self.root / "live"
        self.work = self.live / "work"
        self.environment = os.environ | scenario.variables
        self.environment |= {"BRIDLE_STATE_DIR": str(self.live / "state"), "TMPDIR": str(self.live / "tmp")}
        (self.live / "tmp").mkdir(parents=True)
        for name, text in (PROJECT | scenario.files).items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).write_text(text)
        self.run(scenario.before).check_returncode()
        shutil.copytree(self.live, self.root / "start", symlinks=True)
        self.reset()
        self.run(scenario.command, []).check_returncode()
        self.calls = [line.split()[1:] for line in self.report() if line.startswith("call ")]
        self.right = self.outputs()

    def reset(self) -> None:
        shutil.rmtree(self.live)
        subprocess.run(["cp", "-a", self.root / "start", self.live], check=True)
        self.spoil_outputs()

    def spoil_outputs(self) -> None:
        for name in self.scenario.outputs:
            (self.work / name).write_text("old")

    def run(self, command: str, fault: list[str] | None = None) -> subprocess.CompletedProcess[bytes]:
        tracer = [] if fault is None else ["refuse", str(self.root / "report"), *fault, "--"]
        return subprocess.run(
            [*tracer, "sh", "-c", command], cwd=self.work, env=self.environment, capture_output=True, timeout=PATIENCE_SECONDS
        )

    def report(self) -> list[str]:
        return (self.root / "report").read_text().splitlines()

    def outputs(self) -> list[bytes]:
        """Without what nvcc derives from its process id."""
        paths = [self.work / name for name in self.scenario.outputs]
        return [re.sub(rb"tmpxft_[0-9a-f]{8}_", b"", path.read_bytes()) if path.exists() else b"" for path in paths]

    def faults(self) -> list[Fault]:
        names = call_names()
        counts: collections.Counter[tuple[str, str]] = collections.Counter()
        faults: list[Fault] = []
        for role, number in self.calls:
            counts[role, number] += 1
            name = names[int(number)]
            if name not in INFALLIBLE and role not in self.scenario.left_out:
                faults += [Fault(role, name, int(number), counts[role, number], duration) for duration in ("once", "always")]
        return faults

    def harm_of(self, fault: Fault) -> str:
        self.reset()
        try:
            result = self.run(self.scenario.command, fault.words())
        except subprocess.TimeoutExpired:
            return "it does not end"
        if any(line.startswith("stray") for line in self.report()):
            return "it signals another process"
        if result.returncode == 0 and self.outputs() != self.right:
            return "status 0 with a wrong output"
        self.spoil_outputs()
        after = self.run(self.scenario.command)
        if after.returncode != 0 or self.outputs() != self.right:
            return f"the next compile is wrong: {after.stderr[-200:]!r}"
        return "" if "refused" in self.report() else NOT_REACHED


# The number of calls in a wait differs from run to run.
NOT_REACHED = "not reached"
benches: dict[str, Bench] = {}


def try_fault(task: tuple[str, Fault, Path]) -> tuple[Fault, str]:
    name, fault, top = task
    if name not in benches:
        benches[name] = Bench(SCENARIOS[name], top)
    return fault, benches[name].harm_of(fault)


def sweep(name: str, options: argparse.Namespace, top: Path) -> int:
    """Returns the number of refusals that did harm."""
    faults = [fault for fault in Bench(SCENARIOS[name], top).faults() if re.search(options.only, f"{fault.role} {fault.name} #{fault.nth}")]
    if options.sample:
        faults = random.Random(options.seed).sample(faults, min(options.sample, len(faults)))
    refused: collections.Counter[str] = collections.Counter()
    harmful = 0
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        for fault, harm in pool.imap_unordered(try_fault, [(name, fault, top) for fault in faults]):
            refused[fault.role] += harm != NOT_REACHED
            if harm not in ("", NOT_REACHED):
                harmful += 1
                print(f"HARM {name}: {fault.role} {fault.name} #{fault.nth} {fault.duration}: {harm}", flush=True)
    roles = ", ".join(f"{role} {count}" for role, count in sorted(refused.items()))
    print(f"{name}: {refused.total()} refusals ({roles}), {harmful} harmful", flush=True)
    return harmful


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--sample", type=int, help="try only so many refusals in each scenario")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help='a pattern for "ROLE CALL #NTH"')
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_intermixed_args()
    if os.getppid() != 1 or "SWEEP_IS_APART" not in os.environ:
        # The shell is process 1 there, and reaps orphans.
        apart = ["unshare", "-pf", "--kill-child", "--mount-proc", "sh", "-c", '"$@"; exit', "-", sys.executable]
        os.execvpe("unshare", apart + sys.argv, os.environ | {"SWEEP_IS_APART": "1"})
    build = options.build.resolve()
    os.environ["PATH"] = f"{build}/bin:{build}/tests:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as top:
        return 1 if sum(sweep(name, options, Path(top)) for name in options.scenarios) else 0


if __name__ == "__main__":
    sys.exit(main())
