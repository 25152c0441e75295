"""The options of `pitot record`, its output directory, and `pitot doctor`."""

import os
import resource
import shutil
import stat
import tempfile
import time
from pathlib import Path

import pytest
from driving import BUILD, COUNTED_CALLS, PITOT, PREFIX, TRACE, Live, assert_refused, column, lost, need_opencl, pitot
from driving import LIBDIR, program, record, report, rows, run, value

OLD_LOADER = {"LD_LIBRARY_PATH": str(BUILD / "tests" / "doubles" / "old_loader")}


def snapshot(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}


def test_kernel_filters_choose_dispatches_and_keep_calls():
    for flags, names in (
        (["--kernel", "^tw"], ["twice"] * 2),
        (["--exclude-kernel", "tw|xx"], ["add"] * 3),
        (["--kernel", "a|e", "--exclude-kernel", "d+"], ["twice"] * 2),
    ):
        assert record(program("commands", "kernels", 3), *flags).stdout == "12\n"
        assert column("SELECT name FROM dispatches") == names
        assert value("SELECT count(*) FROM calls WHERE name = 'clEnqueueNDRangeKernel'") == 5


def test_a_range_with_a_kernels_name_does_not_defeat_the_filters():
    for flags in (["--kernel", "kept"], ["--exclude-kernel", "dropped"]):
        assert record(program("stranger", "namesakes", *["dropped", "kept"] * 2), "-q", *flags).stderr == ""
        assert column("SELECT name FROM dispatches") == ["kept"] * 2 and value("SELECT count(*) FROM ranges") == 4


def test_a_filter_sees_the_mangled_name_and_says_so_if_it_matches_nothing():
    command = program("stranger", "namesakes", "_ZN5outer6kernelILi3EEEvPf")
    for option in ("--kernel", "--exclude-kernel"):
        said = record(command, "-q", option, "outer::kernel").stderr
        assert f"{option} 'outer::kernel' matched no kernel" in said and "mangled" in said
    assert record(command, "-q", "--kernel", "outer.*kernel").stderr == ""
    assert column("SELECT name FROM dispatches") == ["outer::kernel<3>"]


def test_no_calls_keeps_the_device_work():
    record(program("commands", "kernels", 3), "--no-calls")
    assert value("SELECT count(*) FROM calls") == 0
    assert rows("SELECT count(start_ns), count(call_id) FROM dispatches") == [(5, 0)]


def test_the_runtime_filter_takes_names_in_any_case():
    record(program("commands", "kernels", 3), "--runtime", "hip, OpenCL")
    assert value("SELECT count(*) FROM dispatches") == 5
    assert "--runtime opencl" in record(program("stranger", "names", "k"), "--runtime", "opencl").stderr
    result = record(program("commands", "kernels", 3), "--runtime", "opnecl")
    assert result.stdout == "12\n" and "no runtime named in '--runtime opnecl'" in result.stderr


def test_a_duration_stops_the_recording_and_not_the_program():
    with Live(program("commands", "calls_in_two_bursts", 100, 500_000), "--duration", "3s") as live:
        live.meet("between")
        time.sleep(3.5)
        live.go_on()
        live.meet("after")
        live.go_on()
        assert "Recording stopped after 3." in live.wait()
    assert (value(COUNTED_CALLS), lost(), report()["unfinished"]) == (100, 0, [])
    assert 3e9 <= report()["stopped_ns"] < 4e9


def test_quiet_prints_nothing_when_all_is_well():
    assert record(program("processes", "calls", 1), "-q").stderr == ""


def test_a_free_name_is_picked_and_the_trace_is_private():
    for _ in range(3):
        pitot("record", *program("stranger", "names", "k"))
    assert sorted(os.listdir()) == ["stranger.1.pitot", "stranger.2.pitot", "stranger.pitot"]
    assert stat.S_IMODE(os.stat("stranger.pitot").st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in Path("stranger.pitot").iterdir()} == {0o600}


def test_a_program_that_cannot_run_leaves_nothing_behind():
    Path("text").write_text("not a program")
    assert_refused(pitot("record", "no-such-program", status=127), "no-such-program")
    assert_refused(pitot("record", "./text", status=126), "Permission denied")
    assert os.listdir() == ["text"]


def test_nothing_is_overwritten():
    record(program("stranger", "names", "k"))
    before = snapshot(TRACE)
    assert_refused(pitot("record", "-o", TRACE, "touch", "ran", status=125), "--force")
    assert_refused(record(["no-such-program"], status=127))
    assert snapshot(TRACE) == before

    os.mkdir("other")
    Path("other/keep").write_text("mine")
    assert_refused(pitot("record", "--force", "-o", "other", "touch", "ran", status=125), "no trace")
    assert_refused(pitot("record", "--force", "-o", "other/keep", "touch", "ran", status=125), "no directory")
    assert_refused(pitot("record", "-o", "absent/t", "touch", "ran", status=125), "No such file")
    assert snapshot("other") == {"keep": b"mine"} and not os.path.exists("ran")

    record(["true"])
    assert rows("SELECT command FROM processes") == [("true",)]


@pytest.mark.parametrize("arguments, word", [
    ([], "PROGRAM"),
    (["--bogus", "true"], "--bogus"),
    (["--dur", "1s", "true"], "--dur'"),
    (["-x", "true"], "-x"),
    (["-o"], "needs a value"),
    (["--kernel", "(", "true"], "regular expression"),
    (["--duration", "soon", "true"], "soon"),
    (["--duration", "0", "true"], "above zero"),
    (["--runtime", ",", "true"], "needs a name"),
])
def test_a_bad_option_is_refused_before_anything_runs(arguments, word):
    assert_refused(pitot("record", *arguments, status=125), word)
    assert os.listdir() == []


