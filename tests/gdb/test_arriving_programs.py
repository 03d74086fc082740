"""Programs as compilers and packagers leave them, and sources as people do."""

import shutil

import pytest

from support import sampling, shapes
from support.cases import Case
from support.product import CYCLEPROF, converse, cycleprof, refusal, run

GCC = " ".join(shapes.COMPILER)
CLANG = "clang-22 --target=riscv64-linux-gnu -fno-pie -march=rv64im -mabi=lp64 -g -ffreestanding"
LINK = "-nostdlib -Wl,--no-relax,--no-warn-rwx-segments"
OBJCOPY = "riscv64-unknown-elf-objcopy"
SOURCES = {
    "main.c": """struct pair { long first, second; };
long walk(volatile struct pair *it, long count);
struct pair data[8];
static struct pair hidden[4];
long result;
__attribute__((noinline)) long work(void) {
  struct pair local[2];
  return walk(data, 8) + walk(hidden, 4) + walk(local, 2);
}
__attribute__((used)) void _start(void) { result = work(); __asm__ volatile("ecall"); }
""",
    "walk.c": """struct pair { long first, second; };
static inline __attribute__((always_inline)) void fill(volatile struct pair *it, long value) {
  it->second = value;
}
__attribute__((noinline)) long walk(volatile struct pair *it, long count) {
  for (long at = 0; at < count; at++)
    fill(it + at, at);
  return it->second;
}
""",
}


def shell(folder, script):
    done = run("sh", "-ec", script, cwd=folder)
    assert done.returncode == 0, done.stderr


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def traced(folder, script, files=SOURCES):
    """`script` builds `prog`."""
    write(folder, files)
    shell(folder, script)
    with shapes.play(folder / "prog") as text:
        (folder / "trace").write_bytes(text.stdout.read())
    return Case(folder / "prog", folder / "trace")


def compiled(compiler, options):
    objects = f"{compiler} -mno-relax {options} -c main.c walk.c"
    return f"{objects}; {GCC} {LINK} {options if compiler == GCC else ''} main.o walk.o -o prog"


def complaints(case):
    """Of the program. No run here has its machine's description."""
    done = cycleprof("index", case.trace, "--elf", case.elf)
    assert done.returncode == 0, done.stderr
    return "\n".join(it for it in done.stderr.splitlines() if "debug" in it)


def check_all_is_known(case):
    line, data, top, call = case.ask(
        "prof-line walk.c:3", "prof-var -by field data", "prof-top vars", "prof-line walk.c:7"
    )
    assert line["stores"] == call["stores"] == 14 and line["function"] == "fill"
    assert line["history"][1]["element"] == "data[1].second" and data["stores"] == 8
    stores = {it["name"].split("::")[-1]: it["stores"] for it in top["rows"]}
    assert (stores["data"], stores["hidden"], stores["local"]) == (8, 4, 2)
    assert complaints(case) == ""


SEPARATE = f"""{OBJCOPY} --only-keep-debug prog prog.debug
{OBJCOPY} --strip-all --add-gnu-debuglink=prog.debug prog"""
BUILDS = {
    "GCC, DWARF 5": compiled(GCC, "-O1 -gdwarf-5"),
    "GCC, DWARF 4, -gz=zlib-gnu": compiled(GCC, "-O1 -gdwarf-4 -gz=zlib-gnu"),
    "GCC, 64-bit DWARF": compiled(GCC, "-O1 -gdwarf64"),
    "GCC, type units": compiled(GCC, "-O1 -fdebug-types-section"),
    "GCC, LTO": compiled(GCC, "-O1 -flto"),
    "GCC, a separate file": compiled(GCC, "-O1 -gz") + "\n" + SEPARATE,
    "Clang, DWARF 5": compiled(CLANG, "-O1 -gdwarf-5"),
    "Clang, DWARF 4": compiled(CLANG, "-O1 -gdwarf-4"),
    "Clang, split": compiled(CLANG, "-O1 -gsplit-dwarf"),
    "Clang, LTO": f"{CLANG} -mno-relax -O1 -flto -fuse-ld=lld -static -nostdlib "
    "main.c walk.c -o prog",
}


def built(folder, name):
    if "Clang" in name and not (shutil.which("clang-22") and shutil.which("ld.lld-22")):
        pytest.skip("no Clang 22; run scripts/setup clang")
    return traced(folder, BUILDS[name])


@pytest.mark.parametrize("name", BUILDS)
def test_each_build_has_its_lines_inlining_fields_and_locals(tmp_path, name):
    check_all_is_known(built(tmp_path, name))


def test_gccs_split_debug_information(tmp_path):
    """For this machine, since for RISC-V GCC 12 leaves every function's size out of a .dwo."""
    case = sampling.record(sampling.build(tmp_path, "-gsplit-dwarf"), "--event", "page-faults")
    assert list(tmp_path.glob("*.dwo"))
    fields = case.ask("prof-var -by field records")["groups"]
    assert [(it["label"], it["samples"]) for it in fields] == [("value", 20)]


