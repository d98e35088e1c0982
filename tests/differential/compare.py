#!/usr/bin/env python3
"""Compiles programs with the bare compiler, and through bridle under default settings: with an empty cache, with a
full one, and with an empty one again while the snapshots are still there. Every byte of every file, both streams and
the status must be the same, but for what OVERLOOKED lists."""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

from generate import FLAGS, program

# What may differ, with the reason.
OVERLOOKED = {
    rb"tmpxft_[0-9a-f]{8}_": "nvcc names its temporary files after its process id, and one name reaches the object",
    rb"bridle-[0-9a-f]{16}/": "those files are in a folder of bridle's, which -fstack-usage shows",
    rb"Compile time = [0-9.]+ ms": "ptxas -v prints how long it took",
    rb"(?m:^failed to execute:.*\n)": "after the compiler's errors, hipcc 7 repeats the command that it ran",
}

Result = dict[str, bytes]


def run(command: list[str]) -> Result:
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    before = set(Path().rglob("*"))
    done = subprocess.run(command, capture_output=True, check=False)
    result = {"status": b"%d" % done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    for path in set(Path().rglob("*")) - before:
        # Nothing reads the dependency file of a compile that has failed, and each of clang's passes writes its own.
        if done.returncode == 0 or path.suffix != ".d":
            result[f"{path} {path.stat().st_mode:o}"] = path.read_bytes()
        path.unlink()
    return {name: re.sub(b"|".join(OVERLOOKED), b"", contents) for name, contents in result.items()}


def compare(commands: list[list[str]]) -> int:
    expected = [run(command) for command in commands]
    if len(commands) > 1 and all(result["status"] != b"0" for result in expected):
        sys.exit(f"nothing compiles: {expected[0]['stderr'].decode()}")
    differences = 0
    for state in ["an empty cache", "a full cache", "only snapshots"]:
        if state == "only snapshots":
            for folder in Path(os.environ["BRIDLE_STATE_DIR"]).glob("stage-cache-*"):
                shutil.rmtree(folder)
        for command, bare in zip(commands, expected):
            own = run(["bridle", *command])
            for name in sorted(name for name in bare | own if bare.get(name) != own.get(name)):
                differences += 1
                print(f"with {state}, {name} differs: {' '.join(command)}")
                if name == "stderr":
                    print(bare[name].decode(), "----", own[name].decode(), sep="\n")
    return differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--programs", type=int, default=0, help="how many to generate")
    parser.add_argument("--sources", nargs="+", default=[])
    parser.add_argument("kind", choices=FLAGS)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    os.environ["BRIDLE_SNAPSHOT_SECONDS"] = "60"
    dice = random.Random(arguments.seed)
    commands = [[*arguments.compiler, "-c", source, "-o", "out/a.o"] for source in arguments.sources]
    flags: list[str] = []
    for number in range(arguments.programs):
        # Files with the same flags share snapshots.
        if number % 2 == 0:
            flags = [word for choices in FLAGS[arguments.kind] for word in dice.choice(choices).split()]
        source = program(dice, arguments.kind, f"file_{number}")
        commands.append([*arguments.compiler, *flags, "-c", source, "-o", f"out/{number}.o"])
    sys.exit(1 if compare(commands) else 0)


if __name__ == "__main__":
    main()
