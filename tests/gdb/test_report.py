"""cycleprof report and prof-report, as a browser shows them."""

import re
import shutil
import sys

import pytest

from support import shapes
from support.awkward import LINE_42, NAMES, awkward_case
from support.cases import DATA, find_case
from support.gem5 import rewritten
from support.product import EXTENSION, cycleprof
from support.sampling import build, record

sys.path.insert(0, str(EXTENSION.parent))
from cycleprof import figures  # noqa: E402

SOURCES = ("-d", DATA / "programs")
ROUNDS = """long data[1 << 16];
__attribute__((noipa)) void touch(long at) { data[at * 521 & 0xffff] += at; }
long main(void) {
  for (long at = 0; at < ROUNDS; at++) touch(at);
  return 0;
}"""


def write(path, *words):
    done = cycleprof("report", *words, "-o", path, *SOURCES)
    assert done.returncode == 0 and done.stdout == "", done.stderr
    return path


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Of foo, compared with foo-padded."""
    runs = (it for run in map(find_case, ("foo", "foo-padded")) for it in (run.elf, run.trace))
    return write(tmp_path_factory.mktemp("report") / "foo.html", *runs)


def column(browser, heading, within="main"):
    """The texts under a heading of the first table."""
    headings = [it.split("\n")[-1] for it in browser.texts(f"{within} thead th")]
    return browser.texts(f"{within} tbody td:nth-child({headings.index(heading) + 1})")


def test_it_opens_on_the_findings_of_prof_why(browser, page, foo):
    why, summary = foo.ask("prof-why", "prof-summary")
    browser.open(page)
    cards = browser.texts(".finding")
    assert len(cards) == len(why["findings"]) > 3
    for card, finding in zip(cards, why["findings"]):
        told = [finding["title"], finding["untried_advice"] or "", *finding["evidence"]]
        told += [it["advice"] for it in finding["fixes"]]
        for fix in finding["fixes"] + finding["rejected_fixes"]:
            told += [fix["whatif"], f"{abs(fix['saved_cycles']):,} cycle"]
        assert all(it in card for it in told) and f"{finding['cycles']:,} cycles" in card
    assert browser.texts(".tiles dd:not(.note)")[:2] == ["31,548", f"{summary['instructions']:,}"]


def test_the_areas_of_the_causes_are_their_shares(browser, page, foo):
    browser.open(page)
    # The layers lie on each other, and a point belongs to the topmost.
    script = """
        const layers = [...document.querySelectorAll('.causes path')].reverse(), found = {};
        for (let x = 0.5; x < 240; ++x)
            for (let y = 0.01; y < 1; y += 0.02) {
                const top = layers.find((it) => it.isPointInFill(new DOMPoint(x, y)));
                const name = top && top.getAttribute('class');
                found[name] = (found[name] || 0) + 0.02 / 240;
            }
        return found"""
    areas, summary = browser.driver.execute_script(script), foo.ask("prof-summary")
    for cause, cycles in summary["causes"].items():
        assert areas[cause] == pytest.approx(cycles / summary["cycles"], abs=0.01), cause


@pytest.mark.multiarch
def test_lines_functions_and_objects_link_to_each_other(browser, page):
    browser.open(page)
    browser.follow("foo.c:42")
    (line,) = browser.texts("tr.target")
    assert re.match(r"5,324\s+16.9%.*1,024\s+5.20\s+769\s+42\s+sum \+= data", line, re.DOTALL)
    assert [it.split()[0] for it in browser.texts(".instruction .source")] == ["lw", "add"]
    browser.follow("data")
    assert browser.texts(".tiles dd:not(.note)")[1:] == ["2,048", "962", "1,024"]
    browser.follow("sum_by_column")
    assert browser.texts("h1") == ["sum_by_column"] and "ret" in browser.texts(".source")
    browser.follow("main")
    assert "sum_by_column" in browser.texts("td a")
    browser.driver.back()
    browser.wait_for("h1", "sum_by_column")


def test_an_object_has_its_field_table(browser, page):
    browser.open(page, "objects")
    browser.follow("particles")
    rows = [it.split() for it in browser.texts("tbody tr")]
    fields = {row[0]: row for row in rows if not row[0].startswith("foo.c")}
    assert list(fields) == ["x", "velocity", "name", "mass", "id"]
    assert [name for name, row in fields.items() if "untouched" in row] == ["name", "id"]
    assert fields["mass"][1:4] == ["double", "112", "8"]


def test_a_row_walk_and_a_column_walk_look_different(browser, page):
    browser.open(page, "objects")
    browser.follow("data")
    # For each function, how often a line across the picture's middle meets a mark.
    script = """
        const figure = document.querySelector('figure'), svg = figure.querySelector('svg');
        const { width, height } = svg.viewBox.baseVal, paths = [...svg.children];
        const at = (x) => paths.find((it) => it.isPointInFill(new DOMPoint(x, height / 2 + 0.5)));
        return Object.fromEntries([...figure.querySelectorAll('.band a')].map((band) => {
            const [left, size] = [band.style.left, band.style.width].map(parseFloat);
            let marks = '';
            for (let x = left * width / 100 + 0.5; x < (left + size) * width / 100; ++x)
                marks += at(x) ? at(x).getAttribute('class')[0] : ' ';
            return [band.title, marks.split(' ').filter(Boolean)];
        }))"""
    crossings = browser.driver.execute_script(script)
    assert len(crossings["sum_by_row"]) == 1 and len(crossings["sum_by_column"]) >= 15
    assert sum("m" in it for it in crossings["sum_by_column"]) > 8


def test_tables_sort_and_filter(browser, page, foo):
    rows = foo.ask("prof-top -limit 0 lines")["rows"]
    browser.open(page, "code?by=lines")
    runs = sorted(it["executions"] for it in rows if it["executions"] is not None)
    for wanted in (runs[::-1], runs):
        browser.click("th button", "Runs")
        shown = column(browser, "Runs")
        texts = [f"{it:,}" for it in wanted] + ["–"] * (len(rows) - len(runs))
        assert shown == texts[: len(shown)] and len(shown) >= 40
    browser.all("input")[0].send_keys("walk_LIST")
    assert set(column(browser, "Function")) == {
        "walk_list",
        "main",
    }, "main has the line that calls it"


def test_the_flame_graph_has_inclusive_widths_and_zooms(browser, page, foo):
    build, malloc = (
        it["inclusive"]["cycles"] for it in foo.ask("prof-func build_list", "prof-func malloc")
    )
    browser.open(page, "flame")

    def share(name):
        return (
            browser.find(".flame button", name).rect["width"]
            / browser.all(".flame")[0].rect["width"]
        )

    assert share("build_list") == pytest.approx(build / 31548, abs=0.005)
    browser.click(".flame button", "build_list")
    assert share("malloc") == pytest.approx(malloc / build, abs=0.005)
    assert "sum_by_column" not in browser.texts(".flame .name")


def test_two_runs_are_compared(browser, page):
    browser.open(page)
    browser.follow("See the comparison")
    assert browser.texts("h1") == ["The second run is faster: −5,011 cycles (−15.9%)"]
    rows = [it.split() for it in browser.texts("tbody tr")]
    assert ["Cycles", "31,548", "26,537", "−5,011", "−15.9%"] in rows
    assert next(it for it in rows if it[0] == "data")[-3:] == ["962", "→", "0"]
    browser.follow("foo.c:42")
    assert "5,324" in browser.texts("tr.target")[0]


def test_each_figure_is_where_its_row_says(browser, page, foo):
    summary = foo.ask("prof-summary")
    browser.open(page)

    def shown_in(view, owner="of_code"):
        return [it for it in figures.ALL if it[owner] and view in it["views"] and not it["group"]]

    causes = [it["meaning"] for it in figures.ALL if it["group"] == "causes"]
    legend = browser.all(".legend > span:has(.swatch)")
    assert [it.get_attribute("title") for it in legend] == causes != []
    for address, wanted in (
        ("code?by=functions", shown_in("functions")),
        ("objects", shown_in("objects", "of_objects")),
    ):
        browser.open(page, address)
        meanings = {it.get_attribute("title") for it in browser.all("th button")}
        assert meanings >= {it["meaning"] for it in wanted} != set(), address
    browser.open(page, "run")
    rows = [it.replace(" modelled", "").split("\t")[:2] for it in browser.texts("tbody tr")]
    for it in shown_in("totals"):
        if summary[it["key"]] or not it["rare"]:
            assert [it["label"], f"{summary[it['key']]:,}"] in rows


def _luminance(colour):
    levels = [int(it) / 255 for it in re.findall(r"\d+", colour)[:3]]
    linear = [it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in levels]
    return sum(weight * it for weight, it in zip((0.2126, 0.7152, 0.0722), linear))


def contrast(*colours):
    """As WCAG defines it."""
    low, high = sorted(map(_luminance, colours))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_differ_without_their_hue(browser, page, foo, scheme):
    browser.prefer(scheme)
    browser.open(page)
    (panel,) = set(browser.styles("section", "backgroundColor"))
    assert (_luminance(panel) > 0.5) == (scheme == "light")
    assert all(contrast(it, panel) >= 4.5 for it in browser.styles("h3, .note, main a", "color"))
    causes = browser.styles(".legend .swatch", "backgroundColor")
    assert len(causes) == len(foo.ask("prof-summary")["causes"])
    assert all(contrast(*it) > 1.2 for it in zip(causes, causes[1:]))
    browser.all("header button")[0].click()
    assert contrast(panel, browser.styles("section", "backgroundColor")[0]) > 10


def test_names_and_source_stay_text(browser, tmp_path):
    case = awkward_case(tmp_path / "run")
    done = cycleprof("report", case.elf, case.trace, case.trace, "-o", tmp_path / "it.html")
    assert done.returncode == 0, done.stderr
    browser.open(tmp_path / "it.html")
    assert browser.driver.title == f"{case.elf.name} - cycleprof"
    pages = browser.crawl()
    text = "".join(it["text"] for it in pages.values())
    assert all(it in text for it in (*NAMES.values(), LINE_42.expandtabs(), "not UTF-8"))
    assert not any(re.search("<img|<b id|<int>", it["tags"]) for it in pages.values())
    assert len(browser.all("script")) == 2 and case.elf.name in pages["#findings"]["text"]


def test_it_names_no_host_and_no_folder(page, foo):
    text = page.read_text()
    assert set(re.findall(r"\w+://[^\s\"']+", text)) == {"http://www.w3.org/2000/svg"}
    assert "default-src 'none'" in text and str(foo.folder.parent) not in text


@pytest.mark.parametrize(
    "name", ["smt", "sort-O2", "foo-warmed", "gem5/control-timing", "no addresses", "no ELF"]
)
def test_every_page_draws(browser, case, tmp_path, name):
    if name == "no addresses":
        bare = rewritten(case("gem5/sort-rv64"), tmp_path, flags="O3PipeView")
        words = (bare.elf, bare.trace)
    elif name == "no ELF":
        words = (shutil.copytree(case("heap").folder, tmp_path / "run") / case("heap").trace.name,)
    else:
        words = (case(name).elf, case(name).trace)
    browser.open(write(tmp_path / "it.html", *words))
    pages = browser.crawl()
    assert len(pages) > 9
    for address, it in pages.items():
        assert it["text"] and not re.search(
            r"NaN|(?<!\.cfi_)undefined|null\b|Infinity|\[object", it["text"]
        ), address
    if name == "no addresses":
        assert "objects are unknown" in pages["#objects"]["text"]
        browser.open(tmp_path / "it.html", "code?by=lines")
        assert set(column(browser, "Misses")) == {"–"}


def test_its_size_does_not_grow_with_the_run(tmp_path):
    sizes = []
    for rounds in (5_000, 100_000):
        folder = tmp_path / str(rounds)
        folder.mkdir()
        elf = shapes.build(folder, ROUNDS.replace("ROUNDS", str(rounds)), "-O2")
        with shapes.play(elf) as text:
            words = ("index", "-", "--elf", elf, "-o", folder / "run.cpx")
            cycleprof(*words, stdin=text.stdout, check=True)
        sizes.append(write(folder / "it.html", elf, folder / "run.cpx").stat().st_size)
    assert sizes[1] < sizes[0] * 1.05


def test_prof_report_covers_the_focus(browser, foo, case, tmp_path):
    padded, path = case("foo-padded"), tmp_path / "a report.html"
    _, stat, wrote = foo.gdb(
        "prof-focus sum_by_column",
        "prof-stat -json",
        f"prof-report '{path}' -elf {padded.elf} {padded.trace}",
    )
    assert f"Wrote {path}" in " ".join(wrote.err.split())
    browser.open(path)
    assert browser.texts(".tiles dd:not(.note)")[1] == f"{stat.json['instructions']:,}"
    assert "calls of sum_by_column" in browser.texts(".lead")[0]
    browser.follow("See the comparison")
    assert ["Load", "misses", "769", "0"] in [it.split()[:4] for it in browser.texts("tbody tr")]
    write(tmp_path / "shell.html", foo.elf, foo.trace, "--func", "sum_by_column")
    browser.open(tmp_path / "shell.html")
    assert browser.texts(".tiles dd:not(.note)")[1] == f"{stat.json['instructions']:,}"


def test_missing_sources_are_told(browser, foo, tmp_path):
    done = cycleprof("report", foo.elf, foo.trace, "-o", tmp_path / "it.html")
    assert done.returncode == 0 and "--directory" in done.stderr
    browser.open(tmp_path / "it.html", "source")
    assert "not found" in browser.texts(".caution")[0] and "5,324" in browser.texts(".target")[0]


def test_a_refusal_loses_nothing(own_copy, foo):
    elf, trace, old = own_copy.elf, own_copy.trace, own_copy.folder / "old.html"
    old.write_text("old")
    notes = own_copy.folder / "result.xml"
    before = {it: it.read_bytes() for it in (elf, trace, old, notes)}
    for words, complaint in (
        ((elf, trace, "-o", trace), "would be lost"),
        ((elf, trace, "-o", notes), "would be lost"),
        ((elf, trace, "-o", old / "below.html"), "folder does not exist"),
        ((trace, elf, "-o", old), "The program comes first"),
        ((foo.elf, trace, "-o", old), "foo"),
        ((elf, trace, "absent.log", "-o", old), "absent.log"),
        ((elf, trace, "--func", "nothing", "-o", old), "nothing"),
        ((elf, trace, "--cycles", "9..5", "-o", old), "backwards"),
    ):
        done = cycleprof("report", *words)
        assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith("cycleprof: ")
        assert complaint in done.stderr and "Python" not in done.stderr
    bare, forgetful = own_copy.gdb("prof-report", f"prof-report {trace}")
    assert "Name the file" in bare.error and "would be lost" in forgetful.error
    assert before == {it: it.read_bytes() for it in before}


def test_samples_have_a_page_but_no_comparison_with_a_trace(browser, foo, tmp_path):
    sampled, path = record(build(tmp_path), "--event", "cpu-clock"), tmp_path / "it.html"
    done = cycleprof("report", foo.elf, foo.trace, sampled.elf, sampled.trace, "-o", path)
    assert done.returncode == 1 and "cannot be compared" in done.stderr.splitlines()[-1]
    assert not path.exists()
    browser.open(write(path, sampled.elf, sampled.trace))
    (text,) = browser.texts("body")
    costliest = sampled.ask("prof-top functions")["rows"][0]
    assert costliest["name"] in text and "Samples tell where the time goes" in text
