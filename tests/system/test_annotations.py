"""Amendments, attributes, dependencies and series, from a runtime to the tables and the timelines."""

import json
import signal

import pytest
from driving import BUILD, TRACE, Live, column, lost, pitot, program, record, record_like_control, rows, value
from driving import wait_until
from timelines import FORMATS, export

SPANS = """(SELECT id, name FROM dispatches UNION ALL SELECT id, direction FROM copies
            UNION ALL SELECT id, 'allocation' FROM allocations UNION ALL SELECT id, name FROM ranges
            UNION ALL SELECT id, name FROM calls)"""
LINKS = f"""SELECT owner.name, earlier.name AS earlier FROM dependencies d LEFT JOIN {SPANS} owner ON owner.id = d.id
            LEFT JOIN {SPANS} earlier ON earlier.id = after_id ORDER BY d.id"""
OWNED = f"""SELECT coalesce(kernel, owner.name), a.name, value FROM attributes a
            LEFT JOIN {SPANS} owner ON owner.id = owner_id ORDER BY 1, 2, 3"""
LEVELS = "SELECT value FROM series ORDER BY time_ns"


def everything(*window):
    def ask(sql):
        answer = json.loads(pitot("query", TRACE, sql, "--format", "json", *window).stdout)
        return [tuple(row.values()) for row in answer]

    return ask(OWNED), ask(LINKS), [level for level, in ask(LEVELS)]


def test_the_example_has_rows_of_each_kind():
    record_like_control([BUILD / "examples" / "pipeline"])
    owned = [("decode", "format", "av1"), ("decode", "frame", 0), ("decode", "frame", 1)]
    assert everything() == (owned, [("decode", "to_device")] * 2, [1, 2])
    assert column("SELECT bytes FROM copies") == [4096] * 2


def test_an_attribute_keeps_its_type():
    record_like_control(program("annotated", "types"))
    found = {name: rest for name, *rest in rows("SELECT name, value, type FROM attributes")}
    text, _ = found.pop("long")
    assert text.endswith("x[cut]") and len(text) > 3500
    assert found == {
        "signed": [-3, "integer"], "zero": [0, "integer"], "huge": [str(2**64 - 1), "text"],
        "least": [str(-2**63), "text"], "handle": ["0xab", "text"], "flags": ["0x5", "text"], "real": [0.25, "real"],
        "nan": [None, "real"], "text": ['a "b"\ufffd', "text"], "empty": ["", "text"], "null": [None, "text"],
    }


def test_every_kind_of_owner_has_its_rows():
    record_like_control(program("annotated", "owners"))
    assert rows(OWNED) == [
        ("allocation", "of", "allocation"), ("k", "of", "dispatch"), ("k", "of", "kernel"), ("mark", "domain", 7),
        ("mark", "of", "mark"), ("pushed", "of", "pushed"), ("started", "of", "started"), ("to_device", "of", "copy"),
    ]
    assert rows("SELECT value, owner_id FROM attributes WHERE kernel IS NOT NULL") == [("kernel", None)]
    assert dict(rows("SELECT name, domain FROM ranges")) == {"pushed": None, "started": "mine", "mark": None}
    assert rows(LINKS) == [("k", "to_device"), ("wait", "k")]


def test_an_amendment_changes_only_what_it_sets():
    record(program("annotated", "owners"))
    assert rows("SELECT grid_x, grid_y, group_x FROM dispatches ORDER BY id") == [(16, 2, 2), (8, 1, 2)]
    assert rows("SELECT bytes, queue IN (SELECT queue FROM dispatches) FROM copies") == [(100, 1)]


def test_a_series_is_a_table_and_a_curve():
    record_like_control(program("annotated", "series"))
    chip = value("SELECT device_id FROM dispatches")
    points = rows("SELECT name, device_id, value, time_ns FROM series ORDER BY time_ns")
    assert [point[:3] for point in points] == [
        ("heat", chip, 0), ("heat", chip, 60.5), ("heat", chip + 1, -4), ("depth", None, 3), ("depth", None, None)
    ]
    first, last = column("SELECT start_ns FROM ranges ORDER BY 1")
    assert 0 < points[0][3] <= first <= points[1][3] and points[-1][3] <= last
    for form in FORMATS:
        drawn = sorted(export(form).metrics, key=lambda each: each[1])
        assert [each[1:] for each in drawn] == [(time, level) for _, _, level, time in points[:-1]]
        assert [each[0] for each in drawn] == [*["heat (chip, device 1)"] * 2, "heat (idle, device 2)", "depth"]


MIDDLE = [("b", "number", 1), ("b", "place", 1), ("middle", "number", 1)]


def test_rows_go_with_their_owner_in_a_window():
    record(program("annotated", "steps"))
    (start, end), = rows("SELECT start_ns, end_ns FROM ranges WHERE name = 'middle'")
    window = ["--from", f"{start - 20_000_000}ns", "--to", f"{end + 20_000_000}ns"]
    assert everything(*window) == (MIDDLE, [("b", None), ("wait", "b")], [1])
    assert everything("--range", "middle") == (MIDDLE, [("wait", "b")], [1])
    assert len(rows(OWNED)) == 9 and len(rows(LINKS)) == 5


