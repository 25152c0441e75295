"""The SQLite export, rocprofv3's CSV files, and what holds for every export of tables."""

import contextlib
import csv
import os
import resource
import sqlite3
import statistics
from pathlib import Path

import pytest
from driving import BUILD, TRACE, assert_refused, column, pitot, program, record, record_heat, rows, value

TABLES = "processes calls call_args dispatches copies allocations ranges counters losses".split()
RESOURCES = "LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count"
API = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"
STATS = "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev"
HEADERS = {
    "opencl_api_trace": API,
    "marker_api_trace": API,
    "kernel_trace": "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,"
    f"Start_Timestamp,End_Timestamp,{RESOURCES},Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,"
    "Grid_Size_X,Grid_Size_Y,Grid_Size_Z",
    "memory_copy_trace": "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,"
    "Start_Timestamp,End_Timestamp",
    "counter_collection": "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,"
    f"Kernel_Name,Workgroup_Size,{RESOURCES},Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp",
    **{f"{stem}_stats": STATS for stem in ("opencl_api", "marker_api", "kernel", "memory_copy")},
}


def export(form, *flags, path="out", **options):
    return pitot("export", TRACE, "--format", form, "-o", path, *flags, **options)


def cells(stem, *columns):
    """This reader makes a number of each bare cell, and refuses bare text."""
    with open(f"out/{stem}.csv", newline="", encoding="utf-8") as file:
        table = csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC, strict=True)
        return [tuple(None if row[name] == "" else row[name] for name in columns) for row in table]


def test_the_database_holds_what_query_gives():
    record([BUILD / "examples" / "marked_up"], "--counters", "tasks_run")
    export("sqlite")
    with contextlib.closing(sqlite3.connect("out")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
        assert set(tables) >= set(TABLES)
        for table in tables:
            assert database.execute(f"SELECT * FROM {table}").fetchall() == rows(f"SELECT * FROM {table}")
    assert value("SELECT count(*) FROM counters") > 0


@pytest.mark.parametrize("form", ["sqlite", "parquet", "rocprof-csv"])
def test_an_export_replaces_nothing_without_force(form):
    record(program("stranger", "names", "k"))
    kept = Path({"sqlite": "out", "parquet": "out/calls.parquet", "rocprof-csv": "out/kernel_trace.csv"}[form])
    kept.parent.mkdir(exist_ok=True)
    kept.write_text("mine")
    assert_refused(export(form, status=2), "--force")
    assert_refused(export(form, path="-", status=2), "stdout")
    assert kept.read_bytes() == b"mine"
    export(form, "--force")
    assert kept.read_bytes().startswith((b"SQLite format 3", b"PAR1", b'"Kind"'))


@pytest.mark.parametrize("form", ["sqlite", "parquet", "rocprof-csv"])
def test_an_export_that_does_not_fit_leaves_no_file(form):
    record_heat()
    limit = 3000 if form == "parquet" else 50000
    result = export(form, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert_refused(result, "cannot write")
    assert not [path for path in Path().rglob("*") if path.is_file() and TRACE not in path.parts]


def test_a_query_gets_each_column_wherever_it_names_it():
    record([BUILD / "examples" / "marked_up"])
    export("sqlite")
    with contextlib.closing(sqlite3.connect("out")) as database:
        for sql in (
            "SELECT rowid, Queue FROM dispatches WHERE state = 'done' ORDER BY -end_ns",
            "SELECT count(*) FROM calls JOIN ranges USING (tid)",
            "SELECT count(*) FROM dispatches NATURAL JOIN (SELECT pid FROM processes)",
            "SELECT sum(tid) OVER (PARTITION BY name ORDER BY start_ns) FROM calls",
            "WITH c AS (SELECT * FROM calls) SELECT count(*) FILTER (WHERE end_ns > 0) FROM c GROUP BY name",
            "SELECT (SELECT name FROM calls WHERE calls.id = call_id) FROM dispatches",
            "SELECT count(*) FROM call_args a WHERE (a.call_id, a.position, a.name, a.value) IN call_args",
        ):
            expected = database.execute(sql).fetchall()
            assert rows(sql) == expected and expected[0][-1], sql


def test_rocprof_files_have_its_names_and_columns_and_the_rows_of_the_tables():
    record_heat()
    export("rocprof-csv")
    assert sorted(os.listdir("out")) == sorted(f"{stem}.csv" for stem in HEADERS)
    for stem, header in HEADERS.items():
        assert Path(f"out/{stem}.csv").read_bytes().split(b"\n")[0].decode() == '"' + header.replace(",", '","') + '"'

    times = ("Start_Timestamp", "End_Timestamp")
    assert sorted(cells("opencl_api_trace", "Correlation_Id", "Domain", "Function", "Thread_Id", *times)) == rows(
        "SELECT id, 'OPENCL_API', name, tid, start_ns, end_ns FROM calls ORDER BY id")
    assert sorted(cells("kernel_trace", "Correlation_Id", "Kernel_Name", "Grid_Size_Y", "VGPR_Count", *times)) == rows(
        "SELECT call_id, name, grid_y, NULL, start_ns, end_ns FROM dispatches ORDER BY call_id")
    copies = cells("memory_copy_trace", "Direction", "Destination_Agent_Id", *times)
    assert sorted(row[2:] for row in copies if row[:2] == ("MEMORY_COPY_DEVICE_TO_HOST", "Agent 0")) == rows(
        "SELECT start_ns, end_ns FROM copies WHERE direction = 'to_host' ORDER BY 1")
    assert all(agent != "Agent 0" for (agent,) in cells("kernel_trace", "Agent_Id"))

    spans = column("SELECT end_ns - start_ns FROM dispatches WHERE name = 'diffuse'")
    share = 100 * sum(spans) / value("SELECT sum(end_ns - start_ns) FROM dispatches")
    assert cells("kernel_stats", *STATS.split(","))[0] == pytest.approx(
        ("diffuse", len(spans), sum(spans), statistics.mean(spans), share, min(spans), max(spans),
         statistics.stdev(spans)))


def test_a_window_cuts_the_rocprof_files():
    record(program("counted", "faults", 64, 128), "--counters", "work_items")
    last_id, start_ns = rows("SELECT id, start_ns FROM dispatches ORDER BY start_ns")[-1]
    export("rocprof-csv", "--from", str(start_ns))
    assert cells("kernel_trace", "Dispatch_Id") == cells("counter_collection", "Dispatch_Id") == [(last_id,)]


def test_rocprof_counters_and_markers_are_those_of_the_tables():
    record([BUILD / "examples" / "marked_up"], "--counters", "tasks_run")
    export("rocprof-csv")
    counted = cells("counter_collection", "Dispatch_Id", "Correlation_Id", "Counter_Name", "Counter_Value")
    assert counted and sorted(counted) == rows(
        "SELECT id, call_id, counters.name, sum(value) FROM counters JOIN dispatches ON id = dispatch_id GROUP BY id")
    marked = cells("marker_api_trace", "Correlation_Id", "Function", "Start_Timestamp", "End_Timestamp")
    assert marked and sorted(marked) == rows("SELECT id, name, start_ns, end_ns FROM ranges ORDER BY id")


def test_names_stay_text_in_the_rocprof_files():
    names = ['a "b", c', "two\nlines", "12", "z" * 60000]
    record(program("stranger", "names", *names, "=1+1", b"bad\xff"))
    export("rocprof-csv")
    assert {name for (name,) in cells("kernel_stats", "Name")} == {*names, "'=1+1", "bad\ufffd"}
