"""perf's samples in GDB/MI, the TUI, plain Python and the exports."""

import re
import sys

import pytest

from support.exports import annotated, export, stacks, table
from support.mi import assert_same, mi_on
from support.product import CYCLEPROF, EXTENSION, ROOT, cycleprof, run
from support.sampling import SOURCES, build, line_of, record
from support.terminal import Terminal

sys.path.insert(0, str(EXTENSION.parent))
from cycleprof import Error, Part, Samples, Trace  # noqa: E402

EVENTS = ("--event", "cpu-clock", "--event", "page-faults")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return record(build(tmp_path_factory.mktemp("work")), *EVENTS)


@pytest.fixture(scope="module")
def with_stacks(tmp_path_factory):
    """A recursion, with an inlined function at its end."""
    folder = tmp_path_factory.mktemp("stacks")
    (folder / "deep.c").write_text(
        """volatile long sink;
        static inline void spin(void) { for (long i = 0; i < 30000000; i++) sink += i; }
        __attribute__((noipa)) void down(int n) { if (n) down(n - 1); else spin(); sink++; }
        int main(void) { down(3); return sink == 1; }"""
    )
    options = ("--event", "cpu-clock", "--frequency", "2000", "--call-graph", "dwarf,1024")
    return record(build(folder, source=folder / "deep.c"), *options)


def test_mi_has_the_keys_and_figures_of_the_json(work):
    queries = ["prof-summary", "prof-top -event page-faults functions", "prof-top vars"]
    queries += [f"prof-{it} heavy" for it in ("line", "func", "list", "disas")]
    queries += ["prof-var -time 0.. large", f"prof-diff {work.trace}", "prof-why"]
    *records, refused = mi_on(work, *(f"-{it}" for it in queries), "-prof-stat")
    for record_, wanted in zip(records, work.ask(*queries)):
        assert record_.kind == "done"
        assert_same(record_.fields, wanted)
    assert refused.kind == "error" and "full trace" in refused.fields["msg"]


def test_the_layout_has_samples_in_its_margin_and_follows_a_real_process(work):
    hot, touch = line_of("heavy loop"), line_of("touch")
    samples = f"{work.ask(f'prof-line work.c:{hot}')['samples']:,}"
    words = [CYCLEPROF, "gdb", work.elf, work.trace, "-nx", "-d", SOURCES, "-ex", "layout prof"]
    with Terminal(words) as terminal:
        screen = terminal.wait_for(
            rf"{samples} +[0-9.]+% ██████ \* +{hot} ",
            rf"work.c:{hot} in heavy",
            "samples of cpu-cl",
        )
        assert f"from {samples} samples" in screen and "cycles" not in screen
        terminal.enter(f"list {touch}", r"page-faults\S* +\d+ samples: large 300")
        terminal.enter("break light", "Breakpoint 1")
        terminal.enter("run", rf"> +{line_of('light loop')} ", "in light")


def test_python_gets_the_commands_json(work):
    samples, faults = Samples(work.trace, work.elf), Part(event="page-faults")
    answers = {
        "prof-summary": samples.summary(),
        "prof-top -time ..50ms functions": samples.top("functions", part=Part(last_ns=50_000_000)),
        "prof-top -sort samples vars": samples.top("vars", sort="samples"),
        f"prof-line -event page work.c:{line_of('touch')}": samples.line(
            "work.c", line_of("touch"), part=faults
        ),
        "prof-func heavy": samples.func("heavy"),
        "prof-var large": Trace(work.trace, work.elf).var("large"),
    }
    for (command, answer), printed in zip(answers.items(), work.ask(*answers)):
        assert answer == printed, command
    assert samples.diff(samples)["total"]["change"] == 0
    large = samples.accesses("large")
    assert large["element"] == [f"large[{page}][0]" for page in range(300)]
    assert large["address"][1] - large["address"][0] == 4096 and set(large["latency"]) == {None}
    assert len(samples.accesses(columns=["pc"])["pc"]) == samples.summary(part=faults)["samples"]


def test_the_documented_example_of_samples_runs(work):
    page = (ROOT / "docs" / "scripting.md").read_text()
    example = "import cycleprof\n" + re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1]
    example = example.replace("perf.data", "run.data")
    environment = {"PYTHONPATH": EXTENSION.parent}
    done = run(sys.executable, "-B", "-c", example, env=environment, cwd=work.folder)
    assert re.search(r"(?m)^heavy \d+ ns from \d+ samples$", done.stdout), done.stderr


