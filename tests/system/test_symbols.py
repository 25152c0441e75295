"""Source lines for call stacks, from a program that was optimised at link time."""

import os
from pathlib import Path

import pytest
from driving import SANITIZE, Live, column, need_opencl, record, run, wait_until

PROGRAM = """#include <stdio.h>
#include <unistd.h>
int clGetPlatformIDs(unsigned, void *, unsigned *);
static inline __attribute__((always_inline)) int inner(void) { return clGetPlatformIDs(0, 0, 0) + 1; }
static inline __attribute__((always_inline)) int middle(void) { return inner() * 3; }
__attribute__((noinline)) int outer(void) { return middle() + 5; }
int main(void) { unsigned n; clGetPlatformIDs(0, 0, &n); n = outer(); printf("failed %d\\n", getpid()); return !n; }
"""
# Notes each lookup of a line, and holds it up for as long as there is a file "hold".
SPY = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
void *dwarf_getsrc_die(void *unit, long address) {
    FILE *log = fopen("lookups", "a");
    fputc('.', log);
    fclose(log);
    for (int i = 0; i < 20 && access("hold", F_OK) == 0; i++)
        usleep(100000);
    return ((void *(*)(void *, long))dlsym(RTLD_NEXT, "dwarf_getsrc_die"))(unit, address);
}"""
FRAMES = "SELECT frame FROM stacks WHERE frame NOT LIKE 'cl%' AND frame NOT LIKE 'lib%' ORDER BY call_id, depth"
EXACT = ["inner (app.c:4)", "middle (app.c:5)", "outer (app.c:6)", "main (app.c:7)"]


@pytest.fixture(autouse=True)
def programs(own_directory, monkeypatch):
    need_opencl()
    if SANITIZE:
        pytest.skip("needs a build with no sanitizer")
    Path("app.c").write_text(PROGRAM)
    run([os.environ["CC"], "-g", "-O2", "-flto", "-o", "app", "app.c", "-l:libOpenCL.so.1"])
    run([os.environ["CC"], "-shared", "-fPIC", "-o", "spy.so", "-x", "c", "-"], input=SPY)
    monkeypatch.setenv("LD_PRELOAD", os.path.abspath("spy.so"))


def test_inlined_functions_have_their_own_frames():
    record(["./app"], "--stacks")
    assert column(FRAMES) == EXACT


def test_a_place_is_looked_up_once_for_all_processes_and_runs():
    record(["./app"], "--stacks")
    once = Path("lookups").read_text()
    record(["sh", "-c", "./app; ./app"], "--stacks", "--repeat", "2")
    assert column(FRAMES) == EXACT * 4 and Path("lookups").read_text() == once * 2


def test_a_signal_skips_the_lookups_that_are_left():
    Path("hold").touch()
    with Live(["./app"], "--stacks") as live:
        pid = live.meet("failed")
        wait_until(lambda: not os.path.exists(f"/proc/{pid}") and os.path.exists("lookups"))
        live.recorder.terminate()
        live.wait()
    assert column(FRAMES)[-1].startswith("app+0x")
