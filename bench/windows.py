"""What a window of a large trace costs beside the whole, and how fast the whole is written as Parquet."""

import json
import statistics
import subprocess
from pathlib import Path

from answers import record_loop
from measuring import Samples, Setup, interleave, medians, ratio, show
from tracing import LAUNCHES

PARQUET_RATE = 5
PARQUET_MIB = 256


def duration_ns(setup: Setup, trace: Path) -> int:
    output = subprocess.run([setup.pitot, "report", trace, "--format", "json"], check=True, stdout=subprocess.PIPE)
    return int(json.loads(output.stdout)["duration_ns"])


def measure_window(setup: Setup, trace: Path, name: str, length_ns: int, limit: float) -> None:
    middle_ns = duration_ns(setup, trace) // 2
    window = ["--from", str(middle_ns), "--to", str(middle_ns + length_ns)]
    variants = {
        "whole": lambda: setup.time_command("report", trace)[0],
        "window": lambda: setup.time_command("report", trace, *window)[0],
    }
    samples: Samples = {}
    interleave(variants, setup.rounds(7), samples)
    share = ratio(samples, "window", "whole")
    show(name, f"{share:.1%}", f"<= {limit:.0%}", share <= limit, f"s: {medians(samples)}")


def measure_parquet(setup: Setup, trace: Path) -> None:
    export: list[str | Path] = ["export", trace, "--format", "parquet", "--force", "-o", setup.scratch / "tables"]
    runs = [setup.time_command(*export) for _ in range(setup.rounds(5))]
    rate = setup.count_records(trace) / statistics.median(seconds for seconds, _ in runs) / 1e6
    mib = max(mib for _, mib in runs)
    show("export --format parquet", f"{rate:.1f} M/s", f">= {PARQUET_RATE} M/s", rate >= PARQUET_RATE)
    show("  its memory", f"{mib:.0f} MiB", f"<= {PARQUET_MIB} MiB", mib <= PARQUET_MIB)


def run(setup: Setup) -> None:
    trace = record_loop(setup, LAUNCHES, 3_000_000)
    measure_window(setup, trace, "a window of 1 ms of 3 million launches", 1_000_000, 0.3)
    measure_parquet(setup, trace)
    trace = record_loop(setup, LAUNCHES, 25_000_000)
    measure_window(setup, trace, "a window of 0.1% of 50 million records", duration_ns(setup, trace) // 1000, 0.05)
