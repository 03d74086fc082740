// prof-diff's comparison. Links lead to the first run, which the rest of the report is about.
import { causeBar, causeLegend, swatch } from "./causes.js";
import { data, functionLink, lineLink, objectLink, placeText, sourceText } from "./data.js";
import { h, modelled, note, section } from "./dom.js";
import { CAUSES, figuresOfCode, marked } from "./figures.js";
import { UNKNOWN, count, each, percent, signed, widthOf } from "./format.js";
import { number, table, text } from "./table.js";

function runTitle(at) {
    return data.diff.total.runs.length === 2 ? ["Before", "After"][at] : `Run ${at + 1}`;
}

function growth(before, after) {
    if (!before || after === null || after === before) return "";
    return (after > before ? "+" : "−") + percent(Math.abs(after - before), before);
}

export function verdict() {
    const { before, after, change, runs } = data.diff.total;
    const subject = runs.length === 2 ? "The second run" : `Run ${runs.length}`;
    if (change === 0) return `${subject} takes the same cycles`;
    return `${subject} is ${change < 0 ? "faster" : "slower"}: ${signed(change)} cycles (${growth(before.cycles, after.cycles)})`;
}

// Bars to the left for savings, and to the right for losses.
function changeColumns(value) {
    const cell = (row, most) => {
        const size = Math.abs(value(row)) / 2;
        const style = {
            width: widthOf(size, most),
            marginLeft: widthOf(most / 2 - (value(row) < 0 ? size : 0), most),
        };
        return h("span.bar.change", {}, h(`i.${value(row) < 0 ? "hit" : "miss"}`, { style }));
    };
    return [
        number("Change", value, (row) => signed(value(row))),
        { title: "", value, cell, kind: "bars" },
    ];
}

function totalsTable(runs) {
    const row = (label, value, format = count) => {
        const [first, last] = [value(runs[0]), value(runs[runs.length - 1])];
        const change =
            first === null || last === null ? UNKNOWN : format === count && signed(last - first);
        const figures = [...runs.map((run) => format(value(run))), change, growth(first, last)];
        return h(
            "tr",
            {},
            h("td", {}, label),
            figures.map((it) => h("td.number", {}, it)),
        );
    };
    const causeRow = (it) => row([swatch(it.key), marked(it, it.key)], (run) => run.causes[it.key]);
    const titles = [...runs.map((_, at) => runTitle(at)), "Change", ""];
    return h(
        "table",
        {},
        h(
            "thead",
            {},
            h(
                "tr",
                {},
                h("th"),
                titles.map((it) => h("th.number", {}, it)),
            ),
        ),
        h(
            "tbody",
            {},
            figuresOfCode("overview").map((it) => [
                row(h(it.key === "cycles" ? "b" : "span", {}, marked(it)), (run) => run[it.key]),
                it.key === "cycles" && CAUSES.map(causeRow),
                it.key === "instructions" && row("CPI", (run) => run.cpi, each),
            ]),
        ),
    );
}

function changes(title, remark, subject, figure, first, last = null) {
    const { diff } = data;
    const { changed, rows } = diff.counts[subject];
    const side = (_, at) =>
        number(
            runTitle(at),
            (row) => row.runs[at] && row.runs[at][figure],
            (row) =>
                row.runs[at]
                    ? count(row.runs[at][figure])
                    : row.inlined_in.includes(at)
                      ? "inlined"
                      : "absent",
        );
    // The figures beside it are rounded, and it must be their difference.
    const rounded = (it) => (it ? Math.round(it[figure] || 0) : 0);
    const shownChange = ({ runs }) => rounded(runs[runs.length - 1]) - rounded(runs[0]);
    const differs = ({ runs }) => runs.some((it) => rounded(it) !== rounded(runs[0]));
    const listed = diff[subject].slice(0, changed);
    const shown = listed.filter(differs);
    const total = changed - listed.length + shown.length;
    const columns = [
        first,
        ...diff.total.runs.map(side),
        ...changeColumns(shownChange),
        last,
    ];
    return section(
        title,
        [`${count(total)} of ${count(rows)} changed `, remark],
        table(columns, shown, { first: 10, total }),
    );
}

function movedLine(row) {
    const [first, ...others] = row.runs.filter(Boolean);
    const last = others.pop() || first;
    return [
        row.runs[0] ? lineLink(first) : h("span.name", {}, placeText(first)),
        last.line !== first.line && ` → ${last.line}`,
    ];
}

export function comparePage() {
    const { diff } = data;
    const { runs } = diff.total;
    const longest = Math.max(...runs.map((run) => run.coverage.cycles));
    const bar = (run, at) => [
        h(
            "div",
            {},
            h("b", {}, runTitle(at)),
            " ",
            h("span.note", {}, new Set(runs.map((it) => it.elf)).size > 1 ? `${run.trace} of ${run.elf}` : run.trace),
        ),
        h("div.wide", {}, causeBar(run, longest)),
    ];
    const differs =
        diff.same_program && runs.some((run) => run.instructions !== runs[0].instructions);
    const misses = (row) =>
        row.runs
            .filter(Boolean)
            .map((side) => count(side.load_misses))
            .join(" → ");
    const before = (row) => (row.runs[0] ? sourceText(row.runs[0]) : "");
    return [
        h("h1", {}, verdict()),
        note("The other pages, and the links from this one, are about the first run."),
        differs &&
            h(
                "p.caution",
                {},
                "These runs of one program retire different instructions, so their work differs.",
            ),
        h(
            "div.pair",
            {},
            section("Totals", "", h("div.scrolls", {}, totalsTable(runs))),
            section("Causes", "", runs.map(bar), causeLegend()),
        ),
        changes(
            "Functions' own cycles",
            "",
            "functions",
            "cycles",
            text(
                "Function",
                (row) => row.name,
                (row) => functionLink(row.name, row),
            ),
        ),
        changes(
            "Lines",
            "",
            "lines",
            "cycles",
            text("Line", placeText, movedLine),
            text("Source", before, before, "code"),
        ),
        changes(
            "Objects' stall cycles",
            modelled(),
            "objects",
            "stall_cycles",
            text("Object", (row) => row.name, objectLink),
            text("Load misses", misses),
        ),
    ];
}
