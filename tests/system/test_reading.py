"""`pitot report`, `query` and `export`."""

import csv
import io
import json
import math
import os
import random
import re
import statistics
import subprocess
from pathlib import Path

import pytest
from driving import PITOT, SOURCE, TRACE, assert_refused, column, pitot, program, record, report, rows, run, value
from driving import BUILD
from timelines import FORMATS, export

TABLES = {
    "processes": "id run pid host rank command exit_code signal",
    "calls": "id pid tid runtime name start_ns end_ns result process_id",
    "call_args": "call_id position name value",
    "dispatches": "id call_id pid runtime device queue name state queued_ns submit_ns start_ns end_ns suspect_time "
    "grid_x grid_y grid_z group_x group_y group_z process_id device_id",
    "copies": "id call_id pid runtime device queue direction bytes state queued_ns submit_ns start_ns end_ns "
    "suspect_time process_id device_id",
    "allocations": "id call_id pid runtime bytes start_ns end_ns process_id",
    "ranges": "id pid tid name depth start_ns end_ns process_id",
    "counters": "dispatch_id name instance value pass",
    "losses": "pid records reason process_id",
}
MANGLED = "_ZN5outer6kernelILi3EEEvPf"
NAMES = [
    "esc\x1b[2J\x9b\u202e\nline", 'say "hi", \\ \t', "</script>", "=1+2", "-cmd", "@x", "", "\u6838\U0001f642",
    MANGLED, "y" * 65536,
]
READERS = (
    ["report", "{}"], ["query", "{}", "SELECT count(*) FROM calls"], ["export", "{}", "-o", "/dev/null"],
    ["analyze", "{}"], ["diff", "{}", "{}"],
)


def each_reader(trace, status):
    return [pitot(*(part.format(trace) for part in command), status=status) for command in READERS]


def test_the_tables_have_their_fixed_columns():
    record(program("stranger", "names", "k"))
    for table, names in TABLES.items():
        assert set(names.split()) <= set(column(f"SELECT name FROM pragma_table_info('{table}')"))


def test_the_docs_list_each_tables_columns_in_their_order():
    record(program("stranger", "names", "k"))
    page = (SOURCE / "docs" / "columns.md").read_text()
    made = run([BUILD / "src" / "host" / "cli" / "describe" / "pitot-columns-page"]).stdout
    assert page == made, "run: cmake --build build --target columns-page"
    listed = {part.split()[0]: re.findall(r"^\| `(\w+)`", part, re.MULTILINE) for part in page.split("\n## ")[1:]}
    assert listed.keys() >= TABLES.keys()
    for table, names in listed.items():
        assert column(f"SELECT name FROM pragma_table_info('{table}')") == names


def test_the_report_agrees_with_the_tables():
    record(program("commands", "paced", 300))
    (kernel,) = report()["kernels"]
    durations = sorted(column("SELECT end_ns - start_ns FROM dispatches"))
    assert (kernel["name"], kernel["count"], kernel["total_ns"], kernel["share"]) == ("add", 300, sum(durations), 1)
    assert kernel["mean_ns"] == pytest.approx(statistics.mean(durations))
    assert kernel["median_ns"] == pytest.approx(statistics.median(durations), rel=0.01)
    assert kernel["p99_ns"] == pytest.approx(durations[math.ceil(0.99 * 300) - 1], rel=0.01)
    calls = rows("SELECT name, count(*), sum(end_ns - start_ns) FROM calls GROUP BY 1 ORDER BY 3 DESC, 1")
    assert [(each["name"], each["count"], each["total_ns"]) for each in report()["calls"]] == calls


def test_an_unknown_size_is_null_and_an_unknown_outcome_is_counted_for_one_run():
    said = record(program("stranger", "unknowns"), "--repeat", "3").stderr
    summary = report()
    assert {each["direction"]: (each["bytes"], each["bytes_per_second"]) for each in summary["transfers"]} == {
        "to_device": (4096, None), "to_host": (None, None),
    }
    assert summary["memory"] == {
        "allocations": 1, "bytes": None, "peak_bytes": None, "unreleased": 1, "unreleased_bytes": None,
    }
    found = json.loads(pitot("analyze", TRACE, "--format", "json").stdout)["findings"]
    assert [each["bytes"] for each in found if each["rule"] == "leak"] == [None] and " 0 B" not in said
    assert summary["unknown_outcome"]["count"] == 1 and "Unknown outcome: 1 command " in said


