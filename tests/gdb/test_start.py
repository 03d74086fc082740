"""The line in .gdbinit, GDBs that are unfit, and `cycleprof doctor`."""

import os
import re
import shlex
import shutil

import pytest

from support.product import CYCLEPROF, EXTENSION, GDB, converse, cycleprof, plain_gdb, run

LOADED = "python import sys; print('cycleprof._native' in sys.modules)"
# This takes the path of a GDB that has no Python: it reads any script as its own commands.
AS_WITHOUT_PYTHON = ("-iex", "set script-extension off")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.fixture
def copy(tmp_path):
    """Another installation."""
    prefix = tmp_path / "other one"
    shutil.copytree(EXTENSION.parent, prefix / "lib" / "cycleprof")
    (prefix / "bin").mkdir()
    shutil.copy(CYCLEPROF, prefix / "bin")
    return prefix


def script_of(prefix):
    return prefix / "lib" / "cycleprof" / EXTENSION.name


def cores_of(prefix):
    return list(prefix.glob("lib/cycleprof/cycleprof/_native.*.so"))


def stand_in(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def doctor(program=CYCLEPROF, **environment):
    """The exit status, and each subject's verdict and text."""
    done = run(program, "doctor", env=environment)
    rows = (line.split(maxsplit=2) for line in done.stdout.splitlines())
    return done.returncode, {subject: (verdict, text) for verdict, subject, text in rows}


@pytest.mark.multiarch
def test_one_line_gives_a_plain_gdb_the_commands(foo, home):
    (home / ".gdbinit").write_text(f"source {EXTENSION}\nset prof clock 2GHz\n")
    commands = (LOADED, f"prof-load {foo.trace}", LOADED, "prof-stat", "break main", "run")
    done = run(GDB, "-batch", foo.elf, *(f"-ex={it}" for it in commands))
    assert done.stdout.startswith("False\nTrue\n") and "GHz" in done.stdout
    assert done.returncode == 0 and "Breakpoint 1, main" in done.stdout


@pytest.mark.multiarch
def test_the_replay_runs_no_file_of_the_users_shell(foo, home):
    (home / ".bashrc").write_text("touch ~/ran\n")
    shell = {"SHELL": "/bin/bash", "SHLVL": None}
    _, stop, kept = foo.gdb("break main", "run", "shell echo $SHELL", env=shell)
    assert "Breakpoint 1, main" in stop.out and not (home / "ran").exists()
    assert kept.out == "/bin/bash\n"


def test_help_and_settings_need_no_loading():
    names, text, found, setting, refusal, loaded, options = plain_gdb(
        None,
        *("complete prof-", "help prof-line", "apropos bottlenecks", "show prof"),
        *("set prof clock 2", LOADED, "complete prof-line -mi"),
    )
    assert {"prof-load", "prof-line", "prof-counters"} <= set(names.out.split())
    assert "Usage: prof-line" in text.out and "-misses" in text.out and "prof-why" in found.out
    assert "No clock rate is set" in setting.out and "2GHz" in refusal.error
    assert (loaded.out, options.out) == ("False\n", "prof-line -misses\n")


def test_a_program_that_changed_before_the_first_command_is_noticed(own_copy):
    touch = f"shell touch -d tomorrow {shlex.quote(str(own_copy.elf))}"
    reply = plain_gdb(own_copy.elf, touch, f"prof-load {own_copy.trace}")[1]
    assert "has changed since GDB read it" in reply.error


def test_cycleprof_gdb_keeps_to_its_own_installation(foo, home, copy):
    (home / ".gdbinit").write_text(f"source {script_of(copy)}\n")
    where = "-ex=python print(cycleprof.__path__[0])"
    assert run(GDB, "-batch", "-ex=python import cycleprof", where).stdout.startswith(str(copy))
    done = cycleprof("gdb", foo.elf, foo.trace, "-batch", where)
    assert done.stdout == f"{EXTENSION.resolve().parent}/cycleprof\n"


def test_a_gdb_with_no_python(foo, tmp_path):
    done = run(GDB, "-nx", "-batch", *AS_WITHOUT_PYTHON, "-ix", EXTENSION, "-ex", "print 42")
    cure, answer = done.stdout.splitlines()
    assert "has no Python" in cure and "gdb-multiarch" in cure
    assert (answer, done.stderr, done.returncode) == ("$1 = 42", "", 0)

    gdb = stand_in(tmp_path / "gdb", f'exec {shlex.join([GDB, *AS_WITHOUT_PYTHON])} "$@"')
    done = cycleprof("gdb", foo.elf, foo.trace, "-nx", env={"CYCLEPROF_GDB": gdb})
    assert (done.returncode, done.stdout, done.stderr) == (1, cure + "\n", "")
    status, rows = doctor(CYCLEPROF_GDB=gdb)
    assert (status, rows["GDB"]) == (1, ("FAULT", cure.replace("cycleprof", str(gdb), 1)))


def test_a_gdb_with_another_python(foo, copy):
    first, *others = cores_of(copy)
    first.rename(first.with_name("_native.cpython-37m-x86_64-linux-gnu.so"))
    for core in others:
        core.unlink()
    cure = r"This GDB has Python 3\.\d+, and cycleprof was built for 3\.7m\. .*-DCYCLEPROF_GDB=/"
    done = run(GDB, "-nx", "-batch", "-ix", script_of(copy), "-ex", "print 42")
    assert re.match(f"cycleprof: {cure}.*\n$", done.stderr) and done.stdout == "$1 = 42\n"
    refused = run(copy / "bin" / "cycleprof", "gdb", foo.elf, foo.trace, "-nx")
    assert (refused.returncode, refused.stderr) == (1, done.stderr)
    status, rows = doctor(copy / "bin" / "cycleprof")
    assert status == 1 and re.search(cure, rows["GDB"][1])


@pytest.mark.parametrize("version", ["11.2", "Red Hat Enterprise Linux 10.2-13.el9"])
def test_an_old_gdb(version):
    pretend = f"python gdb.VERSION = {version!r}"
    done = run(GDB, "-nx", "-batch", "-iex", pretend, "-ix", EXTENSION)
    assert done.stderr == f"cycleprof: This is GDB {version}, and cycleprof needs 12 or later.\n"


@pytest.mark.multiarch
def test_a_gdb_without_the_architecture_answers_but_does_not_replay(foo):
    native = "/usr/bin/gdb"
    probe = run(native, "-nx", "-batch", "-ex", "set architecture riscv:rv64", "-ix", EXTENSION)
    if "Undefined item" not in probe.stderr:
        pytest.skip(f"{native} knows RISC-V")
    if "cycleprof:" in probe.stderr:
        pytest.skip(f"the extension was not built for {native}")
    queries = ("prof-line foo.c:42", "prof-var particles[3]", "prof-top functions")
    loaded, moved, code, *answers = converse(
        [native, "-q", "-ix", EXTENSION, foo.elf],
        [
            *(f"prof-load {foo.trace}", "prof-goto 100", "prof-disas -json sum_by_column"),
            *(it.replace(" ", " -json ", 1) for it in queries),
        ],
    )
    assert "lacks the architecture riscv:rv64" in moved.error and "gdb-multiarch" in moved.error
    assert f"warning: {moved.error}" in loaded.err and "break and run" not in loaded.err
    assert {it["text"] for it in code.json["rows"]} == {None}
    assert [it.json for it in answers] == foo.ask(*queries)
    status, rows = doctor(CYCLEPROF_GDB=native)
    assert (status, rows["architectures"][0]) == (0, "limited")
    assert re.search("riscv64.*gdb-multiarch", rows["architectures"][1])


def test_a_core_that_cannot_load(copy):
    for core in cores_of(copy):
        core.write_text("not a library")
    (reply,) = converse([GDB, "-q", "-ix", script_of(copy)], ["prof-top"])
    assert re.fullmatch(r"cycleprof cannot load: .*_native.*cycleprof doctor`\.", reply.error)
    status, rows = doctor(copy / "bin" / "cycleprof")
    assert status == 1 and re.search("Install cycleprof again.*_native", rows["GDB"][1])
    shutil.rmtree(copy / "lib" / "cycleprof" / "runtime")
    status, rows = doctor(copy / "bin" / "cycleprof")
    assert status == 1 and "runtime is missing" in rows["files"][1]


def test_doctor_gives_the_line_for_gdbinit_until_it_is_there(home):
    status, rows = doctor()
    assert status == 0 and re.search(r"GDB .*\d with Python 3\.", rows["GDB"][1])
    verdict, text = rows[".gdbinit"]
    assert verdict == "optional" and f"{home}/.gdbinit" in text
    (home / ".gdbinit").write_text("source /gone/cycleprof-gdb.py\n")
    assert "loads /gone/cycleprof-gdb.py" in doctor()[1][".gdbinit"][1]
    (home / ".gdbinit").write_text(text[text.index("source /") :] + "\n")
    assert doctor()[1][".gdbinit"][0] == "ok"


def test_doctor_with_nothing_around_it(tmp_path):
    unset = {name: None for name in os.environ if name.startswith("CYCLEPROF_")}
    status, rows = doctor(**unset | {"PATH": tmp_path, "CYCLEPROF_GDB": "no-such-gdb"})
    assert status == 1 and rows["GDB"][0] == "FAULT" and "CYCLEPROF_GDB" in rows["GDB"][1]
    cures = {"cc": "apt-get", "onikiri": "Build it", "gem5": "Build it", "perf": "linux-perf"}
    for subject, cure in cures.items():
        assert rows[subject][0] == "optional" and cure in rows[subject][1]
