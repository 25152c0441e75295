"""This build beside a release, each on its own trace of the same program. PITOT_BENCH_RELEASE names that release's
build directory, made with -DPITOT_BENCH=ON."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from answers import GROUPING, record_loop
from measuring import Samples, Setup, interleave, medians, ratio, show
from tracing import CALLS, CALLS_ON_TWO, LAUNCHES, WAITED_LAUNCHES, Loop, Worker, bytes_per_operation

LAUNCH_COUNT = 3_000_000
COMMANDS = {
    "report": (["report"], 2.5),
    "analyze": (["analyze"], 2),
    "report --format html": (["report", "--format", "html", "-o", os.devnull], 2),
    "query, grouping the dispatches": (["query", GROUPING], 3),
}
SIZE_LIMIT = 1.1


def sides(setup: Setup) -> dict[str, Setup]:
    build = os.environ.get("PITOT_BENCH_RELEASE")
    if not build:
        print("No comparison with a release: PITOT_BENCH_RELEASE is not set")
        return {}
    (setup.scratch / "release").mkdir(exist_ok=True)
    return {"this": setup, "release": replace(setup, build=Path(build).resolve(), scratch=setup.scratch / "release")}


def compare_command(setups: Mapping[str, Setup], traces: Mapping[str, Path], name: str) -> None:
    (command, *options), target = COMMANDS[name]
    peaks: dict[str, float] = {}

    def measure(side: str) -> float:
        seconds, peaks[side] = setups[side].time_command(command, traces[side], *options)
        return seconds

    samples: Samples = {}
    interleave({side: partial(measure, side) for side in setups}, setups["this"].rounds(9), samples)
    gain = ratio(samples, "release", "this")
    detail = f"s: {medians(samples)}; {peaks['this']:.0f} MiB"
    show(name, f"{gain:.1f}x as fast", f">= {target}x", gain >= target, detail)


def reading(setup: Setup) -> None:
    setups = sides(setup)
    traces = {side: record_loop(each, LAUNCHES, LAUNCH_COUNT) for side, each in setups.items()}
    for name in COMMANDS if setups else ():
        compare_command(setups, traces, name)


def compare_loop(setups: Mapping[str, Setup], loop: Loop) -> None:
    samples: Samples = {}
    sizes: Samples = {}
    for _ in range(setups["this"].rounds(loop.processes)):
        workers = {side: Worker(setup, loop, "pitot") for side, setup in setups.items()}
        runs = {side: worker.run for side, worker in workers.items()}
        interleave(runs, 1, {})
        interleave(runs, loop.rounds, samples)
        for side, worker in workers.items():
            worker.close()
            sizes.setdefault(side, []).append(bytes_per_operation(setups[side], loop, worker))
            shutil.rmtree(worker.trace)
    cost, size = ratio(samples, "this", "release"), ratio(sizes, "this", "release")
    show(loop.measure, f"{cost:.2f}x release", "<= 1x", cost <= 1, f"ns: {medians(samples)}")
    show("  its trace", f"{size:.2f}x release", f"<= {SIZE_LIMIT}x", size <= SIZE_LIMIT, f"bytes: {medians(sizes)}")


def recording(setup: Setup) -> None:
    setups = sides(setup)
    for loop in (CALLS, CALLS_ON_TWO, LAUNCHES, WAITED_LAUNCHES) if setups else ():
        compare_loop(setups, loop)