def test_python_says_what_samples_cannot_answer(work, foo):
    either, trace = Trace(work.trace, work.elf), Trace(foo.trace, foo.elf)
    for words, request in (
        ("full trace", either.why),
        ("full trace", either.stat),
        ("full trace", lambda: either.whatif(hit=["large"])),
        ("full trace", lambda: either.top("loops")),
        ("full trace", lambda: either.top(part=Part(first_cycle=1))),
        ("colours", lambda: either.top("colours")),
        ("colour", lambda: either.top(sort="colour")),
        ("no column", lambda: either.accesses(columns=["cycle"])),
        ("cannot be compared", lambda: either.diff(trace)),
        ("perf's samples", lambda: trace.top(part=Part(event="cycles"))),
        ("use Trace", lambda: Samples(foo.trace, foo.elf)),
    ):
        with pytest.raises(Error, match=words):
            request()


@pytest.mark.parametrize("event, unit", [("cpu-clock", "ns"), ("page-faults", "faults")])
def test_exports_have_the_figures_of_prof_top(work, tmp_path, event, unit):
    top, chosen = work.ask(f"prof-top -limit 0 -event {event} functions"), ("--event", event)
    first = top["rows"][0]
    export(work, "callgrind", *chosen, "-o", tmp_path / "out")
    for name, key in ((unit, "value"), ("samples", "samples")):
        total, rows = annotated(tmp_path / "out", name)
        assert total == sum(rows.values()) == top[key]
        assert [it for name, it in rows.items() if name.endswith(f":{first['name']}")] == [
            first[key]
        ]
    assert sum(count for _, count in stacks(export(work, "folded", *chosen))) == top["value"]
    rows = table(work, "--table", "functions", *chosen)
    assert [(it["function"].lstrip("'"), int(it["value"]), it["unit"]) for it in rows] == [
        (it["name"], it["value"], unit) for it in top["rows"]
    ]
    assert {it["miss_samples"] + it["inclusive_value"] for it in rows} == {""}
    early = work.ask(f"prof-summary -event {event} -time ..0.05")
    assert len(table(work, "--table", "samples", "--time", "..50ms", *chosen)) == early["samples"]


def test_csv_puts_page_faults_on_their_objects(work):
    objects = {it["name"]: it["samples"] for it in table(work, "--table", "objects")}
    assert (objects["large"], objects["small"]) == ("300", "100")
    assert [(it["element"], it["offset"]) for it in table(work, "--object", "small")] == [
        (f"small[{page}][0]", str(page * 4096)) for page in range(100)
    ]


def test_call_stacks_are_exported_and_a_recursion_counts_once(with_stacks, tmp_path):
    chain, _ = max(stacks(export(with_stacks, "folded")), key=lambda it: it[1])
    assert chain[-6:] == ["main", *["down"] * 4, "spin"]
    export(with_stacks, "callgrind", "-o", tmp_path / "out")
    _, rows = annotated(tmp_path / "out", "samples", "--inclusive=yes")
    for function in with_stacks.ask("prof-func main", "prof-func down"):
        found = {it for name, it in rows.items() if name.endswith(f":{function['name']}")}
        assert found == {function["inclusive"]["samples"]}


def test_an_export_says_what_it_counts_and_what_it_cannot(work, foo):
    for case, words, status, said in (
        (work, "folded", 0, r"exported \d+ samples of cpu-clock\S*, in ns.*no callers"),
        (work, "kanata", 1, "needs a full trace"),
        (work, "perfetto", 1, "needs a full trace"),
        (work, "csv --table loops", 1, "needs a full trace"),
        (work, "csv --cycles 1..2", 1, "needs a full trace"),
        (work, "csv --func heavy", 1, "needs a full trace"),
        (work, "csv --time 1h..", 1, "--time takes"),
        (work, "csv --table objects --event cpu", 1, "no data addresses"),
        (foo, "csv --time 1..2", 1, "for perf's samples"),
        (foo, "csv --event loads", 1, "does not apply"),
    ):
        done = cycleprof("export", case.elf, case.trace, "--format", *words.split())
        assert done.returncode == status and re.search(said, done.stderr), (words, done.stderr)
