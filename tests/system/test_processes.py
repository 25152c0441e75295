"""Children, threads and long runs."""

import bisect
import os
import pty
import re
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from driving import COUNTED_CALLS, PITOT, SANITIZE, TRACE, Live, column, lost, program, record, record_command
from driving import BUILD, LIBDIR, assert_refused
from driving import need_opencl, pitot, record_like_control, report, rows, run, value, wait_until

BY_PROCESS = """
    SELECT count(*), exit_code FROM calls JOIN processes USING (process_id) WHERE name = 'clGetPlatformInfo'
    GROUP BY process_id ORDER BY 1"""


def test_forks_before_and_after_the_runtime_starts_have_a_stream_each():
    record(program("processes", "forks"))
    assert rows(BY_PROCESS) == [(10, 4), (30, 5), (40, 0)]
    assert rows("SELECT count(*), count(DISTINCT pid) FROM processes") == [(3, 3)]
    assert value("SELECT count(*) FROM calls WHERE tid != pid") == 0


def test_what_a_parent_began_does_not_end_in_its_child():
    record(program("processes", "child_releases_parents_buffer"))
    assert rows("SELECT bytes, end_ns FROM allocations") == [(4096, None)]


def test_an_exec_starts_a_new_image_of_the_same_pid():
    record(program("processes", "execs"))
    assert rows(BY_PROCESS) == [(10, None), (20, 0)]
    assert rows("SELECT count(*), count(DISTINCT pid) FROM processes") == [(2, 1)]


def test_programs_in_one_shell_line_share_one_timeline():
    calls = program("processes", "calls")[0]
    record(["sh", "-c", '"$0" calls 10; "$0" calls 20; exit 6', calls], status=6)
    assert rows(BY_PROCESS) == [(10, 0), (20, 0)]
    assert rows("SELECT exit_code FROM processes WHERE command LIKE 'sh -c %'") == [(6,)]
    first, second = rows("SELECT min(start_ns), max(end_ns) FROM calls GROUP BY process_id")
    assert 0 < first[0] < first[1] < second[0]


def test_closing_every_descriptor_loses_nothing():
    record(program("processes", "closes_descriptors"))
    assert (value(COUNTED_CALLS), lost()) == (200_010, 0)


def test_a_daemon_is_waited_for_but_not_for_ever():
    record(program("processes", "short_daemon"))
    assert rows(BY_PROCESS) == [(20, 0)]
    with Live(program("processes", "daemon_until_told")) as live:
        live.meet("daemon")
        assert "still running" in live.wait()
        live.go_on()
        assert live.recorder.stdout.readline() == "daemon done\n"
    assert rows(BY_PROCESS) == [(10, 0), (20, None)]
    assert rows("SELECT records, reason FROM losses") == [(None, "descendants of the program outlasted the recording")]


def test_a_child_that_the_recorder_inherits_is_not_the_programs():
    script = 'exec "$@" > >(exec cat)'
    assert run(["bash", "-c", script, "-", *record_command(program("processes", "short_daemon"), "-q")]).stderr == ""
    assert rows(BY_PROCESS) == [(20, 0)]


def test_a_signal_between_two_runs_ends_the_repeats():
    """The recorder loads this driver after the program has ended, to learn why the trace is empty."""
    need_opencl()
    Path("driver.c").write_text("""
        #include <signal.h>
        #include <unistd.h>
        __attribute__((constructor)) static void interrupt(void) { kill(getppid(), SIGTERM); }""")
    run([os.environ["CC"], "-shared", "-fPIC", "-o", "driver.so", "driver.c"])
    result = record(["true"], "--repeat", "3", env={"OCL_ICD_VENDORS": os.path.abspath("driver.so")})
    assert "no repeat after run 0" in result.stderr and column("SELECT run FROM processes") == [0]


def test_arguments_input_signals_and_descriptors_are_the_programs_own():
    def set_signals():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    command = program("transparency", "surroundings", "two words", "", "it's", "-o", "--")
    result = record_like_control(command, input="from stdin", preexec_fn=set_signals)
    assert "<two words>\n<>\n" in result.stdout and result.stdout.endswith("from stdin")
    assert value("SELECT command FROM processes").endswith("surroundings 'two words' '' 'it'\\''s' -o --")


