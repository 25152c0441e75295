"""What a release has fixed: the ABI of libpitot, and that its programs keep working and its traces stay readable."""

import hashlib
import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from driving import LIBDIR, SANITIZE, SOURCE, column, pitot, record, rows, run, value

RELEASED = SOURCE / "tests" / "released"


def abi_changes(baseline):
    if not shutil.which("abidiff") or platform.machine() != "x86_64":
        pytest.skip("needs abidiff, on x86-64")
    Path("now.abi").write_text(run([SOURCE / "scripts" / "describe-abi", LIBDIR / "libpitot.so.1"]).stdout)
    if "<function-decl" not in Path("now.abi").read_text():
        pytest.skip("needs a build with debug information")
    result = run(["abidiff", "--no-added-syms", "--no-default-suppression", baseline, "now.abi"], status=None)
    return result.returncode, result.stdout


def public_symbols(abi):
    """Pairs of a function and its version node."""
    found = re.findall(r"<elf-symbol name='(\w+)' version='([\w.]+)'", Path(abi).read_text())
    return {(name, node) for name, node in found if node != "PITOT_PRIVATE"}


def test_the_abi_has_only_additions_and_those_in_new_nodes():
    status, report = abi_changes(RELEASED / "libpitot.abi")
    assert status == 0, report
    released, now = public_symbols(RELEASED / "libpitot.abi"), public_symbols("now.abi")
    released_nodes = {node for _, node in released}
    assert released and {(name, node) for name, node in now if node in released_nodes} == released


def build_against_the_release(output, *arguments):
    """With its headers, and a stand-in for its library that has the same soname, functions and version node."""
    names = [name for name, node in public_symbols(RELEASED / "libpitot.abi") if node == "PITOT_1"]
    Path("stand_in.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))
    Path("stand_in.map").write_text("PITOT_1 { global: pitot_*; };")
    compiler = os.environ["CC"]
    run([compiler, "-shared", "-fPIC", "stand_in.c", "-Wl,-soname,libpitot.so.1,--version-script=stand_in.map", "-o",
         "stand_in.so"])
    sanitizer = [f"-fsanitize={SANITIZE}"] if SANITIZE else []
    run([compiler, *sanitizer, f"-I{RELEASED}/include-1.0.0", *arguments, "stand_in.so", f"-Wl,-rpath,{LIBDIR}", "-o",
         output])


def test_a_runtime_a_program_and_tools_built_against_the_first_release_give_right_results():
    examples = SOURCE / "examples"
    build_against_the_release("app", examples / "marked_up.c", examples / "tasks.c")
    for tool in ("launch_counter", "kernel_log"):
        build_against_the_release(f"{tool}.so", "-shared", "-fPIC", examples / f"{tool}.c")
    assert run(["./app"]).stderr == ""
    said = record(["./app"], "-q", "--tool", "launch_counter.so", "--tool", "kernel_log.so", "--counters", "tasks_run")
    kernels = rows("SELECT name, end_ns - start_ns FROM dispatches WHERE state = 'done' AND call_id IS NOT NULL")
    assert sorted(name for name, _ in kernels) == ["shade"] * 12 + ["titles"] * 4
    logged = re.findall(r"^(shade|titles) ran for (\d+) ns on workers$", said.stderr, re.MULTILINE)
    assert sorted((name, int(ns)) for name, ns in logged) == sorted(kernels) and "20 kernels ran" in said.stderr
    assert value("SELECT sum(value) FROM counters") == 16
    assert column("SELECT DISTINCT bytes FROM allocations") == [400000]
    assert rows("SELECT name, count(*) FROM ranges GROUP BY 1") == [
        ("credits", 1), ("draw", 4), ("frame", 3), ("movie", 1)
    ]


@pytest.mark.parametrize(
    "released, other",
    [
        ("name='PITOT_COPY_FILL' value='3'", "name='PITOT_COPY_FILL' value='9'"),
        ("layout-offset-in-bits='904'", "layout-offset-in-bits='912'"),
        ("pitot_store_acquire", "pitot_store_take"),
    ],
)
def test_a_break_of_the_abi_would_be_seen(released, other):
    Path("other.abi").write_text((RELEASED / "libpitot.abi").read_text().replace(released, other))
    status, report = abi_changes("other.abi")
    assert status & 4 and report


def digest(trace, sql):
    found = rows(sql, str(trace))
    return [len(found), hashlib.sha256(json.dumps(sorted(found, key=repr)).encode()).hexdigest()[:16]]


@pytest.mark.parametrize("trace", sorted(RELEASED.glob("*.pitot")), ids=lambda path: path.stem)
def test_a_released_trace_reads_whole(trace):
    """The file beside it has the count and the digest of the rows that each query gave at the release."""
    expected = json.loads(trace.with_suffix(".json").read_text())
    assert {sql: digest(trace, sql) for sql in expected} == expected
    for command in (["report"], ["analyze"], ["diff", trace], ["export", "-o", "timeline"]):
        warnings = pitot(command[0], trace, *command[1:]).stderr
        assert "damaged" not in warnings and "cut" not in warnings
