"""What the SDK costs, beside a plain call, LTTng-UST, a mutex and mimalloc."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

from measuring import Samples, Setup, interleave, medians, ratio, show

ROUNDS = 31


class Loops:
    """One live sdk_loop."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def loop(self, name: str, count: int) -> Callable[[], float]:
        def run() -> float:
            assert self.process.stdin and self.process.stdout
            print(name, count, file=self.process.stdin, flush=True)
            return float(self.process.stdout.readline())

        return run


@contextlib.contextmanager
def loops(*command: str) -> Iterator[Loops]:
    live = Loops(list(command))
    yield live
    live.process.communicate()


def compare(setup: Setup, ours: Callable[[], float], theirs: Callable[[], float]) -> Samples:
    samples: Samples = {}
    interleave({"pitot": ours, "other": theirs}, 1, {})
    interleave({"pitot": ours, "other": theirs}, setup.rounds(ROUNDS), samples)
    return samples


def show_speedup(measure: str, samples: Samples, wanted: float) -> None:
    speedup = ratio(samples, "other", "pitot")
    show(measure, f"{speedup:.2f}x as fast", f">= {wanted}x", speedup >= wanted, f"ns: {medians(samples)}")


@contextlib.contextmanager
def lttng_session(setup: Setup) -> Iterator[None]:
    """With a daemon of its own, unless one is running. Its trace goes to disk, as Pitot's does."""

    def lttng(*arguments: str) -> int:
        return subprocess.run(["lttng", "--no-sessiond", *arguments], capture_output=True).returncode

    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"]) if lttng("list") else None
    session = f"pitot-bench-{os.getpid()}"
    try:
        while daemon and daemon.poll() is None and lttng("list"):
            time.sleep(0.1)
        lttng("create", session, "--output", str(setup.scratch / "lttng"))
        lttng("enable-event", "--session", session, "--userspace", "pitot_bench:range")
        lttng("start", session)
        yield
    finally:
        lttng("destroy", session)
        if daemon:
            daemon.terminate()
            daemon.wait()


def measure_ranges(setup: Setup) -> None:
    program = setup.program("sdk_loop")
    trace = setup.scratch / "ranges.pitot"
    with lttng_session(setup), loops(program) as plain:
        with loops(setup.pitot, "record", "-q", "-o", str(trace), program) as traced:
            samples = compare(setup, traced.loop("pitot_range", 1_000_000), plain.loop("lttng_range", 200_000))
    setup.report(trace)
    show_speedup("a recorded range, against LTTng-UST", samples, 2.5)


def run(setup: Setup) -> None:
    with loops(setup.program("sdk_loop")) as plain:
        for name, measure in (("table_call", "a call through a table"), ("marker_call", "a marker")):
            samples = compare(setup, plain.loop(name, 10_000_000), plain.loop("plain_call", 10_000_000))
            added = statistics.median(ours - other for ours, other in zip(samples["pitot"], samples["other"]))
            show(f"{measure}, with no tool", f"{added:+.2f} ns", "<= 1 ns", added <= 1, f"ns: {medians(samples)}")
        for case in ("pair", "batch", "across"):
            samples = compare(setup, plain.loop(f"pool_{case}", 3_000_000), plain.loop(f"mimalloc_{case}", 3_000_000))
            show_speedup(f"the pool against mimalloc: {case}", samples, 1)
        samples = compare(setup, plain.loop("store_hit", 3_000_000), plain.loop("map_hit", 3_000_000))
        show_speedup("a hit in the store, against a locked map", samples, 1)

    with loops(setup.program("sdk_loop_with_tool")) as tool:
        tool.loop("marker_call", 1)()  # starts the tool
        for threads in (2, 8):
            count = 2_000_000 // threads
            samples = compare(setup, tool.loop(f"buffer_{threads}", count), tool.loop(f"mutex_{threads}", count))
            show_speedup(f"buffer writes on {threads} threads, against a mutex", samples, 2.5)
    measure_ranges(setup)
