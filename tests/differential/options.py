#!/usr/bin/env python3
"""Compares bridle with the bare compiler for each option and each output mode in config/options.

    options.py [--sample COUNT --seed N] [--every-release] COMPILER...

A COMPILER is nvcc, clang or g++, with any flags that it needs, in one word. Each mode is tried with each kind of target on each
compiler. Each other option is tried on one compiler of its family in turn, or with --every-release on all. Every command runs
with an empty cache, with a full one, after an edit, after an error, and in a second checkout.
"""

import argparse
import collections
import multiprocessing
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from option_values import FURTHER_FLAGS, VALUES
from results import Result, differing, run

CONFIG = Path(__file__).resolve().parents[2] / "config/options"
TABLES = {"nvcc": ["nvcc"], "clang": ["gcc", "clang"], "gcc": ["gcc"]}
SUFFIXES = {"nvcc": "cu", "clang": "hip", "gcc": "cpp"}
# A difference counts only if the compiler repeats its result so many times.
FURTHER_RUNS = 9
HEADER = """#pragma once
#if defined __HIP__
#define GLOBAL __attribute__((global))
#define DEVICE __attribute__((device))
extern "C" int hipLaunchKernel(...), __hipPopCallConfiguration(...);
#elif defined __CUDACC__
#define GLOBAL __global__
#define DEVICE __device__
#else
#define GLOBAL
#define DEVICE
#endif
template <class Body> DEVICE int call(Body body) { return body(); }
"""
SOURCE = """#include "common.h"
namespace { DEVICE int hidden; }
DEVICE int scaled(int x) { return call([=] { return x * 3 + hidden; }); }
#ifndef __HIP__
GLOBAL void k(int* x) { *x = scaled(*x); }
#endif
const char* where() { return __FILE__; }
int main() { return 0; }
"""


def family_of(compiler: list[str]) -> str:
    name = Path(compiler[0]).name
    return "nvcc" if name == "nvcc" else "clang" if "clang" in name else "gcc"


def targets_of(compiler: list[str]) -> list[str]:
    """The default, an old one, a new one, a virtual one, and several."""
    if family_of(compiler) == "gcc":
        return [""]
    if family_of(compiler) == "clang":
        return ["--offload-arch=gfx900", "--offload-arch=gfx1030", "--offload-arch=gfx908 --offload-arch=gfx90a:xnack+"]
    listed = subprocess.run([*compiler, "--list-gpu-code"], capture_output=True, text=True, check=True).stdout
    numbers = sorted({int(number) for number in re.findall(r"sm_(\d+)", listed)})
    old, new = numbers[0], numbers[-1]
    several = f"-gencode arch=compute_80,code=sm_80 -gencode arch=compute_{new},code=[sm_{new},compute_{new}]"
    return ["", f"-arch=sm_{old}", f"-arch=sm_{new}", "-arch=compute_90", several]


def options_of(family: str) -> Iterator[tuple[str, bool]]:
    """Each option with a value that suits it, and whether it is a mode."""
    for table in TABLES[family]:
        for group in tomllib.loads((CONFIG / f"{table}.toml").read_text())["group"]:
            shape = group.get("shape", "flag")
            for spellings in group["options"].split():
                name = spellings.split("|")[0]
                separator = "" if shape in ("joined", "suffixed") or name == "-O" else "=" if name == "-std" else " "
                value = "" if shape == "flag" else separator + VALUES[table][name]
                yield name + value, "mode" in group
    for flags in FURTHER_FLAGS[family]:
        yield flags, False


