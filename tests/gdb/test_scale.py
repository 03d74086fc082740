"""Long runs, awkward shapes and large programs. Their speed is the benchmark's to measure."""

import shutil
import signal
import subprocess

import pytest

from support import shapes
from support.cases import Case, find_case
from support.long_runs import index_repeats
from support.product import CYCLEPROF, cycleprof

SETTINGS = (
    {"CYCLEPROF_THREADS": 1, "CYCLEPROF_VECTORS": "none"},
    {"CYCLEPROF_THREADS": 2, "CYCLEPROF_VECTORS": "avx2"},
    {"CYCLEPROF_THREADS": 3, "CYCLEPROF_PORTABLE": "yes"},
    {"CYCLEPROF_THREADS": 6},
)


@pytest.mark.parametrize("name, times", [("foo", 6), ("gem5/sort-rv64", 60)])
def test_index_is_the_same_with_any_threads_and_any_vectors(tmp_path, name, times):
    case, trace = find_case(name), tmp_path / "long"
    for machine in (*case.folder.glob("result.xml"), *case.folder.glob("config.ini")):
        shutil.copy(machine, tmp_path)
    with shapes.repeated(case, times) as text, trace.open("wb") as file:
        shutil.copyfileobj(text.stdout, file)
    indexes = [tmp_path / f"{number}.cpx" for number in range(len(SETTINGS))]
    for index, settings in zip(indexes, SETTINGS):
        done = cycleprof("index", trace, "--elf", case.elf, "-o", index, env=settings)
        assert done.returncode == 0, done.stderr
    trace.unlink()
    assert len({index.read_bytes() for index in indexes}) == 1
    # A shorter run has no digests.
    assert Case(case.elf, indexes[0]).ask("prof-summary")["instructions"] > 8 * 16384


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    return index_repeats(find_case("control-O2"), 200, tmp_path_factory.mktemp("long") / "long.cpx")


def test_scans_are_the_same_with_any_threads(long_run):
    asked = ("prof-func weigh", "prof-line control.cpp:23", "prof-var sink", "prof-top loops")
    queries = [it.replace(" ", " -cycles 5000..600000 ", 1) for it in (*asked, "prof-why ")]
    alone, *others = (long_run.ask(*queries, env=settings) for settings in SETTINGS)
    assert alone[0]["calls"] > 900 and all(it == alone for it in others)


def test_an_export_ends_quietly_with_its_reader(long_run, monkeypatch):
    """Whichever thread is writing then."""
    monkeypatch.setenv("CYCLEPROF_THREADS", "6")
    words = [CYCLEPROF, "export", long_run.trace, "--format", "perfetto"]
    for size in range(70_000, 500_000, 70_000):
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
            export.stdout.read(size)
            export.stdout.close()
            assert b"pipe" not in export.stderr.read() and export.wait() == -signal.SIGPIPE


def played(elf):
    with shapes.play(elf) as text:
        done = cycleprof("index", "-", "--elf", elf, "-o", f"{elf}.cpx", stdin=text.stdout)
    assert done.returncode == 0, done.stderr
    return Case(elf, elf.with_suffix(".cpx"))


def test_many_pcs(tmp_path):
    case = played(shapes.build(tmp_path, shapes.code(70_000), "-O0"))
    functions, line = case.ask("prof-top -limit 0 functions", "prof-line shape.c:5000")
    assert sum(row["name"][1:].isdigit() for row in functions["rows"]) == 70_000 // 125
    assert line["executions"] == 2


@pytest.mark.multiarch
def test_much_data(tmp_path):
    case = played(shapes.build(tmp_path, shapes.data(4 << 20), "-O2"))
    data = case.ask("prof-var data")
    assert data["loads"] == data["stores"] == (4 << 20) // 256
    expected, state = {}, 1
    for left in range((4 << 20) // 256, 0, -1):
        state = (state * 6364136223846793005 + 1442695040888963407) % (1 << 64)
        at = (state >> 32) % ((4 << 20) // 8)
        expected[at] = expected.get(at, 0) + left
    some = list(expected)[:: len(expected) // 20]
    replies = case.gdb("prof-goto end", *(f"output data[{at}]" for at in some))
    assert [int(it.out) for it in replies[1:]] == [expected[at] for at in some]


def test_many_live_blocks(tmp_path):
    case = played(shapes.build(tmp_path, shapes.heap(1 << 14), "-O2"))
    (row,) = (it for it in case.ask("prof-top vars")["rows"] if it["kind"] == "heap")
    assert (row["blocks"], row["loads"], row["stores"]) == (1 << 14, 1 << 14, 2 << 14)


def test_deep_recursion(tmp_path):
    case = played(shapes.build(tmp_path, shapes.recursion(20_000), "-O0"))
    even, odd, main = case.ask("prof-func even", "prof-func odd", "prof-func main")
    assert even["calls"] == odd["calls"] == 10_000
    own = sum(it["self"]["instructions"] for it in (even, odd, main))
    assert main["inclusive"]["instructions"] == own


STATICS = """struct pair { long first, second; };
static struct pair hidden[4];
struct pair data[4];
__attribute__((noipa)) void touch(struct pair *it) { it->second++; }
long main(void) {
  static struct pair inner[4];
  touch(&hidden[2]), touch(&data[1]), touch(&inner[3]);
  return 0;
}"""


@pytest.mark.parametrize(
    "options",
    ["", "-gdwarf-2", "-gdwarf-4", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4", "-gz", "-Wl,-x"],
)
def test_units_are_found_among_idle_ones(tmp_path, options):
    case = played(shapes.build(tmp_path, STATICS, f"-O1 -mno-relax {options}", idle_units=3))
    busy, idle = case.ask("prof-line shape.c:4", "prof-line idle.c:5")
    loaded = [it["element"] for it in busy["history"] if it["access"] == "load"]
    assert loaded == ["hidden[2].second", "data[1].second", "main::inner[3].second"]
    assert idle["executions"] == 0
