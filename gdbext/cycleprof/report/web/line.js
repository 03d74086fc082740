// What prof-line says of one line, and disassembly.
import { causeBar, causeLegend, swatch } from "./causes.js";
import {
    coverage,
    data,
    extent,
    functionLink,
    lineLink,
    objectLink,
    placeText,
    sourceText,
} from "./data.js";
import { facts, h, modelled, note, separated } from "./dom.js";
import { figuresOfCode, marked } from "./figures.js";
import { count, counted, each, percent, strides } from "./format.js";
import { sparkline } from "./time.js";

export function marginHeadings() {
    const heading = (title) => h("th.number", { scope: "col" }, title);
    return [
        heading("Cycles"),
        heading("Share"),
        h("th.bars", { scope: "col" }, modelled(), "Causes"),
        heading([modelled(), "Caused"]),
        heading("Runs"),
        heading("Each"),
        heading("Misses"),
    ];
}

export function marginCells(row, largest) {
    const cell = (value) => h("td.number", {}, value);
    return [
        cell(count(row.cycles)),
        cell(percent(row.cycles, coverage.cycles)),
        h("td.bars", {}, causeBar(row, largest)),
        cell(row.caused_cycles !== 0 && count(row.caused_cycles)),
        cell(count(row.executions)),
        cell(each(row.cycles / row.executions)),
        cell(row.loads !== 0 && count(row.load_misses)),
    ];
}

export function instructionRow(row, largest) {
    return h(
        "tr.instruction",
        {},
        marginCells(row, largest),
        h("td.place", {}, row.pc),
        h("td.source", {}, row.text),
    );
}

// The rows are in the order of their addresses.
export function disassembly(rows) {
    const largest = Math.max(...rows.map((row) => row.cycles));
    const between = (...children) =>
        h("tr.between", {}, h("td", { colspan: 7 }), h("td", { colspan: 2 }, children));
    const body = rows.map((row, at) => {
        const previous = rows[at - 1];
        const isAfterGap = previous && previous.next && previous.next !== row.pc;
        const isNewLine =
            row.line && (!previous || isAfterGap || placeText(previous) !== placeText(row));
        return [
            isAfterGap && between("⋮"),
            isNewLine && between(lineLink(row), " ", h("code", {}, sourceText(row))),
            instructionRow(row, largest),
        ];
    });
    const head = h("tr", {}, marginHeadings(), h("th", {}, "Address"), h("th", {}, "Instruction"));
    return h("div.scrolls", {}, h("table.listing", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function reportOfLine(file, line) {
    return data.lines.find((it) => it.file === file && it.line === line);
}

export function instructionsOfLine(file, line) {
    const report = reportOfLine(file, line);
    if (report) return report.insns;
    const rows = data.insns_by_address.map((at) => data.top_insns.rows[at]);
    return rows.filter((row) => row.file === file && row.line === line);
}

export function latencyList(report) {
    const range = (it) => [...new Set([it.shortest, it.longest])].map(count).join(" to ");
    return separated(
        report.latencies.map(
            (it) =>
                `${it.served_by} ${count(it.loads)}${it.shortest === null ? "" : ` (${range(it)} cycles)`}`,
        ),
    );
}

export function fillList(report) {
    const kinds = Object.entries(report.fill_kinds).filter(([, fills]) => fills);
    return (
        kinds.length !== 0 && [
            kinds.map(([kind, fills]) => `${count(fills)} ${kind}`).join(", "),
            " ",
            modelled(),
        ]
    );
}

function blames(rows, areCulprits) {
    const blame = (it) =>
        h(
            "div",
            {},
            swatch(it.cause),
            `${counted(it.cycles, "cycle")}: `,
            areCulprits && [it.object ? objectLink({ name: it.object }) : it.cause, " at "],
            lineLink(it),
        );
    return rows.slice(0, 5).map(blame);
}

export function lineDetails(report) {
    if (!report)
        return note(
            "The report has details of the costliest lines only. prof-line has them for any.",
        );
    const touched = (it) =>
        h(
            "div",
            {},
            objectLink(it),
            `: ${counted(it.loads, "load")}, ${count(it.load_misses)} missed; `,
            counted(it.stores, "store"),
        );
    const { worst, timeline } = report;
    const place = `${placeText(report)} over ${extent}`;
    return h(
        "div.pair",
        {},
        facts(
            ["Function", separated(report.functions.map((it) => functionLink(it, report)))],
            ["Causes", causeLegend(report)],
            [["Waits for ", modelled()], blames(report.culprits, true)],
            [["Holds up ", modelled()], blames(report.victims, false)],
            ...figuresOfCode("remarks").map((it) => [
                marked(it),
                report[it.key] > 0 && count(report[it.key]),
            ]),
            [
                "Worst",
                worst &&
                    worst.stall_cycles + worst.caused_cycles > 0 &&
                    h("code", {}, `prof-goto ${worst.cycle}`),
            ],
        ),
        facts(
            ["Objects", data.summary.tells.addresses && report.objects.slice(0, 6).map(touched)],
            ["Stride", report.strides.length !== 0 && `${strides(report.strides)} bytes`],
            ["Served by", latencyList(report)],
            ["Line fills", fillList(report)],
            [`Over ${extent}`, sparkline("hit", timeline.events, `Executions of ${place}`)],
            [
                "Its stalls",
                timeline.stalls && sparkline("memory", timeline.stalls, `Stalls of ${place}`),
            ],
        ),
    );
}