def loads_with_static_tls(size, command):
    source = f'__attribute__((tls_model("initial-exec"))) __thread char a[{size}]; char *f(void) {{ return a; }}'
    run([os.environ["CC"], "-shared", "-fPIC", "-o", "greedy.so", "-x", "c", "-"], input=source)
    return run(command, status=None).returncode == 0


@pytest.mark.parametrize("libraries", [("./greedy.so", "libOpenCL.so.1"), ("libOpenCL.so.1", "./greedy.so")])
def test_a_program_that_uses_up_the_static_tls_runs_and_is_traced(libraries):
    command = program("reopen", "among_others", *libraries)
    sizes = range(8, 4096, 8)
    too_large = bisect.bisect(sizes, False, key=lambda size: not loads_with_static_tls(size, command))
    assert 0 < too_large < len(sizes) and loads_with_static_tls(sizes[too_large - 1], command)
    record_like_control(command)
    assert column("SELECT name FROM calls") == ["clGetPlatformIDs"]


def test_all_of_our_libraries_fit_the_static_tls_that_we_add():
    libraries = {path.resolve() for path in LIBDIR.rglob("libpitot*.so")}
    headers = [run(["readelf", "--wide", "--segments", "--dynamic", path]).stdout for path in libraries]
    sizes = [int(re.search(r"\n +TLS(?: +\S+){4} +(\S+)", text)[1], 16) for text in headers if "STATIC_TLS" in text]
    assert sizes and sum(size + 16 for size in sizes) <= 576


def test_the_users_own_tunables_win():
    result = record(["printenv", "GLIBC_TUNABLES"], env={"GLIBC_TUNABLES": "glibc.rtld.nns=12"})
    assert result.stdout.endswith(":glibc.rtld.nns=12\n")


def test_ctrl_c_reaches_the_program_once_and_the_summary_follows():
    command = record_command(program("transparency", "interrupted"))
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(PITOT, command)
    with open(terminal, "rb", buffering=0) as screen:
        assert screen.readline() == b"terminal 1\r\n"
        os.write(terminal, b"\x03")
        assert screen.readline().endswith(b"interrupts 1\r\n")
        while not screen.readline().startswith(b"Trace: "):
            pass
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 5


def test_a_signal_to_the_recorder_is_passed_on():
    with Live(program("commands", "calls_in_two_bursts", 10, 10)) as live:
        live.meet("between")
        live.recorder.terminate()
        assert "SIGTERM" in live.wait(143)
    assert value(COUNTED_CALLS) == 10


def test_a_thousand_threads_at_once_lose_nothing():
    record(program("threads", "all_at_once", 1000))
    assert (column(f"{COUNTED_CALLS} GROUP BY tid"), lost()) == ([100] * 1000, 0)


def test_more_threads_than_chunks_lose_nothing():
    record(program("threads", "all_at_once", 2500))
    assert (column(f"{COUNTED_CALLS} AND end_ns GROUP BY tid"), lost()) == ([100] * 2500, 0)


def assert_levels_off(result):
    """The buffer is wholly in use by the fifth of ten readings. A sanitizer holds on to memory of its own."""
    kib = list(map(int, result.stdout.split()))
    assert SANITIZE or kib[9] - kib[4] < 1024


def test_short_lived_threads_lose_nothing_in_bounded_memory():
    count = 10_000 if SANITIZE else 100_000
    assert_levels_off(record(program("threads", "short_lived", count)))
    assert (value(COUNTED_CALLS), lost()) == (count, 0)


def test_calls_from_a_signal_handler_are_recorded_or_counted():
    issued = int(record(program("threads", "signal_handler")).stdout)
    assert value(COUNTED_CALLS) + lost() == issued
    assert value("SELECT count(*) FROM calls WHERE end_ns IS NULL") == 0


def test_a_pending_cancellation_hangs_no_other_thread():
    record(program("stranger", "cancelled_first"), "--stacks")
    assert rows("SELECT name, state FROM dispatches ORDER BY start_ns") == [("cancelled", "done"), ("later", "done")]


