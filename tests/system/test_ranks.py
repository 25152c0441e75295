"""Parallel jobs: a real one of Open MPI, and the variables of other launchers."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from driving import BUILD, PITOT, TRACE, assert_refused, column, outside_program, pitot, program, report, rows, run
from timelines import export

MPIRUN = "mpirun --allow-run-as-root --oversubscribe -np 3 --mca btl self,vader --mca oob_tcp_if_include lo".split()
BY_RANK = "SELECT rank, count(*) FROM dispatches JOIN processes p ON p.id = dispatches.process_id GROUP BY 1"
EXACT = [(0, 10), (1, 20), (2, 30)]


def job(*arguments):
    if not shutil.which("mpirun") or not (BUILD / "tests" / "programs" / "mpi_work").exists():
        pytest.skip("needs Open MPI")
    return program("mpi_work", "work", *arguments)


def as_slurm_rank(rank, step=0, flags=(), launcher=(), count=4, **options):
    variables = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": count, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": step}
    return run(
        [*launcher, PITOT, "record", "-o", TRACE, *flags, BUILD / "examples" / "marked_up"],
        env={name: str(each) for name, each in variables.items()},
        **options,
    )


def test_each_rank_of_a_real_job_has_its_exact_counts():
    result = run([*MPIRUN, PITOT, "record", "-o", TRACE, "--", *job()])
    assert result.stderr.count("\n") == 1 and f"pitot report {TRACE}" in result.stderr
    assert rows(BY_RANK) == EXACT
    assert column("SELECT rank FROM dispatches JOIN processes p ON p.id = dispatches.process_id ORDER BY start_ns") == (
        [0] * 10 + [1] * 20 + [2] * 30
    )
    summary = report()
    assert [(row["rank"], row["kernels"]) for row in summary["ranks"]] == EXACT
    assert summary["kernels"][0]["count"] == 60 and summary["host_clock_error_ns"] == 0 and not summary["warnings"]
    assert "kernels 10 0 20 30 2" in " ".join(pitot("report", TRACE).stdout.split())
    for form in ("perfetto", "chrome"):
        assert sum(each.name == "add" for each in export(form, "--rank", "0, 2-9").slices) == 40
    assert_refused(pitot("export", TRACE, "--rank", "5", "-o", "none", status=2), "no rank 5")
    longest_ms = max(row["duration_ns"] for row in summary["ranks"]) / 1e6
    number, unit = pitot("report", TRACE).stdout.splitlines()[0].split()[-2:]
    assert float(number) * {"ms": 1, "s": 1000}[unit] >= longest_ms * 0.99
    for stream in Path(TRACE).glob("*-2-*.stream"):
        stream.unlink()
    assert "kernels 10 0 15 20 1" in " ".join(pitot("report", TRACE).stdout.split())


def test_an_earlier_jobs_streams_are_told_from_this_ones():
    for rank in range(4):
        as_slurm_rank(rank)
    refused = run([*MPIRUN, PITOT, "record", "-o", TRACE, "--", *job()], status=125)
    assert "already holds a trace" in refused.stderr and len(report()["ranks"]) == 4
    run([*MPIRUN, PITOT, "record", "--force", "-o", TRACE, "--", *job()])
    assert rows(BY_RANK) == EXACT


def test_ranks_agree_on_a_free_name():
    for name in ("mpi_work.pitot", "mpi_work.1.pitot"):
        run([*MPIRUN, PITOT, "record", "--", *job()])
        assert rows(BY_RANK, name) == EXACT


def test_the_launcher_itself_may_be_recorded():
    pitot("record", "-o", TRACE, "--", *outside_program(*MPIRUN, *job()))
    assert rows(BY_RANK) == EXACT


def test_a_killed_rank_is_named_and_keeps_its_work():
    run([*MPIRUN, PITOT, "record", "-o", TRACE, "--", *job("kill")], status=None)
    assert rows(BY_RANK) == EXACT and "rank 1 was killed by SIGKILL" in pitot("report", TRACE).stderr


def test_a_missing_rank_is_named():
    for rank in (0, 3):
        as_slurm_rank(rank, count=5)
    assert "lacks rank 1-2, 4:" in pitot("report", TRACE).stderr and rows(BY_RANK) == [(0, 16), (3, 16)]
    assert rows("SELECT records, reason FROM losses") == [(None, "ranks of the job are missing")]
    assert_refused(as_slurm_rank(3, count=5, status=125), "already holds a trace")
    assert_refused(as_slurm_rank(1, step=1, status=125), "already holds a trace")


def test_hosts_with_other_clocks_are_aligned_by_wall_time():
    other_host = [
        "unshare",
        "--uts",
        "--time",
        "--monotonic",
        "86400",
        "--fork",
        "sh",
        "-c",
        'hostname other && exec "$@"',
        "sh",
    ]
    if not shutil.which("unshare") or run([*other_host, "true"], status=None).returncode:
        pytest.skip("needs the right to make namespaces")
    for rank in range(3):
        as_slurm_rank(rank, launcher=other_host if rank == 1 else (), count=3)
    spans = rows("""SELECT min(start_ns), max(end_ns) FROM dispatches JOIN processes p ON p.id = dispatches.process_id
                    GROUP BY rank""")
    times = [time for span in spans for time in span]
    assert times == sorted(times) and times[-1] < 60e9
    assert "2 hosts are aligned by their wall clocks" in pitot("report", TRACE).stdout


def test_many_streams_need_few_descriptors():
    as_slurm_rank(0, count=1)
    for stream in list(Path(TRACE).iterdir()):
        for copy in range(1, 200):
            os.link(stream, stream.with_name(stream.name.replace("-0-", f"-{copy}-")))
    result = pitot("report", TRACE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert "2,400" in result.stdout


BY_NAME = "SELECT name, rank FROM ranges JOIN processes USING (process_id) ORDER BY 2, 1"
LAUNCHERS = {
    "mpich": "PMI_RANK=$rank PMI_SIZE=$count",
    "torchrun": "RANK=$rank WORLD_SIZE=$count",
    "pals": "PALS_RANKID=$rank PALS_APID=$$",
}


def launcher(kind, count, ranks=None):
    """Starts all ranks at once, and fails if one does. The variables are in no command line, as with a real one."""
    Path(kind).write_text(f"""count=$1 ranks=$2; shift 2
        for rank in $ranks; do {LAUNCHERS[kind]} "$@" & all="$all $!"; done
        for each in $all; do wait $each || status=$?; done; exit $status""")
    return ["sh", kind, str(count), " ".join(map(str, ranks or range(count)))]


def rank_command(name, *flags):
    return [PITOT, "record", "-q", *flags, *program("crowd", "one", name)]


def whole_job(name, count):
    return [(name, rank) for rank in range(count)]


@pytest.mark.parametrize("kind", LAUNCHERS)
def test_each_worker_has_its_rank_inside_and_outside_the_launcher(kind):
    run([*launcher(kind, 3), *rank_command("inside", "-o", TRACE)])
    assert rows(BY_NAME) == whole_job("inside", 3) and not report()["warnings"]
    pitot("record", "-f", "-o", TRACE, *launcher(kind, 3), *program("crowd", "one", "outside"))
    assert rows(BY_NAME) == whole_job("outside", 3)


@pytest.mark.parametrize("kind", ["mpich", "torchrun"])
def test_jobs_that_have_no_name_never_mix(kind):
    jobs = [("crowd.pitot", 2), ("crowd.1.pitot", 4), ("crowd.2.pitot", 4), ("crowd.3.pitot", 2)]
    for name, count in jobs:
        run([*launcher(kind, count), *rank_command(name)])
        run([*launcher(kind, count), *rank_command(name, "--force", "-o", TRACE)])
        assert rows(BY_NAME) == whole_job(name, count)
    for name, count in jobs:
        assert rows(BY_NAME, name) == whole_job(name, count)
    assert run([*launcher(kind, 2), *rank_command("late", "-o", TRACE)], status=125).stderr.count("holds a trace") == 2


def test_a_job_does_not_fill_the_gaps_of_an_earlier_one():
    run([*launcher("mpich", 2, [0]), *rank_command("first", "-o", TRACE)])
    run([*launcher("mpich", 2, [1]), *rank_command("second", "-o", TRACE)], status=125)
    run([*launcher("mpich", 2, [1]), *rank_command("second", "--force", "-o", TRACE)])
    assert rows(BY_NAME) == [("second", 1)]


def test_one_shell_may_start_the_ranks_of_job_after_job_in_any_order():
    for name, ranks in (("first", (0, 1, 2)), ("second", (2, 0, 1))):
        for rank in ranks:
            run(rank_command(name, "--force", "-o", TRACE), env={"PMI_RANK": str(rank), "PMI_SIZE": "3"})
        assert rows(BY_NAME) == whole_job(name, 3)


def test_equal_jobs_at_the_same_time_get_a_trace_each():
    command = launcher("mpich", 3)
    jobs = [subprocess.Popen([*command, *rank_command(name)]) for name in "abc"]
    assert [each.wait() for each in jobs] == [0] * 3
    assert sorted(rows(BY_NAME, trace) for trace in Path().glob("*.pitot")) == [whole_job(name, 3) for name in "abc"]


@pytest.mark.parametrize("is_inside", [False, True])
def test_the_inner_of_two_launchers_gives_the_rank(is_inside):
    for node in range(2):
        slurm = {"SLURM_JOB_ID": "7", "SLURM_PROCID": str(node), "SLURM_STEP_NUM_TASKS": "2", "GROUP_RANK": str(node)}
        torchrun = launcher("torchrun", 4, [2 * node, 2 * node + 1])
        recorder = [PITOT, "record", "-o", TRACE]
        run([*(torchrun + recorder if is_inside else recorder + torchrun), *program("crowd", "one")], env=slurm)
    assert rows(BY_NAME) == whole_job("work", 4) and not report()["warnings"]


def test_a_rank_that_was_left_in_the_environment_gives_way():
    run([*launcher("mpich", 2), *rank_command("work", "-o", TRACE)], env={"RANK": "0", "WORLD_SIZE": "2"})
    assert rows(BY_NAME) == whole_job("work", 2)


def test_streams_of_two_jobs_do_not_pass_for_one():
    for count in (1, 2):
        run([*launcher("mpich", count), *rank_command("work", "-o", f"{count}.pitot")])
    shutil.copytree("1.pitot", "2.pitot", dirs_exist_ok=True)
    assert "several jobs" in pitot("report", "2.pitot").stderr


@pytest.mark.parametrize("flags", [["--repeat", "2"], ["--counters", "work_items", "--counters", "work_groups"]])
def test_several_runs_under_a_launcher_are_refused_before_the_launch(flags):
    refused = run([*MPIRUN, PITOT, "record", "-o", TRACE, *flags, "--", *job()], status=125)
    assert "can start only once" in refused.stderr and not os.path.exists(TRACE)
    run([*launcher("torchrun", 2), *rank_command("work", *flags)], status=125)


def test_a_batch_script_may_repeat():
    run(rank_command("work", "--repeat", "2", "-o", TRACE), env={"SLURM_JOB_ID": "7", "SLURM_PROCID": "0"})
    assert rows(BY_NAME) == [("work", 0)] * 2