def test_it_works_without_root_and_refuses_an_unwritable_place():
    command = program("stranger", "names", "k")
    with tempfile.TemporaryDirectory() as shared:
        os.chmod(shared, 0o777)
        shutil.copytree(PREFIX, f"{shared}/prefix", symlinks=True)
        shutil.copy(command[0], shared)
        os.mkdir(f"{shared}/read-only", 0o555)
        options = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
        options["env"] = {"LD_LIBRARY_PATH": f"{shared}/prefix/{os.environ['PITOT_TEST_LIBDIR']}"}
        recording = [f"{shared}/prefix/bin/pitot", "record", f"{shared}/stranger", "names", "k"]
        assert_refused(run(recording, status=125, cwd=f"{shared}/read-only", **options), "Permission denied", "-o")
        run(recording, cwd=shared, **options)
        assert rows("SELECT count(*) FROM dispatches", f"{shared}/stranger.pitot") == [(2,)]


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_costs_only_what_is_counted():
    result = record(program("processes", "calls", 5_000_000), preexec_fn=limit_files(400_000))
    assert "File too large" in result.stderr
    assert value(COUNTED_CALLS) > 0 and value("SELECT count(*) FROM calls") + lost() == 5_000_001
    assert value("SELECT exit_code FROM processes") == 0
    assert_refused(pitot("diff", TRACE, TRACE, "--fail-above", "10", status=2), "cannot judge", "lost records")


def test_a_process_with_no_room_for_a_buffer_runs_on_and_is_named():
    result = record(program("stranger", "names", "k"), preexec_fn=limit_files(8000))
    assert "was not traced" in result.stderr and "File too large" in result.stderr
    assert rows("SELECT records, reason FROM losses") == [(None, "not every process was traced")]


def test_an_empty_trace_says_why_in_every_command():
    need_opencl()
    assert "used no runtime that Pitot knows" in record(["sh", "-c", "exit 9"], "-q", status=9).stderr
    for command in (["report", TRACE], ["query", TRACE, "SELECT 1"], ["export", TRACE, "-o", "out"]):
        assert "used no runtime that Pitot knows" in pitot(*command).stderr
    assert "does not load layers" in record(program("reopen", "three_times"), env=OLD_LOADER).stderr
    assert "no platform" in record(program("reopen", "three_times"), env={"OCL_ICD_VENDORS": "absent.icd"}).stderr


def test_an_empty_trace_of_a_cuda_program_says_why():
    Path("app.c").write_text('#include <dlfcn.h>\nint main(void) { dlopen("libcuda.so.1", RTLD_NOW); }')
    os.mkdir("stubs")
    run([os.environ["CC"], "-o", "app", "app.c"])
    run([os.environ["CC"], "-shared", "-o", "stubs/libcuda.so.1", "-x", "c", "/dev/null"])
    shutil.copytree(PREFIX, "partial", symlinks=True, ignore=shutil.ignore_patterns("libpitot-cuda.so"))
    assert "no CUDA adapter" in run(["partial/bin/pitot", "record", "-o", TRACE, "./app"]).stderr
    if not list(PREFIX.rglob("libpitot-cuda.so")):
        pytest.skip("needs the CUDA adapter")
    assert "already names 'other.so'" in record(["./app"], env={"CUDA_INJECTION64_PATH": "other.so"}).stderr
    assert "the toolkit's stub" in record(["./app"], env={"LD_LIBRARY_PATH": f"{os.getcwd()}/stubs"}).stderr
    assert os.path.exists("/dev/nvidiactl") or "no NVIDIA driver" in record(["./app"]).stderr


def test_an_empty_trace_of_another_recording_says_where_the_records_went():
    inner = [PITOT, "record", "-q", "-o", "inner.pitot", *program("reopen", "three_times")]
    assert "an inner 'pitot record' keeps the records" in record(inner).stderr
    assert column("SELECT reason FROM losses") == ["not every process was traced"]
    assert rows("SELECT count(*) FROM calls", "inner.pitot") == [(3,)]


def test_a_recording_inside_another_installations_has_each_call_once():
    shutil.copytree(PREFIX, "other", symlinks=True)
    result = record(["other/bin/pitot", "record", "-o", "inner.pitot", "sh", "-c", 'env; "$@"', "sh",
                     *program("processes", "calls", 10)])
    assert rows(COUNTED_CALLS, "inner.pitot") == [(10,)]
    assert [line for line in result.stdout.splitlines() if f"{LIBDIR}/pitot" in line] == []


def test_an_inner_recorders_probe_is_not_recorded():
    need_opencl()
    record([PITOT, "record", "-o", "inner.pitot", "true"])
    assert rows("SELECT count(*) FROM calls") == [(0,)]


def test_a_loader_that_only_the_program_uses_is_found():
    need_opencl()
    preload = f"LD_PRELOAD={OLD_LOADER['LD_LIBRARY_PATH']}/libOpenCL.so.1"
    result = record(["env", preload, "ASAN_OPTIONS=verify_asan_link_order=0", "sleep", "1"])
    assert "old_loader/libOpenCL.so.1 does not load layers" in result.stderr


def test_the_doctor_tries_each_device_and_names_remedies():
    need_opencl()
    healthy = run([PITOT, "doctor"], env={"POCL_DEVICES": "basic pthread", "TMPDIR": os.getcwd()})
    assert "PROBLEM" not in healthy.stdout and healthy.stdout.count("recorded with its device times") == 2
    assert os.listdir() == []
    assert "ocl-icd 2.3" in pitot("doctor", env=OLD_LOADER).stdout
    assert "pocl-opencl-icd" in pitot("doctor", env={"OCL_ICD_VENDORS": "absent.icd"}).stdout