def test_the_summary_fits_a_screen():
    summary = record(program("commands", "transfers")).stderr
    assert pitot("report", TRACE).stdout + f"Trace: {TRACE}\n" in summary
    assert summary.partition("Trace: ")[0].count("\n") < 24 and max(map(len, summary.splitlines())) <= 100
    assert re.search(r"^to_host +\d+( +[\d.]+ [num]?s){4} +[\d.]+% +\d+ B +[\d.]+ [kMG]?B/s$", summary, re.MULTILINE)
    assert "more (pitot report --all)" in summary and "clSVMAlloc" in pitot("report", TRACE, "--all").stdout


def test_overlapping_kernels_count_once_and_get_lanes():
    record(program("commands", "out_of_order"), env={"POCL_MAX_PTHREAD_COUNT": "4"})
    busy = end = 0
    for start, stop in rows("SELECT start_ns, end_ns FROM dispatches ORDER BY 1"):
        busy, end = busy + max(0, stop - max(start, end)), max(end, stop)
    summary = report()
    (device,) = summary["devices"]
    assert device["busy_ns"] == busy < summary["kernels"][0]["total_ns"]
    assert device["busy_share"] == pytest.approx(busy / summary["duration_ns"]) and device["busy_share"] <= 1
    for form in FORMATS:
        slices = [each for each in export(form).slices if each.name == "busy"]
        assert sorted((each.start, each.end) for each in slices) == rows(
            "SELECT start_ns, end_ns FROM dispatches ORDER BY 1"
        )
        assert len({each.track for each in slices}) > 1


@pytest.mark.parametrize("form", FORMATS)
def test_a_timeline_has_every_call_command_and_arrow(form):
    record(program("threads", "launchers"))
    timeline = export(form)
    spans = "SELECT name, start_ns, end_ns FROM {}"
    expected = rows(f"{spans.format('calls')} UNION ALL {spans.format('dispatches')}")
    assert sorted((each.name, each.start, each.end) for each in timeline.slices) == sorted(expected)
    launches = rows("SELECT c.start_ns, d.start_ns FROM dispatches d JOIN calls c ON c.id = call_id")
    assert sorted((call.start, kernel.start) for call, kernel in timeline.arrows) == sorted(launches)
    tracks = {each.track for each in timeline.slices}
    assert sorted(name.split()[-1] for _, name in tracks) == ["1", "2", "3"] + ["threads"] * 5


@pytest.mark.parametrize("form", FORMATS)
def test_the_memory_curve_follows_the_allocations(form):
    record(program("commands", "allocations"))
    levels = export(form).levels
    assert [size for _, size in levels] == [4096, 5096, 7096, 10096, 7096, 5096, 1000]
    start = levels[3][0] + 1
    assert export(form, "--from", str(start), "--to", str(levels[4][0])).levels == [(start, 10096), levels[4]]


@pytest.mark.parametrize("form", FORMATS)
def test_a_window_keeps_what_overlaps_it(form):
    record(program("commands", "paced", 50))
    kernels = rows("SELECT start_ns, end_ns FROM dispatches ORDER BY 1")
    timeline = export(form, "--from", f"{kernels[10][1] / 1000:.3f}us", "--to", f"{kernels[20][0]}ns")
    assert sorted((each.start, each.end) for each in timeline.slices if each.name == "add") == kernels[10:21]
    assert len(timeline.arrows) == 10


@pytest.mark.parametrize("form", FORMATS)
def test_unfinished_work_is_on_the_timeline(form):
    record(program("endings", "crash_in_kernel"), status=None)
    timeline = export(form)
    assert [(call.name, kernel.name) for call, kernel in timeline.arrows].count(
        ("clEnqueueNDRangeKernel", "crash")
    ) == 1
    assert [each.name for each in timeline.slices].count("crash") == 1
    start = str(value("SELECT max(start_ns) FROM calls WHERE name = 'clEnqueueNDRangeKernel'") + 1000)
    assert [each.name for each in export(form, "--from", start).slices].count("crash") == 1


