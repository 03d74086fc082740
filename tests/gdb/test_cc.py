"""`cycleprof cc`: what it builds runs under QEMU as it does on the host's C library."""

import re
import shutil

import pytest

from support.product import BUILD, CYCLEPROF, cycleprof, plain_gdb, run
from support.recording import AWKWARD, SOURCES, cc

ARGUMENTS = ["one", "two words", "", "é%41"]


def source(folder, text, name="main.c"):
    (folder / name).write_text(text)
    return folder / name


def qemu(elf, *arguments, **options):
    return run("qemu-riscv64", elf, *arguments, **options)


def instruction_sizes(elf):
    listing = run("riscv64-unknown-elf-objdump", "-d", elf).stdout
    return {len(it) // 2 for it in re.findall(r"^ +\w+:\t(\w+) ", listing, re.MULTILINE)}


@pytest.mark.parametrize("options", ["-O0", "-O2 -flto -fstack-protector-all -fPIE -pie -pthread"])
def test_a_program_behaves_as_on_the_host(tmp_path, options):
    cc(*options.split(), SOURCES / "library.c", "-o", tmp_path / "ours", "-lm", "-lrt", "-lc")
    assert run("gcc", SOURCES / "library.c", "-o", tmp_path / "host", "-lm").returncode == 0
    given = {"cwd": tmp_path, "stdin": None, "input": "a line\nno newline"}
    ours = qemu("ours", *ARGUMENTS, **given)
    assert (tmp_path / "left open").read_text() == "flushed by exit"
    host = run("./host", *ARGUMENTS, **given)
    assert (ours.stdout, ours.stderr, ours.returncode) == (host.stdout, host.stderr, 45)
    assert "clocks 1 1 1 1" in ours.stdout
    assert instruction_sizes(tmp_path / "ours") == {4}


def test_printf_rounds_as_on_the_host(tmp_path):
    cc(SOURCES / "digits.c", "-o", tmp_path / "ours")
    assert run("gcc", SOURCES / "digits.c", "-o", tmp_path / "host", "-lm").returncode == 0
    ours, host = (
        it.stdout.splitlines() for it in (qemu(tmp_path / "ours"), run(tmp_path / "host"))
    )
    assert len(ours) == len(host) > 15000
    assert [pair for pair in zip(ours, host) if pair[0] != pair[1]][:5] == []


def test_compressed_instructions_come_only_on_request_and_with_a_warning(tmp_path):
    main = source(tmp_path, "int main(void) { return 0; }")
    done = cycleprof("cc", "-march=rv64gc", main, "-o", tmp_path / "small")
    assert done.returncode == 0 and "Onikiri does not" in done.stderr
    assert instruction_sizes(tmp_path / "small") == {2, 4}


def test_the_allocator_keeps_blocks_apart_and_reuses_memory(tmp_path):
    cc("-O2", SOURCES / "allocator.c", "-o", tmp_path / "allocator")
    done = qemu(tmp_path / "allocator")
    assert (done.returncode, done.stderr) == (0, "")
    # It asks for 100 MB in all, and holds about 0.5 MB at a time.
    assert int(done.stdout) < 2_000_000


def test_a_failed_assertion_is_printed_and_gives_the_status_of_an_abort(tmp_path):
    main = source(tmp_path, "#include <assert.h>\nint main(int n, char **v) { assert(n == 9); }")
    cc(main, cwd=tmp_path)
    done = qemu(tmp_path / "a.out")
    assert done.returncode == 134 and "n == 9" in done.stderr


def test_make_builds_with_it_from_a_moved_installation(tmp_path):
    prefix = tmp_path / AWKWARD
    shutil.copytree(BUILD / "lib" / "cycleprof" / "runtime", prefix / "lib/cycleprof/runtime")
    (prefix / "bin").mkdir()
    shutil.copy(CYCLEPROF, prefix / "bin")
    headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
    source(prefix, headers + "int main(void) { return atoi(malloc(2)) + BASE; }")
    source(
        prefix, "void *malloc(unsigned long n) { static char it[] = {53, 0}; return it; }", "own.c"
    )
    rules = (
        "app: main.o libown.a\n\t$(CC) main.o -L. -lown -o $@\nlibown.a: own.o\n\t$(AR) rcs $@ $<\n"
    )
    source(prefix, rules, "Makefile")
    done = run(
        *("make", "CC=cycleprof cc", "AR=riscv64-unknown-elf-ar"),
        "CFLAGS=-fno-builtin -std=c89 -pedantic -Werror -MMD -DBASE=30",
        cwd=prefix,
        env={"PATH": f"{prefix / 'bin'}:/usr/bin:/bin", "TMPDIR": prefix},
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert qemu(prefix / "app").returncode == 35
    assert (prefix / "main.d").exists() and not list(prefix.glob("cycleprof-*"))
    assert 'of "main.c"' in plain_gdb(prefix / "app", "info line main")[0].out


def test_it_stops_where_a_compiler_would(tmp_path):
    main = source(tmp_path, "int main(void) { return __riscv_xlen; }")
    assert "return 64;" in cc("-E", main).stdout
    assert "riscv64" in cc("--version").stdout
    source(tmp_path, "-S main.c", "options")
    cc("@options", cwd=tmp_path)
    assert "main:" in (tmp_path / "main.s").read_text()
    cc("-x", "c", "-", "-o", tmp_path / "piped", stdin=None, input=main.read_text())
    assert qemu(tmp_path / "piped").returncode == 64


def test_the_compilers_errors_and_status_come_through(tmp_path):
    for text, complaint in (("int main( {", "error"), ("int f(); int main() { f(); }", "`f'")):
        done = cycleprof("cc", source(tmp_path, text), cwd=tmp_path)
        assert done.returncode == 1 and complaint in done.stderr
    assert "no input files" in cycleprof("cc").stderr
    assert not (tmp_path / "a.out").exists()


@pytest.mark.parametrize(
    "options, env, cure",
    [
        ([], {"PATH": "/nowhere"}, "install gcc-riscv64-unknown-elf\n"),
        ([], {"CYCLEPROF_PICOLIBC": "/nowhere"}, "install picolibc-riscv64-unknown-elf\n"),
        (["-shared"], {}, "Leave -shared out"),
        (["-march=rv32im", "-mabi=ilp32"], {}, "Leave -march and -mabi out"),
    ],
)
def test_what_it_cannot_do_is_named_with_the_cure(tmp_path, options, env, cure):
    main = source(tmp_path, "int main(void) { return 0; }")
    done = cycleprof("cc", *options, main, env=env, cwd=tmp_path)
    assert done.returncode == 1 and cure in done.stderr
