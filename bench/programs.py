"""What tracing costs whole programs."""

import os
import shutil
import subprocess
import time
from functools import partial

from measuring import Samples, Setup, interleave, medians, ratio, show

PROGRAMS = {
    "CLBlast's AXPY test": ["clblast_test_xaxpy"],
    "hashcat, 300 million MD5 hashes": [
        *"hashcat -m 0 -a 3 --force --quiet --potfile-disable --restore-disable --logfile-disable -O".split(),
        "f" * 32,
        "?l?l?l?l?l?l",
    ],
}


def wall_time(setup: Setup, command: list[str]) -> float:
    caches = {name: str(setup.scratch) for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME")}
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL, env=os.environ | caches)
    if result.returncode not in (0, 1):  # hashcat's for a search that found nothing
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start


def run(setup: Setup) -> None:
    trace = setup.scratch / "program.pitot"
    for name, command in PROGRAMS.items():
        if not shutil.which(command[0]):
            print(f"{name}: skipped, since {command[0]} is not installed")
            continue
        variants = {
            "plain": partial(wall_time, setup, command),
            "pitot": partial(wall_time, setup, [setup.pitot, "record", "-q", "--force", "-o", str(trace), *command]),
        }
        samples: Samples = {}
        interleave(variants, 1, {})  # fills the kernel caches
        interleave(variants, setup.rounds(21), samples)
        if not setup.report(trace)["kernels"]:
            raise RuntimeError(f"{name} launched nothing")
        added = 100 * (ratio(samples, "pitot", "plain") - 1)
        show(name, f"{added:+.1f}%", "<= 2%", added <= 2, f"s: {medians(samples)}")
