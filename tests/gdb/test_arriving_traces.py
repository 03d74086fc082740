"""A file as it really arrives gives the clean one's result, or a message that names the cause."""

import bz2
import functools
import gzip
import io
import lzma
import os
import re
import shutil
import tarfile
import zipfile

import pytest

from support.cases import DATA, Case
from support.product import CYCLEPROF, converse, cycleprof, plain_gdb, refusal
from support.sampling import build, record

SORT = Case.in_folder(DATA / "onikiri" / "sort-O2")
GEM5 = Case.in_folder(DATA / "gem5" / "sort-rv64")
MAPPING = b"# Our core\npc = at={};\naddress = [addr: {}]\nmiss-stage = Xlm\ncommit = Cm\n"
BOM = b"\xef\xbb\xbf"


@functools.cache
def files_of(kind):
    """By name. The trace has the extension of another format."""
    gem5 = kind in ("gem5", "O3PipeView")
    source = SORT.folder / "dump-start.c0.txt.xz" if kind == "dump" else SORT.trace
    text = lzma.decompress((GEM5.trace if gem5 else source).read_bytes())
    if kind == "O3PipeView":
        text = b"".join(re.findall(rb"(?m)^O3PipeView.*\n", text))
    if kind == "mapped":
        text = re.sub(rb"(?m)^(L\t\d+\t0\t)(\w+) .*", rb"\1at=\2;", text)
        return {"trace.zst": text, "core.map": MAPPING}
    beside = ("config.ini", "stats.txt") if gem5 else ("result.xml",)
    folder = (GEM5 if gem5 else SORT).folder
    return {"trace.zst": text, **{it: (folder / it).read_bytes() for it in beside}}


