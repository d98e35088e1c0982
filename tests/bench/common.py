"""What the benchmarks share. Each runs bridle and its peer side by side, and wants an otherwise idle machine."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
Words = list[str | Path]
Part = Callable[[Path, int], None]


def output_of(command: Words, **variables: str) -> str:
    """Runs a command that must succeed."""
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def seconds_for(command: Words, **variables: str) -> float:
    start = time.perf_counter()
    output_of(command, **variables)
    return time.perf_counter() - start


def show_ratio(work: str, peer: float, own: float, unit: str = "s") -> None:
    print(f"{work}: peer {peer:.2f} {unit}, bridle {own:.2f} {unit}, ratio {peer / own:.2f}", flush=True)


@contextmanager
def fresh_folder() -> Iterator[None]:
    """Works in an empty folder, where bridle has no history."""
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, chdir(folder):
        os.environ["BRIDLE_STATE_DIR"] = f"{folder}/state"
        yield


def run_parts(parts: dict[str, Part], rounds: int) -> None:
    """Each part gets bridle's build folder and the number of rounds."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help="any of " + ", ".join(parts))
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--rounds", type=int, default=rounds)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    if unknown := set(arguments.parts) - set(parts):
        parser.error("there is no part " + ", ".join(unknown))
    for name in arguments.parts or parts:
        with fresh_folder():
            parts[name](build, arguments.rounds)
