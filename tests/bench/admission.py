"""Builds under a cap on memory: through bridle at -j18, and with the bare compiler at its best fixed -j."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from common import TESTS, Words, output_of, run_parts, seconds_for, show_ratio

CORES = len(os.sched_getaffinity(0))
BARE_NVCC = ["-DCMAKE_CXX_COMPILER=nvcc", "-DCMAKE_CXX_FLAGS=-x cu -forward-unknown-to-host-compiler"]


@dataclass
class Run:
    exit: int
    seconds: float
    peak_mib: int
    kills: int
    gave_way: int = 0


def configure(folder: str, flags: list[str]) -> None:
    no_links = "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"
    output_of(["cmake", "-S", TESTS / "bench/mixed", "-B", folder, "-GUnix Makefiles", no_links, *flags])


def build_under_cap(folder: str, jobs: int, cap: int) -> Run:
    output_of(["make", "-C", folder, "clean"])
    command: Words = [TESTS / "tools/under-cap", str(cap), "make", "-C", folder, f"-j{jobs}"]
    environment = os.environ | {"BRIDLE_MEMORY_LIMIT": f"{cap}M"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    run = Run(**json.loads(done.stderr.splitlines()[-1]))
    print(f"  {folder} -j{jobs}: status {run.exit} in {run.seconds} s, peak {run.peak_mib} MiB", file=sys.stderr)
    return run


def jobs_that_gave_way(build: Path) -> int:
    report = json.loads(output_of([build / "bin/bridle", "report", "--json"]))
    return sum(job["given_up_seconds"] > 0 for job in report["jobs"])


def compare(build: Path, bare: list[str], bridled: list[str], cap: int, rounds: int) -> None:
    configure("bare", bare)
    configure("bridled", bridled)
    fixed = {jobs: build_under_cap("bare", jobs, cap) for jobs in range(1, CORES + 2)}
    if fixed[1].exit != 0:
        output_of(["make", "-C", "bare"])
        raise SystemExit(f"the bare build does not fit in {cap} MiB even at -j1")
    best = min((jobs for jobs in fixed if fixed[jobs].exit == 0), key=lambda jobs: fixed[jobs].seconds)
    runs: dict[str, list[Run]] = {"no history": [], "history": []}
    peer = [fixed[best].seconds]
    for _ in range(rounds):
        shutil.rmtree(os.environ["BRIDLE_STATE_DIR"])
        for kind in runs:
            runs[kind].append(build_under_cap("bridled", 18, cap))
            runs[kind][-1].gave_way = jobs_that_gave_way(build)
        peer.append(build_under_cap("bare", best, cap).seconds)
    for kind, done in runs.items():
        finished, kills = sum(run.exit == 0 for run in done), sum(run.kills for run in done)
        counts = f"{finished} of {rounds} finished, {kills} kills, {sum(run.gave_way for run in done)} gave way"
        work = f"{cap} MiB, {kind}, beside -j{best} ({counts})"
        show_ratio(work, statistics.median(peer), statistics.median(run.seconds for run in done))


def cuda(build: Path, rounds: int) -> None:
    compare(build, BARE_NVCC, [f"-DCMAKE_CXX_COMPILER={build}/bin/bridle-nvcc"], 1000, rounds)


def hip(build: Path, rounds: int) -> None:
    """Needs librocprim-dev."""
    bare, bridled = (["-DHIP=ON", f"-DCMAKE_CXX_COMPILER={name}"] for name in ("hipcc", build / "bin/bridle-hipcc"))
    compare(build, bare, bridled, 1000, rounds)


def ample_memory(build: Path, rounds: int) -> None:
    """Beside the builds' times, which vary by more than admission costs, it gives the CPU time of bridle itself."""
    launchers = {"bare": "", "bridled": f"{build}/bin/bridle"}
    times: dict[str, list[float]] = {folder: [] for folder in launchers}
    for folder, launcher in launchers.items():
        configure(folder, [*BARE_NVCC, f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}"])
    for _ in range(rounds):
        for folder in launchers:
            times[folder].append(seconds_for(["make", "-C", folder, f"-j{CORES}", "-B"]))
    show_ratio("ample memory", statistics.median(times["bare"]), statistics.median(times["bridled"]))

    own = seconds = 0.0
    for source in Path("bridled").glob("*_1.cpp"):
        start = time.perf_counter()
        wrapper = subprocess.Popen([launchers["bridled"], "nvcc", "-x", "cu", "-arch=sm_80", "-O2", "-c", source])
        os.waitid(os.P_PID, wrapper.pid, os.WEXITED | os.WNOWAIT)
        seconds += time.perf_counter() - start
        own += cpu_seconds(wrapper.pid)
        wrapper.wait()
    print(f"bridle's own CPU time is {own / seconds:.2%} of a compile's")


def cpu_seconds(process: int) -> float:
    return int(Path(f"/proc/{process}/schedstat").read_text().split()[0]) / 1e9


def private_mebibytes(process: int) -> float:
    lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_")) / 1024


def crowd(build: Path, _rounds: int) -> None:
    def start(name: str, work: str) -> subprocess.Popen[bytes]:
        Path(f"{name}.cpp").write_text(work)
        command: Words = [build / "bin/bridle", build / "tests/hog", "-c", f"{name}.cpp", "-o", f"{name}.o"]
        return subprocess.Popen(command, env=os.environ | {"BRIDLE_MEMORY_LIMIT": "100M"}, stderr=subprocess.DEVNULL)

    first = start("first", "90 40000")
    time.sleep(1)
    waiting = [start(str(index), "5 10") for index in range(499)]
    time.sleep(5)
    before = sum(cpu_seconds(job.pid) for job in waiting)
    time.sleep(30)
    share = (sum(cpu_seconds(job.pid) for job in waiting) - before) / 30
    memory = max(private_mebibytes(job.pid) for job in waiting)
    finished = sum(job.wait() == 0 for job in [first, *waiting])
    print(f"{finished} of 500 finished; the waiting used {share:.2%} of a core, and at most {memory:.2f} MiB each")


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (cuda, hip, ample_memory, crowd)}, rounds=5)