def export_words(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    mapping = ("--map", folder / "core.map") if "core.map" in files else ()
    return ("export", SORT.elf, folder / "trace.zst", "--format", "csv", *mapping)


def export(folder, files):
    """The costs of each line, and the warnings."""
    done = cycleprof(*export_words(folder, files))
    assert done.returncode == 0 and "sort.cpp" in done.stdout, done.stderr
    return done.stdout, set(done.stderr.splitlines())


@pytest.fixture(scope="module", params=["Onikiri", "dump", "gem5", "O3PipeView", "mapped"])
def clean(request, tmp_path_factory):
    files = files_of(request.param)
    return files, *export(tmp_path_factory.mktemp("clean"), files)


def members(text):
    return b"".join(gzip.compress(text[at : at + 99991], 1) for at in range(0, len(text), 99991))


SAVED = {
    "Windows": lambda text: BOM + text.replace(b"\n", b"\r\n"),
    "blanks": lambda text: text.replace(b"\n", b" \t\n\n  \n"),
    "no final newline": bytes.rstrip,
}


@pytest.mark.parametrize("form", SAVED)
def test_every_file_saved_in_another_way(clean, tmp_path, form):
    files, costs, warnings = clean
    ours, warned = export(tmp_path, {name: SAVED[form](it) for name, it in files.items()})
    assert ours == costs
    # A last line with no newline may have lost digits.
    assert {it for it in warned - warnings if "middle of a line" not in it} == set()
    assert warned == warnings or form == "no final newline"


def test_gzip_members_with_padding(clean, tmp_path):
    files, *expected = clean
    packed = members(files["trace.zst"]) + gzip.compress(b"") + bytes(700)
    assert list(export(tmp_path, files | {"trace.zst": packed})) == expected


OUTPUT = [b"1/10 progress: none", b"99999999999: done", b"\x1b[1mr\xe9sultat\x00", b"R2 = 0.5"]


def test_other_output_mixed_in(clean, tmp_path):
    files, costs, warnings = clean
    lines = files["trace.zst"].split(b"\n")
    for at in range(len(lines) - 2, 0, -997):
        lines.insert(at, OUTPUT[at % len(OUTPUT)])
    banner = [*OUTPUT, *[b"warn: ignoring syscall mprotect(...)"] * 3000]
    ours, warned = export(tmp_path, files | {"trace.zst": b"\n".join(banner + lines)})
    (warning,) = warned - warnings
    assert ours == costs and re.search("Skipped lines that are no .* first at line 1", warning)


@pytest.mark.parametrize("output", [b"Result: ", b"  sum=42", b"7: step"])
def test_output_with_no_newline_costs_gem5_no_line(tmp_path, output):
    files = files_of("gem5")
    lines = files["trace.zst"].split(b"\n")
    for at in range(len(lines) - 2, 0, -1499):
        lines[at] = output + lines[at]
    ours, (warning,) = export(tmp_path / "joined", files | {"trace.zst": b"\n".join(lines)})
    assert ours == export(tmp_path / "clean", files)[0]
    assert f"no debug output of gem5's: {len(lines) // 1499 + 1}," in warning


def test_a_line_that_other_output_spoils_is_named_in_the_refusal(tmp_path):
    files = files_of("Onikiri")
    text = files["trace.zst"].replace(b"\nS\t0\t0\tCm\n", b"\nResult: S\t0\t0\tCm\n")
    message = refusal(*export_words(tmp_path, files | {"trace.zst": text}))
    assert re.search(r'may be the cause: \S+zst:\d+: "Result: S 0 0 Cm"', message)


def test_two_runs_in_one_file(clean, tmp_path):
    files = clean[0]
    words = export_words(tmp_path, files | {"trace.zst": members(files["trace.zst"]) * 2})
    assert "two traces joined" in refusal(*words)


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("trace", text)
    return packed.getvalue()


def tarred(text):
    member = tarfile.TarInfo("trace")
    member.size = len(text)
    return gzip.compress(member.tobuf() + text)


WRONG_FORMS = {
    "bzip2": bz2.compress,
    "zip archive": zipped,
    "tar archive": tarred,
    "gzip data": lambda text: gzip.compress(gzip.compress(text)),
    "UTF-16": lambda text: text.decode().encode("utf-16"),
    "CR alone": lambda text: text.replace(b"\n", b"\r"),
    "Git LFS": lambda text: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "is an index": lambda text: b"\x89CPX\n\x1a\n" + bytes(100),
}


@pytest.mark.parametrize("cause", WRONG_FORMS)
def test_a_form_that_is_not_read_is_named(tmp_path, cause):
    (tmp_path / "trace").write_bytes(WRONG_FORMS[cause](files_of("gem5")["trace.zst"][:50_000]))
    assert cause in refusal("index", tmp_path / "trace")


@pytest.mark.parametrize(
    "kind, name, cause",
    [
        ("mapped", "core.map", "UTF-16"),
        ("mapped", "core.map", "CR alone"),
        ("gem5", "config.ini", "UTF-16"),
        ("gem5", "stats.txt", "UTF-16"),
        ("Onikiri", "result.xml", "gzip data"),
    ],
)
def test_so_is_that_of_a_file_beside_the_trace(tmp_path, kind, name, cause):
    files = files_of(kind)
    done = cycleprof(*export_words(tmp_path, files | {name: WRONG_FORMS[cause](files[name])}))
    assert re.search(f"{name}.* {cause}", done.stderr)


def test_a_mapping_from_a_pipe_is_not_taken_for_empty(tmp_path):
    os.mkfifo(tmp_path / "core.map")
    assert "is a pipe" in refusal("index", SORT.trace, "--map", tmp_path / "core.map")


def test_a_mark_that_nothing_has_is_reported(tmp_path):
    files = files_of("mapped")
    _, warnings = export(tmp_path, files | {"core.map": MAPPING.replace(b"Xlm", b"Xlm # late")})
    assert "No retired op has the mapping's mark of a miss" in "".join(warnings)


def test_the_last_of_very_many_statistics_count(tmp_path):
    files = files_of("gem5")
    words = export_words(tmp_path, files)
    with (tmp_path / "stats.txt").open("wb") as file:
        file.write(re.sub(rb"(numCycles +)\d+", rb"\g<1>77", files["stats.txt"]))
        file.seek(65 << 20)
        file.write(files["stats.txt"])
    assert cycleprof(*words).stderr == ""


SAMPLES = b"".join(
    b"work 7 100.%06d: 1000 cpu-clock: %16x f%d+0x4 (/no/work)\n" % (it, 4096 + it % 3 * 64, it % 3)
    for it in range(1, 10)
)


def test_a_fault_that_comes_first_does_not_choose_the_event(tmp_path):
    fault = SAMPLES.splitlines(keepends=True)[0].replace(b"cpu-clock", b"page-faults")
    (tmp_path / "samples").write_bytes(fault + SAMPLES)
    (top,) = converse([CYCLEPROF, "gdb", tmp_path / "samples"], ["prof-top -json functions"])
    assert (top.json["event"], top.json["coverage"]["other_events"]) == (
        "cpu-clock",
        ["page-faults"],
    )


def test_a_wrong_form_of_perfs_text_is_named(tmp_path):
    (tmp_path / "samples").write_bytes(WRONG_FORMS["CR alone"](SAMPLES))
    assert "CR alone" in refusal("index", tmp_path / "samples")


def test_the_text_of_perf_script(tmp_path):
    forms = [bytes, SAVED["Windows"], SAVED["blanks"], members]
    forms += [lambda text: b"Hello\n" * 50 + b"1/9 step: done\n" + text]
    commands = []
    for number, form in enumerate(forms):
        (tmp_path / str(number)).write_bytes(form(SAMPLES))
        commands += [f"prof-load {tmp_path / str(number)}", "prof-top -json functions"]
    replies = plain_gdb(None, *commands)
    for top in replies[1::2]:
        assert {it["name"]: it["samples"] for it in top.json["rows"]} == {"f0": 3, "f1": 3, "f2": 3}
    assert ["could not be read: 51" in it.err for it in replies[::2]] == [False] * 4 + [True]


FOLDERS = [b"a 'b' \"c\" $HOME \xc3\xa9;`x`\\ $(y) *#,-\n~", b"caf\xe9"]


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
@pytest.mark.parametrize("name", FOLDERS, ids=["shell", "Latin-1"])
@pytest.mark.multiarch
def test_any_path_reaches_the_queries_and_the_replay(tmp_path, monkeypatch, name, locale):
    monkeypatch.delenv("CYCLEPROF_INDEX_DIR")
    folder = tmp_path / os.fsdecode(name)
    shutil.copytree(SORT.folder, folder)
    shutil.copy(DATA / "programs" / "sort.cpp", folder)
    case = Case((folder / "sort").rename(folder / folder.name), folder / f"-{folder.name}.log")
    (folder / SORT.trace.name).rename(case.trace)
    line, _, stop = case.gdb("prof-line sort.cpp:14", "break main", "run", env={"LC_ALL": locale})
    assert "276 executions" in line.out and "Breakpoint 1, main" in stop.out
    assert "Python Exception" not in stop.out + stop.err


def test_perfs_own_file_under_any_name(tmp_path):
    program = build(tmp_path / os.fsdecode(FOLDERS[0]).replace("\n", ""))
    data = record(program, "--event", "page-faults").trace.with_suffix(".data")
    case = Case(program, data.rename(program.with_name("-a 'b' $c é.gz")))
    assert case.ask("prof-var large")["samples"] == 300
    case.trace.write_bytes(gzip.compress(case.trace.read_bytes()))
    assert "only from a plain file" in refusal("index", case.trace)
