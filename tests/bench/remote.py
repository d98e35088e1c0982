"""The cost of one compile through Slurm, and from it a model of a large build. Run it through with-cluster."""

import statistics
from pathlib import Path

from common import TESTS, Words, output_of, run_parts, seconds_for

FILES, SECONDS_EACH, CORES_EACH_NODE, LOGIN_CORES = 5000, 20, 64, 4


def remote(build: Path, rounds: int) -> None:
    Path("main.cpp").write_text((TESTS / "bench/mixed/light.cpp.in").read_text().replace("@INDEX@", "1"))
    command: Words = [build / "bin/bridle-nvcc", "-arch=sm_80", "-MD", "-c", "main.cpp"]
    output_of(command)
    here, there = [], []
    for _ in range(rounds):
        here.append(seconds_for(command))
        there.append(seconds_for(command, BRIDLE_REMOTE="slurm", BRIDLE_MEMORY_LIMIT="20M"))
    if " on " not in output_of([build / "bin/bridle", "report"]):
        raise SystemExit("no compile ran on another node")
    cost = statistics.median(away - home for home, away in zip(here, there))
    print(f"one compile: {statistics.median(here):.2f} s here, {statistics.median(there):.2f} s there, cost {cost:.2f} s")

    print(f"model, login node alone: {FILES * SECONDS_EACH / LOGIN_CORES:.0f} s")
    for nodes in (1, 4, 16):
        files_each_second = LOGIN_CORES / SECONDS_EACH + nodes * CORES_EACH_NODE / (SECONDS_EACH + cost)
        seconds = FILES / files_each_second + SECONDS_EACH
        print(f"model, {nodes} nodes: {seconds:.0f} s, at {files_each_second:.1f} starts a second")


if __name__ == "__main__":
    run_parts({"remote": remote}, rounds=15)