@pytest.mark.parametrize("form", FORMATS)
def test_the_images_before_and_after_an_exec_have_their_own_tracks(form):
    record(program("processes", "execs"))
    assert len({each.track[0] for each in export(form).slices}) == 2


def test_names_stay_text_in_every_output():
    summary = record(program("stranger", "names", *NAMES, b"bad\xff\xc0", "z" * 70000)).stderr
    names = [*NAMES, "bad\ufffd\ufffd", "z" * 65531 + "[cut]"]
    assert column("SELECT raw_name FROM dispatches WHERE state = 'done' ORDER BY id") == names
    names[names.index(MANGLED)] = "outer::kernel<3>"
    assert column("SELECT name FROM dispatches WHERE state = 'done' ORDER BY id") == names
    assert {each["name"] for each in report()["kernels"]} == set(names)
    for form in FORMATS:
        assert {each.name for each in export(form).slices} == {*names, "launch"}

    labels = column("SELECT value FROM call_args WHERE name = 'label'")
    assert labels[:9] == NAMES[:9] and re.fullmatch(r"y{3000,4000}\[cut\]", labels[9])
    assert rows("SELECT DISTINCT name, value FROM call_args WHERE position") == [("weight", "0.5"), ("delta", "-3")]

    table = pitot("query", TRACE, "SELECT name, device FROM dispatches").stdout
    for shown in (summary, table, pitot("report", TRACE, "--all").stdout):
        assert "esc\\x1b[2J\\u009b\\u202e\\nline" in shown and not re.search("[\x00-\x09\x0b-\x1f\x9b\u202e]", shown)

    query = [PITOT, "query", TRACE, "SELECT name, -1, grid_x FROM dispatches WHERE state = 'done'", "--format", "CSV"]
    text = subprocess.run(query, check=True, capture_output=True).stdout.decode()
    guarded = ["'" + name if name[:1] in ("=", "-", "@") else name for name in names]
    assert list(csv.reader(io.StringIO(text, newline=""), strict=True))[1:] == [[name, "-1", ""] for name in guarded]
    assert text.startswith("name,-1,grid_x\r\n")


def test_a_query_loads_the_tables_that_it_needs_however_it_names_them():
    record(program("stranger", "names", "k"))
    assert value('\ufeff select COUNT(*)\r\nFROM "Calls"; -- all of them') == 2
    assert value("SELECT count(*) FROM dispatches JOIN calls USING (pid)") == 4
    assert (
        value("WITH d AS (SELECT * FROM dispatches) SELECT count(*) FROM d WHERE call_id IN (SELECT id FROM calls)")
        == 2
    )
    assert (
        pitot("query", TRACE, "SELECT 'a' AS text, 12.5 AS n, NULL AS z").stdout
        == "text     n     z\na     12.5  NULL\n"
    )
    assert json.loads(pitot("query", TRACE, "SELECT * FROM losses", "--format", "json").stdout) == []


@pytest.mark.parametrize("arguments, word", [
    (["query", TRACE, "SELEC 1"], "syntax error"),
    (["query", TRACE, "SELECT * FROM kernels"], "dispatches"),
    (["query", TRACE, "SELECT 1; SELECT 2"], "one statement"),
    (["query", TRACE, "DELETE FROM calls"], "only be read"),
    (["query", TRACE, "VACUUM INTO 'made'"], "only be read"),
    (["query", TRACE, "ATTACH 'made' AS other"], "bad SQL"),
    (["query", TRACE, "SELECT abs(-9223372036854775807 - 1)"], "overflow"),
    (["query", TRACE, ""], "no statement"),
    (["query", TRACE], "SQL"),
    (["report", TRACE, "--format", "xml"], "text|json"),
    (["report", TRACE, "extra"], "extra"),
    (["report", TRACE, "-o", "/dev/full"], "No space"),
    (["export", TRACE], "-o"),
    (["export", TRACE, "--force", "-o", f"{TRACE}/1.stream"], "part of the trace"),
    (["export", TRACE, "-o", "absent/made"], "No such file"),
    (["export", TRACE, "-o", "made", "--from", "1.5"], "1.5s"),
    (["export", TRACE, "-o", "made", "--from", "2s", "--to", "1s"], "later"),
    (["frobnicate"], "frobnicate"),
])
def test_bad_input_gets_one_line(arguments, word):
    record(program("stranger", "names", "k"))
    assert_refused(pitot(*arguments, status=2), word)
    assert os.listdir() == [TRACE]