def test_the_clock_is_the_one_that_the_process_began_with():
    for env in ({}, {"PITOT_CLOCK": "system"}):
        record(program("stranger", "changes_clock_wish"), env=env)
        ((start_ns, end_ns),) = rows("SELECT start_ns, end_ns FROM ranges")
        assert 0 < start_ns <= end_ns - 19_000_000 and end_ns <= report()["duration_ns"]


def test_threads_launch_on_shared_and_own_queues():
    record(program("threads", "launchers"))
    assert column("SELECT count(*) FROM dispatches WHERE state = 'done' GROUP BY queue ORDER BY 1") == [500, 500, 1000]
    assert column("SELECT count(*) FROM dispatches JOIN calls ON calls.id = call_id GROUP BY tid") == [500] * 4


def test_threads_of_another_runtime_share_many_names():
    record(program("stranger", "many_names"), "--exclude-kernel", "[13579]$")
    assert column("SELECT count(*) FROM dispatches WHERE runtime = 'stranger' GROUP BY name") == [80] * 500


def peak_kib(*arguments):
    result = subprocess.run(["time", "-f", "%M", PITOT, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert result.returncode == 0
    return int(result.stderr)


def test_memory_levels_off_in_a_long_run():
    if run(["sh", "-c", "command -v time"], status=None).returncode:
        pytest.skip("needs GNU time")
    count = 100_000 if SANITIZE else 1_000_000
    assert_levels_off(record(program("commands", "long_run", count)))
    assert rows("SELECT state, count(*) FROM dispatches GROUP BY 1") == [("done", count)] and lost() == 0
    assert value("SELECT count(end_ns) FROM allocations") == count // 10
    for command in (["report"], ["export", "-o", "/dev/null"], ["query", "SELECT count(*) FROM call_args"]):
        assert peak_kib(command[0], TRACE, *command[1:]) < 64 * 1024 or SANITIZE
    for command in (["analyze"], ["diff", TRACE], ["report", "--format", "html"]):
        assert SANITIZE or peak_kib(command[0], TRACE, *command[1:]) < 64 * 1024


def test_forks_amid_calling_threads_duplicate_nothing():
    issued = int(record(program("forking", "amid_threads", 20)).stdout)
    assert (rows(BY_PROCESS), lost()) == ([(7, 0)] * 20 + [(issued, 0)], 0)


def test_spawns_and_failed_execs_leave_the_stream_as_it_is():
    record(program("forking", "without_new_images"))
    assert (rows(BY_PROCESS), lost()) == ([(30, 0)], 0)


def test_more_processes_than_descriptors_are_all_traced():
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    assert record(program("crowd", "alive_at_once", 16), "-q", preexec_fn=limit_descriptors).stderr == ""
    assert column("SELECT exit_code FROM ranges JOIN processes USING (process_id)") == [0] * 16


def test_a_process_that_is_not_traced_is_a_loss_in_every_command():
    said = record(program("crowd", "without_descriptors")).stderr
    assert "Lost: " in said and "No records lost" not in said
    assert rows("SELECT records, reason FROM losses") == [(None, "not every process was traced")]
    for command in (["report"], ["analyze"], ["query", "SELECT 1"], ["export", "-o", "out"], ["diff", TRACE]):
        assert "Too many open files" in pitot(command[0], TRACE, *command[1:]).stderr
    assert "cannot judge" in pitot("diff", TRACE, TRACE, "--fail-above", "10", status=2).stderr


def test_a_zombie_holds_nothing_in_the_recorder():
    with Live(program("crowd", "zombies", 20)) as live:
        live.meet("unreaped")
        wait_until(lambda: column("SELECT exit_code FROM ranges JOIN processes USING (process_id)") == [7] * 20)
        wait_until(lambda: "pitot-segment" not in Path(f"/proc/{live.recorder.pid}/maps").read_text())
        assert len(os.listdir(f"/proc/{live.recorder.pid}/task")) <= 2  # a sanitizer may have one


FATES = "SELECT name, exit_code, signal FROM ranges JOIN processes USING (process_id) ORDER BY 1"
EXITS = [("_exit", 4, None), ("exit", 3, None)]


def on_old_kernel():
    if SANITIZE:
        pytest.skip("a sanitizer takes _exit() for itself")
    return str(BUILD / "tests" / "doubles" / "libold_kernel.so")


def test_a_worker_that_its_parent_reaps_has_its_status_or_signal():
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 15):
        pytest.skip("needs Linux 6.15")
    record(program("crowd", "fates"))
    assert rows(FATES) == [*EXITS, ("killed", None, 9)]


def test_an_old_kernel_tells_workers_that_exit_from_those_that_are_killed(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", on_old_kernel())
    record(program("crowd", "fates"))
    assert rows(FATES) in ([*EXITS, ("killed", None, None)], [*EXITS, ("killed", None, 9)])
    with Live(program("crowd", "fates", "unreaped")) as live:
        live.meet("unreaped")
        wait_until(lambda: rows(FATES) == [*EXITS, ("killed", None, 9)])


def test_pythons_workers_have_their_status_on_an_old_kernel():
    script = f"""if 1:
        import ctypes, multiprocessing, signal
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        push = ctypes.CDLL("{LIBDIR}/libpitot.so.1").pitot_range_push
        multiprocessing.get_context("fork").Process(target=push, args=(b"worker",)).start()"""
    record([sys.executable, "-c", script], env={"LD_PRELOAD": on_old_kernel()})
    assert rows(FATES) == [("worker", 0, None)]


def test_each_run_reads_the_same_from_a_pipe_or_a_socket():
    lines = "".join(f"{number}\n" for number in range(50_000))
    assert record(["cat"], "--repeat", "3", input=lines).stdout == lines * 3
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"one\ntwo\n")
        passes = ["--counters", "work_items", "--counters", "work_groups"]
        assert record(["sh", "-c", "read -r line; echo $line"], *passes, stdin=theirs).stdout == "one\n" * 2
        assert theirs.recv(100) == b"two\n"


def test_repeats_leave_the_input_that_no_run_reads():
    reads_more = ["sh", "-c", "read -r a; [ -e again ] && read -r b; touch again; echo $a $b"]
    command = ["sh", "-c", '"$@"; cat', "sh", *record_command(reads_more, "--repeat", "2")]
    assert run(command, input="1\n2\n3\n").stdout == "1\n1 2\n3\n"


def test_other_inputs_are_rewound_or_refused():
    Path("input").write_text("line\n")
    repeated = record_command(["sh", "-c", "cat <&3"], "--repeat", "2")
    assert run(["sh", "-c", '"$@" 3<input', "sh", *repeated]).stdout == "line\n" * 2
    for shell in ("bash", "zsh"):
        refused = run([shell, "-c", '"$@" <(echo line)', "-", *record_command(["cat"], "--repeat", "2")], status=125)
        assert_refused(refused, "can be read only once")


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_descriptors_stay_closed_and_harm_no_trace(closing):
    script = '"$0" calls 10; exec ls /proc/self/fd >"$1"'
    closed = ["sh", "-c", f'exec "$@" {closing}', "sh"]
    command = ["sh", "-c", script, program("processes")[0]]
    run([*closed, *command, "control"])
    run([*closed, *record_command([*command, "traced"])])
    assert Path("traced").read_text() == Path("control").read_text()
    assert value(COUNTED_CALLS) == 10 and pitot("report", TRACE).stderr == ""


def test_a_summary_that_nobody_reads_does_not_change_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as broken:
        assert subprocess.run(record_command(["sh", "-c", "exit 6"]), stderr=broken).returncode == 6


def test_a_process_that_finds_no_recorder_survives_a_closed_stderr():
    variables = [each for each in record(["env"]).stdout.splitlines() if each.startswith("PITOT_")]
    reading, writing = os.pipe()
    os.close(reading)
    late = subprocess.run(["env", *variables, *program("synthetic", "kept")], stderr=writing)
    os.close(writing)
    assert late.returncode == 0


def test_a_program_with_a_libpitot_of_its_own_gets_the_recorders():
    os.mkdir("own")
    Path("own/libpitot.so.1").write_text("of another release")
    record(program("synthetic", "named", "k", 1), env={"LD_LIBRARY_PATH": os.path.abspath("own")})
    assert column("SELECT name FROM dispatches") == ["k"]
