"""How the recorder starts a program, and all the ways in which that can end."""

import os
import pty
import resource
import signal
import subprocess

import pytest

from support.cases import DATA
from support.product import CYCLEPROF, ROOT, cycleprof, plain_gdb, refusal, run
from support.recorder import Recording, build, needs_recorder, record

pytestmark = needs_recorder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def script(name, text):
    with open(name, "w") as file:
        file.write(text)
    os.chmod(name, 0o755)
    return f"./{name}"


def compiled(name, text, *options):
    done = subprocess.run(["gcc", "-g", "-xc", "-", "-o", name, *options], input=text, text=True)
    assert done.returncode == 0
    return f"./{name}"


@pytest.mark.parametrize("preload", [None, "libm.so.6"])
def test_the_program_keeps_its_environment_through_an_exec(folder, preload):
    for command in (["env"], ["env", "env"]):
        env = {"LD_PRELOAD": preload, "PYTEST_CURRENT_TEST": None}
        assert record("env.cpx", *command, env=env).done.stdout == run("env", env=env).stdout


def test_it_keeps_its_terminal_its_input_and_its_status(folder):
    ours, theirs = pty.openpty()
    os.write(ours, b"7\n")
    check = "test -t 0 && read status && exit $status"
    record("sh.cpx", "sh", "-c", check, stdin=theirs, status=7)


def test_an_exec_is_followed_and_the_index_names_its_program(folder):
    build(folder, "programs/heap.c", name="my heap")
    wrapper = script("wrapper", '#!/bin/sh\ntrue | true\nexec "./my heap" "$@"\n')
    done = cycleprof("record", "--", wrapper)
    assert done.returncode == 0 and "The index is of my heap alone" in done.stderr
    assert "Open it with: cycleprof gdb wrapper.cpx" in done.stderr
    summary = Recording(folder / "wrapper.cpx", done).ask("prof-summary")
    assert summary["elf"] == "my heap" and summary["machine"]["source"].startswith("host")
    replies = plain_gdb(
        None, "prof-load wrapper.cpx", "prof-line -json heap.c:18", "tbreak sum", "run"
    )
    assert replies[1].json["loads"] == 1350 and "entry=1000" in replies[3].out


def test_an_index_outlives_its_program_and_refuses_another(folder):
    recording = record("heap.cpx", build(folder, "programs/heap.c"))
    build(folder, "programs/heap.c", "-O0")
    assert "is not the program that was recorded" in refusal("gdb", "heap", "heap.cpx")
    done = cycleprof("gdb", "heap.cpx", "-batch", "-ex", "prof-top -limit 0 functions")
    assert "has changed since it was recorded" in done.stderr and "use_stack" in done.stdout
    assert "record it again" in refusal("index", recording.index, "--set", "l1d.size=8KiB")


def test_a_stripped_program_gets_its_lines_from_its_debug_file(folder):
    build(folder, "programs/heap.c")
    run("objcopy", "--only-keep-debug", "heap", "heap.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=heap.debug", "heap")
    recording = record("heap.cpx", "./heap", options=("--func", "sum"))
    assert recording.ask("prof-line heap.c:18")["loads"] == 1350


def test_a_crash_is_debugged_backwards_and_replaces_no_index(folder):
    program = build(folder, "recorder/phases.c")
    earlier = record("phases.cpx", program, 1, 1).index.read_bytes()
    done = record("phases.cpx", program, 1, 1, "crash", status=139).done
    assert "Segmentation fault), at crash in phases" in done.stderr
    assert (folder / "phases.cpx").read_bytes() == earlier
    crashed = Recording(folder / "phases.partial.cpx", done)
    replies = crashed.gdb("run", "backtrace", "watch generation", "reverse-continue")
    assert replies[1].out.startswith("#0  crash (nowhere=") and "New value = 3" in replies[3].out