def test_no_command_succeeds_if_its_stdout_is_full():
    record(program("stranger", "namesakes", "k"))
    Path("v.csv").write_text("name,value\nwork_items,1\n")
    for command in (
        ["eval", "--values", "v.csv", "work_items"], ["counters"], ["--help"], ["--version"], ["report", "--help"],
        ["report", TRACE], ["analyze", TRACE], ["diff", TRACE, TRACE], ["query", TRACE, "SELECT 1"],
        ["export", TRACE, "-o", "-"],
    ):
        assert_refused(run(["sh", "-c", '"$@" >/dev/full', "-", PITOT, *command], status=2), "cannot write 'stdout'")


def test_an_output_is_replaced_only_by_force():
    record(program("stranger", "names", "k"))
    for command in ("report", "export"):
        Path("mine").write_text("mine")
        assert_refused(pitot(command, TRACE, "-o", "mine", status=2), "--force")
        assert Path("mine").read_text() == "mine"
        pitot(command, TRACE, "-o", "mine", "--force")
        assert b"launch" in Path("mine").read_bytes()


def test_what_is_no_trace_is_refused():
    os.mkdir("empty")
    os.mkdir("foreign")
    os.mkdir("newer")
    Path("foreign/0.stream").write_text("something else entirely")
    Path("newer/0.stream").write_bytes(b"PITOTRAC" + (99).to_bytes(8, "little"))
    causes = {
        "absent": "No such file", "empty": "no trace", "foreign/0.stream": "no trace", "foreign": "not a Pitot stream",
        "newer": "version 99",
    }
    for trace, cause in causes.items():
        for result in each_reader(trace, 2):
            assert_refused(result, cause)


def test_a_damaged_trace_is_read_with_a_warning():
    record(program("commands", "paced", 600))
    stream = Path(TRACE, "1.stream")
    whole = stream.read_bytes()
    total = value("SELECT count(*) FROM calls")
    chance = random.Random(1)
    for place in (200, *chance.sample(range(16, len(whole)), 5)):  # the first is among the layouts
        stream.write_bytes(whole[:place])
        assert all("cut short" in result.stderr for result in each_reader(TRACE, 0))
        assert rows("SELECT records, process_id > 0 FROM losses") == [(None, 1)]
        stream.write_bytes(whole[:place] + bytes(64) + whole[place + 64:])
        assert "damaged" in each_reader(TRACE, 0)[0].stderr
        assert rows("SELECT records, reason FROM losses") == [(None, "its stream is damaged")]
        assert total / 2 < value("SELECT count(*) FROM calls") <= total


@pytest.mark.parametrize("number", range(4))
def test_a_missing_stream_is_named_and_is_a_loss(number):
    record(["sh", "-c", '"$@"; "$@"; "$@"; exit', "sh", *program("stranger", "names", "k")])
    os.remove(f"{TRACE}/{number}.stream")
    result = pitot("report", TRACE)
    assert f"{number}.stream' is missing" in result.stderr and "Lost: an unknown number" in result.stdout
    assert [(loss["pid"], loss["records"]) for loss in report()["losses"]] == [(None, None)]


def test_the_ending_of_a_name_chooses_the_format():
    record(program("stranger", "names", "k"))
    for command, name, start in (
        ("report", "r.HTML", b"<!"), ("report", "r.json", b"{"), ("export", "e.json", b"{"), ("export", "e.db", b"SQL"),
    ):
        pitot(command, TRACE, "-o", name)
        assert Path(name).read_bytes().startswith(start)
    pitot("report", TRACE, "--format", "text", "-o", "text.json")
    assert "exited" in Path("text.json").read_text().splitlines()[0]
    assert "write 3s" in pitot("export", TRACE, "--to", "3", "-o", "window").stderr


def test_help_lists_every_command_and_option():
    for command in ("record", "report", "query", "export", "doctor"):
        assert command in pitot("--help").stdout
        assert pitot(command, "--help").stdout.startswith(f"Usage: pitot {command}")
    assert "--exclude-kernel REGEX" in pitot("help", "record").stdout
    assert re.fullmatch(r"pitot \d+\.\d+\.\d+\n", pitot("--version").stdout)
