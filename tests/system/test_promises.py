"""What a release has fixed: the ABI of libpitot, and that its traces stay readable."""

import hashlib
import json
import platform
import shutil
from pathlib import Path

import pytest
from driving import LIBDIR, SOURCE, pitot, rows, run

RELEASED = SOURCE / "tests" / "released"


def abi_changes(baseline):
    if not shutil.which("abidiff") or platform.machine() != "x86_64":
        pytest.skip("needs abidiff, on x86-64")
    Path("now.abi").write_text(run([SOURCE / "scripts" / "describe-abi", LIBDIR / "libpitot.so.1"]).stdout)
    if "<function-decl" not in Path("now.abi").read_text():
        pytest.skip("needs a build with debug information")
    result = run(["abidiff", "--no-added-syms", "--no-default-suppression", baseline, "now.abi"], status=None)
    return result.returncode, result.stdout


def test_the_abi_is_as_released():
    status, report = abi_changes(RELEASED / "libpitot.abi")
    assert status == 0, report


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
