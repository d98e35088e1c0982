"""Sends random signals to the wrappers and stages of a parallel build, and counts what is left behind.

hog stands for the compiler's stage, behind a shell script for its driver. Some rounds have a corrupt or full state.
"""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from common import run_parts

JOBS = 6
PATIENCE_SECONDS = 30


def processes_of(mark: str) -> list[int]:
    """The processes of one round, wherever their parents have gone."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark.encode() in (entry / "environ").read_bytes().split(b"\0"):
                found.append(int(entry.name))
    return found


def lineage(process: int) -> set[int]:
    try:
        parent = int(Path(f"/proc/{process}/stat").read_text().rsplit(") ", 1)[1].split()[1])
    except OSError:
        return {process}
    return {process} | lineage(parent)


def send(process: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(process, number)


def spoil_state(dice: random.Random) -> None:
    state = Path(os.environ["BRIDLE_STATE_DIR"])
    how = dice.choice(["leave", "leave", "remove", "corrupt", "fill"])
    if how == "remove":
        shutil.rmtree(state, ignore_errors=True)
    for file in [path for path in state.rglob("*") if path.is_file()]:
        if how == "corrupt":
            file.write_bytes(dice.randbytes(dice.randrange(20_000)))
        elif how == "fill":
            file.unlink()
            file.symlink_to("/dev/full")


def have_ended(wrappers: list[subprocess.Popen[bytes]]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(wrapper.poll() is None for wrapper in wrappers) and time.monotonic() < deadline:
        time.sleep(0.02)
    return all(wrapper.poll() is not None for wrapper in wrappers)


def play_round(build: Path, seed: int) -> Counter[str]:
    dice = random.Random(seed)
    spoil_state(dice)
    name = f"{os.getpid()}-{seed}"
    mark = f"CHAOS_ROUND={name}"
    environment = os.environ | {"CHAOS_ROUND": name, "BRIDLE_MEMORY_LIMIT": "100M", "TMPDIR": os.getcwd()}
    wrappers = []
    for job in range(JOBS):
        Path(f"{job}.o").unlink(missing_ok=True)
        Path(f"{job}.cpp").write_text(f"{dice.choice([5, 20, 70])} {dice.randrange(150)}")
        command = [f"{build}/bin/bridle", "./driver", "-c", f"{job}.cpp", "-o", f"{job}.o"]
        wrappers.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, process_group=0))

    hit: set[int] = set()
    for _ in range(dice.randint(1, 4)):
        time.sleep(dice.random() / 8)
        if alive := processes_of(mark):
            victim = dice.choice(alive)
            hit |= lineage(victim)
            send(victim, dice.choice([signal.SIGKILL, signal.SIGSTOP, signal.SIGINT]))

    # Nobody may wait for a stopped job: the others must end before it is continued.
    spared = [wrapper for wrapper in wrappers if wrapper.pid not in hit]
    stuck = not have_ended(spared) or any(wrapper.returncode != 0 for wrapper in spared)
    for process in processes_of(mark):
        send(process, signal.SIGCONT)
    stuck |= not have_ended(wrappers)
    deadline = time.monotonic() + 2
    while processes_of(mark) and time.monotonic() < deadline:
        time.sleep(0.02)
    faults = Counter(stuck=int(stuck), stray=len(processes_of(mark)))
    for process in processes_of(mark):
        send(process, signal.SIGKILL)
    for job, wrapper in enumerate(wrappers):
        made = Path(f"{job}.o")
        if wrapper.wait() == 0 or made.exists():
            faults["partial"] += not (made.exists() and "whole" in made.read_text())
    if faults.total():
        print(f"round {seed}: {dict(faults)}", flush=True)
    return faults


def chaos(build: Path, rounds: int) -> None:
    Path("driver").write_text(f'#!/bin/sh\n"{build}/tests/hog" "$@"\nexit $?\n')
    Path("driver").chmod(0o755)
    faults = sum((play_round(build, seed) for seed in range(rounds)), Counter[str]())
    print(f"{rounds} rounds: {faults['stuck']} stuck, {faults['stray']} stray, {faults['partial']} partial")


if __name__ == "__main__":
    run_parts({"chaos": chaos}, rounds=200)