@pytest.mark.parametrize(
    "name, file", [("Clang, split", "walk.dwo"), ("GCC, a separate file", "prog.debug")]
)
def test_a_debug_file_is_named_while_it_is_missing(tmp_path, name, file):
    case = built(tmp_path, name)
    (tmp_path / file).rename(tmp_path / "away")
    assert f"debug information in {file}" in complaints(case)
    (tmp_path / "away").rename(tmp_path / file)
    assert complaints(case) == ""
    commands = ("prof-line walk.c:3", f"shell : >{file}", "prof-line walk.c:3", "prof-list walk")
    before, _, after, listed = case.gdb(*commands, cwd=tmp_path)
    assert after.out == before.out and "fill(it + at, at)" in listed.out


def test_debug_information_that_is_of_no_use(tmp_path):
    case = traced(tmp_path, f"{BUILDS['GCC, DWARF 5']}; cp prog whole; {SEPARATE}")
    assert "separate debug file" in refusal("gdb", tmp_path / "prog.debug", case.trace)
    shell(tmp_path, "echo >>prog.debug")
    assert "of another build" in complaints(case)
    # Nothing shows that this prog.debug is this program's.
    shell(tmp_path, f"{OBJCOPY} --strip-debug whole prog")
    assert "has no debug information" in complaints(case)
    shell(tmp_path, "head -c -100 whole >prog")
    assert "its end is missing" in refusal("gdb", case.elf, case.trace)
    # Whether libdw reads zstd depends on its version.
    shell(tmp_path, f"{OBJCOPY} --compress-debug-sections=zstd whole prog")
    if "--decompress-debug-sections" not in complaints(case):
        check_all_is_known(case)


@pytest.mark.multiarch
def test_a_stripped_program_has_its_totals_and_its_replay(tmp_path):
    case = traced(tmp_path, BUILDS["GCC, DWARF 5"])
    whole = case.ask("prof-top -limit 0 insns")["rows"]
    shell(tmp_path, f"{OBJCOPY} --strip-all prog")
    queries = ("prof-top -json -limit 0 insns", "prof-line walk.c:3", "prof-why", "prof-disas")
    top, line, why, code, _, stop = case.gdb(*queries, f"break *{whole[0]['pc']}", "run")
    assert [(it["pc"], it["cycles"]) for it in top.json["rows"]] == [
        (it["pc"], it["cycles"]) for it in whole
    ]
    assert "no debug information" in line.error and why.err == code.err == ""
    assert "Breakpoint 1" in stop.out


def shown(case, *commands, **options):
    """With no folder of sources but those that `commands` name."""
    replies = converse([CYCLEPROF, "gdb", case.elf, case.trace], commands, **options)
    return [it.out + it.err for it in replies]


def test_sources_that_have_moved(tmp_path):
    built = traced(tmp_path / "old", BUILDS["GCC, DWARF 5"])
    case = Case(shutil.move(built.elf, tmp_path), shutil.move(built.trace, tmp_path))
    (tmp_path / "old").rename(tmp_path / "new place")
    ask = "prof-list walk"
    lost, _, found, _, _, substituted = shown(
        case,
        ask,
        f"directory '{tmp_path}/new place'",
        ask,
        "set directories",
        f"set substitute-path {tmp_path}/old '{tmp_path}/new place'",
        ask,
    )
    assert "file is not found" in lost and "it->second" not in lost
    assert "return it->second;" in found and substituted == found


@pytest.mark.parametrize(
    "name", ["w a'l$k é.c", 'w"alk.c', "caf\udce9.c"], ids=["blanks", "quote", "Latin-1"]
)
def test_a_source_of_any_name_and_encoding(tmp_path, name):
    text = SOURCES["walk.c"].replace("= value;", "= value; /* caf\xe9 \x1b[2J\f */")
    files = {
        "main.c": SOURCES["main.c"],
        f"in/{name}": text.replace("\n", "\r\n").encode("latin-1"),
    }
    case = traced(tmp_path, f"{GCC} {LINK} -O1 main.c in/*.c -o prog", files)
    for text in shown(case, "prof-top", "prof-list fill", "prof-line fill"):
        assert "it->second = value; /* caf" in text and "\x1b" not in text and "\r" not in text


@pytest.mark.parametrize("command", ["prof-line", "prof-list", "prof-func", "prof-counters"])
def test_a_quote_that_gdb_finds_unmatched_does_not_crash_it(foo, command):
    for reply in foo.gdb(f'{command} "a\'b.c":3', f"{command} 'a(b.c':3"):
        assert reply.error


def test_two_sources_of_one_name(tmp_path):
    unit = (
        "static long data[8];\nvoid {0}(void) {{\n"
        "  for (int {0} = 0; {0} < {1}; {0}++) data[{0}]++;\n}}\n"
    )
    files = {
        "a/src/util.c": unit.format("one", 3),
        "b/src/util.c": unit.format("two", 5),
        "main.c": 'void one(void), two(void);\nvoid _start(void) { one(); two(); asm("ecall"); }',
    }
    script = f"for it in a b; do (cd $it; {GCC} -c src/util.c); done"
    case = traced(tmp_path, f"{script}; {GCC} {LINK} main.c ?/util.o -o prog", files)
    either, one, two, top, listed = shown(
        case,
        "prof-line util.c:3",
        "prof-line a/src/util.c:3",
        "prof-line b/src/util.c:3",
        "prof-top",
        "prof-list",
    )
    assert "a/src/util.c:3 or" in either and "b/src/util.c:3" in either
    assert "data[one]++" in one and "data[two]++" in two and "data[two]++" in listed
    assert "a/src/util.c:3" in top and "b/src/util.c:3" in top
