// prof-top's rankings of code, and what prof-func says of one function.
import { causeBar, causeLegend } from "./causes.js";
import { coverage, data, extent, functionLink, href, itemNamed, lineLink, objectLink } from "./data.js";
import { h, note, section, separated, tiles } from "./dom.js";
import { count, counted, each, percent } from "./format.js";
import { disassembly } from "./line.js";
import {
    CAUSED_COLUMN,
    CYCLE_COLUMNS,
    EVENT_COLUMNS,
    FUNCTION_COLUMN,
    LINE_COLUMN,
    SOURCE_COLUMN,
} from "./table.js";
import { codeColumn, fromModel, keyed, number, shareColumn, table, text } from "./table.js";

const NAME_COLUMN = text(
    "Function",
    (row) => row.name,
    (row) => functionLink(row.name, row),
);
const INSTRUCTION_COLUMNS = [
    text(
        "Address",
        (row) => row.pc.slice(2).padStart(16, "0"),
        (row) => h("span.name", {}, row.pc),
    ),
    text(
        "Instruction",
        (row) => row.text,
        (row) => row.text,
        "code",
    ),
    text("Line", LINE_COLUMN.value, (row) =>
        row.line ? lineLink(row) : functionLink(row.function),
    ),
];
const CULPRIT_COLUMN = fromModel(
    text(
        "Waits for",
        (row) => row.culprit && (row.culprit.object || "branch"),
        ({ culprit }) =>
            culprit && [
                culprit.object ? objectLink({ name: culprit.object }) : "branch",
                " at ",
                lineLink(culprit),
            ],
    ),
);
const RUNS_COLUMN = keyed("Runs", "executions");
const MISSES_COLUMN = codeColumn("load_misses");
const quotient = (title, value) => number(title, value, (row) => each(value(row)));

const RANKINGS = {
    functions: [
        "Functions",
        "Their own cycles, with the code that is inlined into them.",
        [
            NAME_COLUMN,
            ...CYCLE_COLUMNS,
            CAUSED_COLUMN,
            codeColumn("instructions"),
            quotient("CPI", (row) => (row.instructions ? row.cycles / row.instructions : null)),
            ...EVENT_COLUMNS,
            CULPRIT_COLUMN,
        ],
    ],
    lines: [
        "Lines",
        "A costly line is often a victim. Caused cycles are those, anywhere, that it is blamed for.",
        [
            LINE_COLUMN,
            FUNCTION_COLUMN,
            ...CYCLE_COLUMNS,
            CAUSED_COLUMN,
            RUNS_COLUMN,
            MISSES_COLUMN,
            SOURCE_COLUMN,
        ],
    ],
    loops: [
        "Loops",
        "With their inner loops and callees. Trips are the compiled loop's.",
        [
            LINE_COLUMN,
            FUNCTION_COLUMN,
            ...CYCLE_COLUMNS,
            keyed("Entries", "entries"),
            quotient("Trips", (row) => row.trips),
            quotient("Cycles a trip", (row) => row.cycles_per_iteration),
            SOURCE_COLUMN,
        ],
    ],
    branches: [
        "Branches",
        "By the cycles that their mispredicts cost.",
        [
            ...INSTRUCTION_COLUMNS,
            CAUSED_COLUMN,
            RUNS_COLUMN,
            codeColumn("mispredicts"),
            number(
                "Rate",
                (row) => (row.mispredicts === null ? null : row.mispredicts / row.executions),
                (row) => percent(row.mispredicts, row.executions),
            ),
        ],
    ],
    insns: [
        "Instructions",
        "A stall is charged to the instruction that is next to commit.",
        [...INSTRUCTION_COLUMNS, ...CYCLE_COLUMNS, CAUSED_COLUMN, RUNS_COLUMN, MISSES_COLUMN],
    ],
};

export function codePage(parameters) {
    const subjects = Object.keys(RANKINGS);
    const hasNames = data.top_functions.rows.some((row) => row.name);
    const subject =
        subjects.find((it) => it === parameters.get("by")) || (hasNames ? "functions" : "insns");
    if (parameters.has("by") && parameters.get("by") !== subject) return null;
    const [, explanation, columns] = RANKINGS[subject];
    const top = data[`top_${subject}`];
    const tab = (by) =>
        h(
            "a",
            { href: href("code", { by }), "aria-current": by === subject && "page" },
            RANKINGS[by][0],
        );
    return [
        h("div.lead", {}, h("nav.tabs", {}, subjects.map(tab)), causeLegend()),
        h(
            "section",
            {},
            note(explanation),
            table(columns, top.rows, { first: 40, total: top.row_count }),
        ),
    ];
}

function objectsOf(report) {
    const isOwn = (line) =>
        line.function === report.name || report.instances.includes(line.function);
    return data.objects.map((it) => it.report).filter((it) => it.lines.some(isOwn));
}

export function functionPage(parameters) {
    const chosen = itemNamed(data.functions, parameters.get("id"));
    if (!chosen) return null;
    const { report, insns } = chosen;
    const { inclusive, self, call_cycles: spread, slowest } = report;
    const share = (cost) => `${percent(cost.cycles, coverage.cycles)} of ${extent}`;
    const objects = objectsOf(report).map(objectLink);
    const callerColumns = [
        NAME_COLUMN,
        text("From", LINE_COLUMN.value, (row) => lineLink(row)),
        keyed("Calls", "calls"),
        keyed("Cycles", "cycles"),
        shareColumn((row) => row.cycles),
    ];
    const isCut = data.top_insns.row_count > data.top_insns.rows.length;
    return [
        h(
            "div.lead",
            {},
            h(
                "div",
                {},
                h("h1.name", {}, report.name),
                note(
                    separated(
                        [
                            report.line && lineLink(report),
                            objects.length !== 0 && ["touches ", separated(objects)],
                        ],
                        " · ",
                    ),
                ),
            ),
            tiles(
                ["With callees", count(inclusive.cycles), share(inclusive)],
                ["Own cycles", count(self.cycles), share(self)],
                [
                    "Calls",
                    count(report.calls),
                    report.inlined_calls > 0 && `${count(report.inlined_calls)} inlined`,
                ],
                spread && [
                    "Median call",
                    count(spread.median),
                    `${count(spread.min)} to ${count(spread.max)}`,
                ],
            ),
        ),
        h(
            "section",
            {},
            h("div.lead", {}, h("h2", {}, "Causes, with callees"), causeLegend(inclusive)),
            h("div.wide", {}, causeBar(inclusive, inclusive.cycles)),
            slowest &&
                report.calls > 1 &&
                note(
                    `The slowest call takes ${counted(slowest.cycles, "cycle")}: `,
                    h("code", {}, `prof-goto ${slowest.start_cycle}`),
                ),
        ),
        h(
            "div.pair",
            {},
            section("Callers", "", table(callerColumns, report.callers)),
            section(
                "Callees",
                "",
                table([NAME_COLUMN, keyed("Calls", "calls"), ...CYCLE_COLUMNS], report.callees),
            ),
        ),
        insns.length !== 0 &&
            section(
                "Disassembly",
                isCut
                    ? "of its instructions among the run's costliest"
                    : "of the instructions that ran",
                disassembly(insns.map((at) => data.top_insns.rows[at])),
            ),
    ];
}