@pytest.mark.parametrize("to_group", [True, False])
def test_ctrl_c_leaves_an_index_up_to_there(folder, to_group):
    program = compiled("wait", '#include <unistd.h>\nint main() { write(1, "x", 1); pause(); }')
    words = [CYCLEPROF, "record", "--", program]
    with subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.read(1)
        (os.killpg if to_group else os.kill)(process.pid, signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    summary = Recording(folder / "wait.cpx", None).ask("prof-summary")
    assert summary["instructions"] > 50_000 and "Interrupt" in summary["warnings"][0]


def set_uid():
    os.chmod(compiled("secret", "int main() {}"), 0o4755)
    return "./secret"


def for_32_bits():
    source = 'void _start() { __asm__("int $0x80" : : "a"(1), "b"(0)); }'
    return compiled("old", source, "-m32", "-nostdlib", "-static")


def not_runnable():
    os.chmod(script("source.c", "int main() {}"), 0o644)
    return "./source.c"


@pytest.mark.parametrize(
    "make, cause, cure",
    [
        (
            lambda: compiled("wide", 'int main() { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }'),
            "AVX-512 instruction vpxord, which main in wide has",
            "-march=x86-64-v3",
        ),
        (lambda: script("a", "#!/opt/none/python\n"), "no such interpreter", "#! line"),
        (lambda: script("a", "#!/usr/bin/env nothing-at-all\n"), "for nothing-at-all", "Install"),
        (lambda: script("a", "#!/bin/sh\r\ntrue\r\n"), "Windows line ends", "dos2unix"),
        (for_32_bits, "32-bit", "-m32"),
        (set_uid, "set-uid", "copy"),
        (lambda: script("a", f"#!/bin/sh\nexec {set_uid()}\n"), "set-uid", "copy"),
        (not_runnable, "may not be run", "compile it"),
        (lambda: "./absent", "no program ./absent", ""),
    ],
)
def test_what_cannot_be_recorded_gets_one_line_and_loses_nothing(folder, make, cause, cure):
    earlier = record("out.cpx", "true", options=("--limit", "100")).index.read_bytes()
    line = refusal("record", "-o", "out.cpx", "--", make())
    assert cause in line and cure in line
    assert (folder / "out.cpx").read_bytes() == earlier


def test_a_full_disk_gets_one_line_and_loses_nothing(folder):
    earlier = record("out.cpx", "true", options=("--limit", "100")).index.read_bytes()
    program = compiled("noise", "#include <stdlib.h>\nint main() { for (;;) rand(); }")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9 << 20, 9 << 20))

    line = refusal("record", "--whole", "-o", "out.cpx", "--", program, preexec_fn=limit)
    assert "out.cpx" in line and "too large" in line
    assert (folder / "out.cpx").read_bytes() == earlier
    assert sorted(os.listdir()) == ["noise", "out.cpx"]


def test_options_of_another_producer_are_refused(folder):
    assert "go with the model" in refusal("record", "--with", "perf", "--func", "f", "--", "true")
    assert "--with onikiri" in refusal("record", "--config", "param.xml", "--", "true")
    assert "none of the machines host" in refusal("record", "--machine", "zen9", "--", "true")
    assert "Unknown setting" in refusal("record", "--set", "l1d.colour=3", "--", "true")


@pytest.mark.parametrize("name", [it.split()[0] for it in cycleprof("machine").stdout.splitlines()])
def test_every_machine_times_a_chain_of_divisions_by_its_own_latency(folder, name):
    options = ("--machine", name, "--func", "divide_chain")
    summary = record("foo.cpx", build(folder, "programs/foo.c"), options=options).ask(
        "prof-summary"
    )
    latency = int(summary["machine"]["keys"]["latency.divide"])
    assert 256 * latency < summary["cycles"] < 256 * (latency + 12)


def test_the_demo_compiles_and_records_a_source(folder):
    done = run(ROOT / "scripts/demo", DATA / "programs/heap.c", env={"CYCLEPROF_INDEX_DIR": folder})
    assert done.returncode == 0 and "(gdb) prof-why" in done.stdout
    assert Recording(folder / "heap.cpx", done).ask("prof-line heap.c:18")["loads"] == 1350
