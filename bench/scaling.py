"""How each command grows when a program has ten times as many of something."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from answers import GROUPING
from measuring import Samples, Setup, interleave, medians, ratio, show

MAX_GROWTH = 12
LAUNCHES = 400_000  # in the smaller trace, which so is larger than any window that a command keeps
SLACK_MIB = 2
NAME_LIMITS_MIB = {300_000: 128, 1_000_000: 256}


@dataclass(frozen=True)
class Shape:
    scenario: str  # of the synthetic runtime
    count: int  # in the smaller trace
    flags: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


SHAPES = {
    "range names": Shape("steps", 100_000),
    "kernel names": Shape("kernels", 30_000),
    "overlapping ranges": Shape("requests", 20_000),
    "overlapping kernels": Shape("overlapping", 20_000),
    "threads": Shape("threads", 3_000),
    "processes": Shape("processes", 200),
    "queues": Shape("queues", 20_000),
    "allocations": Shape("spike", 100_000),
    "sizes of allocation": Shape("buffers", 2_000, arguments=("20", "sizes")),
    "stacks": Shape("stacks", 5_000, flags=("--stacks",)),
}


def commands(trace: Path, output: Path) -> dict[str, list[str | Path]]:
    return {
        "report": ["report", trace],
        "report --format html": ["report", trace, "--format", "html", "-o", os.devnull],
        "analyze": ["analyze", trace],
        "diff": ["diff", trace, trace],
        "query": ["query", trace, GROUPING],
        "export": ["export", trace, "-o", os.devnull],
        "export --format chrome": ["export", trace, "--format", "chrome", "-o", os.devnull],
        "export --format sqlite": ["export", trace, "--format", "sqlite", "--force", "-o", output / "database"],
        "export --format parquet": ["export", trace, "--format", "parquet", "--force", "-o", output / "parquet"],
        "export --format rocprof-csv": ["export", trace, "--format", "rocprof-csv", "--force", "-o", output / "csv"],
    }


def show_growth(setup: Setup, name: str, lines: dict[str, list[str | Path]], rounds: int) -> dict[str, float]:
    """Gives the peak MiB at each size."""
    peaks: dict[str, float] = {}

    def measure(size: str) -> float:
        seconds, peaks[size] = setup.time_command(*lines[size])
        return seconds

    samples: Samples = {}
    interleave({size: partial(measure, size) for size in lines}, rounds, samples)
    growth = ratio(samples, "large", "small")
    detail = f"s: {medians(samples)}; {peaks['large']:.0f} MiB"
    show(name, f"{growth:.1f}x", f"<= {MAX_GROWTH}x", growth <= MAX_GROWTH, detail)
    return peaks


def record_with_ranges(setup: Setup, name: str, count: int) -> Path:
    trace = setup.scratch / f"{name}.pitot"
    record = [setup.pitot, "record", "-q", "-o", str(trace), setup.program("opencl_loop"), "marked-launches", "100"]
    subprocess.run(record, input=f"{count}\n", text=True, check=True, stdout=subprocess.DEVNULL)
    return trace


def launches(setup: Setup) -> None:
    sizes = {"small": LAUNCHES, "large": 10 * LAUNCHES}
    lines = {size: commands(record_with_ranges(setup, size, count), setup.scratch) for size, count in sizes.items()}
    for name in lines["small"]:
        rounds = 1 if "sqlite" in name or "csv" in name else setup.rounds(3)
        peaks = show_growth(setup, f"launches: {name}", {size: lines[size][name] for size in sizes}, rounds)
        is_flat = peaks["large"] <= peaks["small"] + SLACK_MIB
        show("  its memory", f"{peaks['large']:.1f} MiB", f"<= {peaks['small']:.1f} + {SLACK_MIB}", is_flat)


def commands_of_shape(setup: Setup, shape: Shape, count: int) -> dict[str, list[str | Path]]:
    """The first makes the trace."""
    trace = setup.scratch / f"{shape.scenario}-{count}.pitot"
    program = [setup.program("synthetic"), shape.scenario, str(count), *shape.arguments]
    return {"record": ["record", "--force", *shape.flags, "-o", trace, *program], **commands(trace, setup.scratch)}


def shapes(setup: Setup) -> None:
    for title, shape in SHAPES.items():
        sizes = {"small": shape.count, "large": 10 * shape.count}
        lines = {size: commands_of_shape(setup, shape, count) for size, count in sizes.items()}
        for name in lines["small"]:
            show_growth(setup, f"{title}: {name}", {size: lines[size][name] for size in sizes}, setup.rounds(3))
        for trace in setup.scratch.glob(f"{shape.scenario}-*.pitot"):
            setup.report(trace)
            shutil.rmtree(trace)


def names(setup: Setup) -> None:
    for count, limit_mib in NAME_LIMITS_MIB.items():
        for name, line in commands_of_shape(setup, SHAPES["range names"], count).items():
            seconds, peak_mib = setup.time_command(*line)
            show(f"{count:,} names: {name}", f"{peak_mib:.0f} MiB", f"<= {limit_mib}", peak_mib <= limit_mib,
                 f"{seconds:.2f} s")