def commands_for(compilers: list[list[str]], on_every_release: bool) -> list[list[str]]:
    commands = []
    for family in TABLES:
        members = [(compiler, targets_of(compiler)) for compiler in compilers if family_of(compiler) == family]
        for turn, (option, is_mode) in enumerate(options_of(family) if members else []):
            for compiler, targets in members if is_mode or on_every_release else [members[turn % len(members)]]:
                for target in targets if is_mode else [targets[turn // len(members) % len(targets)]]:
                    mode = [] if is_mode else ["-c"]
                    commands.append([*compiler, *target.split(), *mode, *shlex.split(option), f"k.{SUFFIXES[family]}"])
    return commands


class Checkout:
    """Both compilers start each time from the same files, with the same times."""

    def __init__(self, folder: Path, source: str) -> None:
        self.folder, self.source = folder, source
        self.given = {"common.h": HEADER, source: SOURCE, "flags": "-DFROM_FILE\n", "inc/extra.h": "", "dir/keep": ""}
        self.old_outputs: list[str] = []
        self.time = 1_600_000_000

    def edit(self, text: str) -> None:
        self.given[self.source] += text
        self.time += 10

    def run(self, command: list[str]) -> Result:
        self.folder.mkdir(exist_ok=True)
        for path in list(self.folder.rglob("*")):
            if path.is_file() and str(path.relative_to(self.folder)) not in self.given:
                path.unlink()
        for name, text in (dict.fromkeys(self.old_outputs, "old") | self.given).items():
            path = self.folder / name
            path.parent.mkdir(exist_ok=True)
            # A file that is written again would end the snapshots.
            if not path.exists() or path.read_bytes() != text.encode():
                path.write_text(text)
                os.utime(path, (self.time, self.time))
        return run(command, self.folder)


def compare(command: list[str]) -> tuple[list[str], collections.Counter[str]]:
    counts: collections.Counter[str] = collections.Counter()
    complaints = []
    with tempfile.TemporaryDirectory() as top:
        os.environ["BRIDLE_STAGE_CACHE_DIR"] = f"{top}/cache"
        checkout = Checkout(Path(top, "one"), command[-1])

        def check(state: str, bare: Result | None = None) -> Result:
            bare = bare or checkout.run(command)
            own = checkout.run(["bridle", *command])
            # What bridle adds after a failure is the business of other tests.
            own["stderr"] = re.sub(rb"(?m)^bridle: .*\n", b"", own["stderr"]) if own["status"] != b"0" else own["stderr"]
            names = differing(own, bare)
            unrepeatable: set[str] = set()
            for _ in range(FURTHER_RUNS):
                if names - unrepeatable:
                    unrepeatable |= differing(checkout.run(command), bare)
            counts["comparisons in which the compiler did not repeat itself"] += bool(unrepeatable)
            names -= unrepeatable
            counts["comparisons"] += 1
            for name in sorted(names):
                detail = f": {own.get(name)!r:.300} for {bare.get(name)!r:.300}" if name in ("status", "stderr") else ""
                complaints.append(f"{state}, {name} differs{detail}\n    {shlex.join(command)}")
            return bare

        first = check("with an empty cache")
        counts["commands" if first["status"] == b"0" else "commands that the compiler refuses"] += 1
        if first["status"] != b"0":
            return complaints, counts
        check("with a full cache", first)
        changes: dict[str, Callable[[], None]] = {
            "after an edit": lambda: checkout.edit("int later() { return 1000; }\n"),
            "in a second checkout": lambda: setattr(checkout, "folder", Path(top, "other")),
            "after an error": lambda: checkout.edit("#if !defined __CUDA_ARCH__ && !defined __HIP_DEVICE_COMPILE__\nwrong\n#endif\n"),
        }
        for state, change in changes.items():
            change()
            if state == "after an error":
                checkout.old_outputs = [name.split()[0] for name in first if re.fullmatch(r"k\.[a-z]+ \d+", name)]
            check(state)
    return complaints, counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="+", type=shlex.split)
    parser.add_argument("--every-release", action="store_true")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a pattern for the commands")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    commands = [words for words in commands_for(options.compilers, options.every_release) if re.search(options.only, " ".join(words))]
    random.Random(options.seed).shuffle(commands)
    totals: collections.Counter[str] = collections.Counter()
    state = tempfile.mkdtemp()
    os.environ.update(BRIDLE_STATE_DIR=state, BRIDLE_SNAPSHOT_SECONDS="3", BRIDLE_RECOVER="off")
    with multiprocessing.Pool(options.jobs) as pool:
        for complaints, counts in pool.imap_unordered(compare, commands[: options.sample]):
            totals += counts + collections.Counter(differences=len(complaints))
            for complaint in complaints:
                print(complaint, flush=True)
    shutil.rmtree(state, ignore_errors=True)
    differences = totals.pop("differences", 0)
    print(f"{differences} differences; " + "; ".join(f"{count} {name}" for name, count in sorted(totals.items())))
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
