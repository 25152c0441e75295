"""The project's own checks of its source."""

import json
import os
import sys
from pathlib import Path

import pytest
from driving import SOURCE, run


def check_circles(callees, flags):
    """Each file defines a function of its own name, which calls another."""
    entries = []
    for file, callee in callees.items():
        path = Path("src", f"{file}.c")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"void {callee}(void);\nvoid {path.stem}(void) {{ {callee}(); }}\n")
        command = [os.environ["CC"], *flags, "-c", str(path), "-o", f"{path.stem}.o"]
        run(command)
        entries.append({"directory": os.getcwd(), "file": str(path), "command": " ".join(command)})
    Path("compile_commands.json").write_text(json.dumps(entries))
    return run([sys.executable, "-B", SOURCE / "scripts" / "check_circles.py", ".", "src"], status=None)


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_a_circle_among_the_files_of_a_folder_is_refused(flags):
    assert check_circles({"core/a": "b", "core/b": "c", "core/c": "other"}, flags).returncode == 0
    result = check_circles({"core/a": "b", "core/b": "c", "core/c": "a"}, flags)
    assert result.returncode == 1
    assert all(step in result.stderr for step in ("a.c uses b of b.c", "b.c uses c of c.c", "c.c uses a of a.c"))