@pytest.mark.parametrize("arguments, flags", [([], ["--range", "middle"]), (["pausing"], ["--paused"])])
def test_nothing_is_left_of_what_began_in_a_pause(arguments, flags):
    record(program("annotated", "steps", *arguments), *flags)
    assert everything() == (MIDDLE, [("wait", "b")], [1])


def test_nothing_is_left_of_what_is_filtered_out():
    record(program("annotated", "steps"), "--exclude-kernel", "b", "--no-calls")
    owned, links, levels = everything()
    assert {owner for owner, *_ in owned} == {"a", "c", "edge", "middle"} and links == [] and levels == [0, 1, 2]
    record(program("annotated", "steps"), "--runtime", "opencl")
    assert everything() == ([("edge", "number", 0), ("edge", "number", 2), ("middle", "number", 1)], [], [])


def test_nothing_is_left_of_a_launch_that_is_cancelled_after_it_was_stored():
    with Live(program("annotated", "cancelled")) as live:
        live.meet("open")
        owned = [("refused", "number", 0), ("refused", "place", 0)]
        wait_until(lambda: everything() == (owned, [("refused", "first"), ("last", "refused")], []))
        live.go_on()
        live.wait()
    assert everything() == everything("--from", "1us") == ([], [], [])


def test_a_kill_loses_nothing_of_what_is_unfinished():
    record(program("annotated", "killed"), status=128 + signal.SIGKILL)
    owned = [("k", "number", 0), ("k", "number", 1), ("k", "place", 0), ("range", "number", 2)]
    assert everything() == (owned, [("k", "k")], [0])
    assert rows("SELECT domain, end_ns FROM ranges") == [("mine", None)]


def test_the_child_of_a_fork_has_its_own_rows_and_its_kernels_attributes():
    record(program("annotated", "forked"))
    sql = "SELECT name, value FROM attributes WHERE process_id = {} ORDER BY 1, 2"
    parent, child = column("SELECT process_id FROM dispatches GROUP BY 1 ORDER BY count(*) DESC")
    assert rows(sql.format(parent)) == [*(("number", i) for i in range(4)), ("place", 0)]
    assert rows(sql.format(child)) == [("number", 4), ("number", 5), ("place", 0)]
    assert dict(rows("SELECT process_id, count(*) FROM dependencies GROUP BY 1")) == {parent: 2, child: 1}


def test_threads_keep_their_rows_apart():
    record(program("annotated", "threads", 4, 3000))
    assert rows("SELECT name, count(*), count(DISTINCT value) FROM attributes GROUP BY 1") == [
        ("number", 12000, 12000), ("place", 1, 1)
    ]
    numbers = dict(rows("SELECT owner_id, value FROM attributes"))
    links = rows("SELECT id, after_id FROM dependencies")
    assert [numbers[own] - numbers[after] for own, after in links] == [1] * 4 * 2999
    assert value("SELECT count(DISTINCT value) FROM series") == 12000 and lost() == 0


def test_a_full_buffer_loses_only_what_it_counts():
    steps = 30000
    with Live(program("annotated", "burst", steps)) as live:
        live.meet("between")
        live.recorder.send_signal(signal.SIGSTOP)
        live.go_on()
        live.meet("after")
        live.recorder.send_signal(signal.SIGCONT)
        live.go_on()
        live.wait()
    dispatches, ends, attributes, dependencies, points = (
        value(f"SELECT count(*) FROM {table}")
        for table in ("dispatches", "dispatches WHERE state = 'done'", "attributes", "dependencies", "series")
    )
    assert dispatches < steps and value("SELECT max(value) FROM attributes") == attributes - 1
    of_the_kept = (dispatches - ends) + (dispatches - attributes) + (dispatches - 1 - dependencies)
    assert lost() == (steps - dispatches) + (steps - points) + of_the_kept


def test_an_attribute_that_has_a_column_goes_there_even_if_its_span_never_ends():
    with Live(program("annotated", "field", "shared_bytes")) as live:
        live.meet("open")
        wait_until(lambda: value("SELECT count(*) FROM dispatches WHERE name = 'hung'") == 1)
        live.go_on()
        live.wait(128 + signal.SIGKILL)
    assert rows("SELECT name, state, shared_bytes FROM dispatches ORDER BY id") == [
        ("without", "done", None), ("of_kernel", "done", 32), ("of_kernel", "unfinished", 32), ("replaced", "done", 0),
        ("misfit", "done", None), ("hung", "unfinished", -7),
    ]
    assert rows(OWNED) == [("misfit", "shared_bytes", 2**63 - 1), ("misfit", "shared_bytes", "0x1")]
    events = json.loads(pitot("export", TRACE, "--format", "chrome", "-o", "/dev/stdout").stdout)["traceEvents"]
    assert [each["args"]["shared_bytes"] for each in events if each.get("name") == "replaced"] == [0]
