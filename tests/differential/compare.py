#!/usr/bin/env python3
"""Compiles programs with the bare compiler, and through bridle under default settings: with an empty cache, with a
full one, and with an empty one again while the snapshots are still there. Every byte of every file, both streams and
the status must be the same, but for what config/verify.toml lists."""

import argparse
import os
import random
import shutil
import sys
from pathlib import Path

from generate import FLAGS, program
from results import Result, differing, run


def run_afresh(command: list[str]) -> Result:
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    before = set(Path().rglob("*"))
    result = run(command, Path())
    for path in set(Path().rglob("*")) - before:
        path.unlink()
    return result


def compare(commands: list[list[str]]) -> int:
    expected = [run_afresh(command) for command in commands]
    if len(commands) > 1 and all(result["status"] != b"0" for result in expected):
        sys.exit(f"nothing compiles: {expected[0]['stderr'].decode()}")
    differences = 0
    for state in ["an empty cache", "a full cache", "only snapshots"]:
        if state == "only snapshots":
            for folder in Path(os.environ["BRIDLE_STATE_DIR"]).glob("stage-cache-*"):
                shutil.rmtree(folder)
        for command, bare in zip(commands, expected):
            own = run_afresh(["bridle", *command])
            for name in sorted(differing(own, bare)):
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
