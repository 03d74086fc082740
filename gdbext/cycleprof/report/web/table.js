// Tables that sort, and the columns that several of them have.
import { causeBar } from "./causes.js";
import { coverage, functionLink, lineLink, objectLink, placeText, sourceText } from "./data.js";
import { h, modelled, note, replace } from "./dom.js";
import { capitalised, figureOfCode, figuresOfCode, figuresOfObjects } from "./figures.js";
import { count, percent, widthOf } from "./format.js";
import { remembered } from "./memory.js";

// `value` is what it sorts by. `cell` draws a row, and also gets the column's largest value.
export function number(title, value, cell = (row) => count(value(row))) {
    return { title, value, cell, kind: "number" };
}

export function text(title, value, cell = value, kind = "text") {
    return { title, value, cell, kind };
}

export function fromModel(column) {
    return { ...column, isModelled: true };
}

// Unknown comes last, whichever the direction.
function ordered(rows, column, direction) {
    const keyed = rows.map((row) => [column.value(row), row]);
    const isKnown = ([key]) => key !== null && key !== undefined;
    const compare = ([a], [b]) =>
        direction * (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true }));
    return [...keyed.filter(isKnown).sort(compare), ...keyed.filter((it) => !isKnown(it))].map(
        ([, row]) => row,
    );
}

// `total` is how many rows there are in the run, if `rows` are only the first of them.
export function table(allColumns, rows, { first = 15, total = rows.length } = {}) {
    if (rows.length === 0) return note("None.");
    const columns = allColumns.filter(Boolean);
    const [state, save] = remembered("table", {
        column: null,
        direction: 0,
        limit: rows.length > first + 3 ? first : rows.length,
        filter: "",
    });
    const largest = columns.map((it) =>
        rows.reduce((most, row) => Math.max(most, Math.abs(it.value(row)) || 0), 0),
    );
    const words = (row) =>
        columns.map((it) => (/text|code/.test(it.kind) && it.value(row)) || "").join(" ");
    const body = h("tbody");
    const foot = h("p.note");
    const draw = () => {
        // An address is kept without its 0x, so that it sorts.
        const wanted = state.filter.trim().replace(/^0x(?=[0-9a-f]+$)/, "");
        const matching = rows.filter(
            (row) => !state.filter || words(row).toLowerCase().includes(wanted),
        );
        const shown = (
            state.column === null
                ? matching
                : ordered(matching, columns[state.column], state.direction)
        ).slice(0, state.limit);
        const cells = (row) =>
            columns.map((it, at) => h(`td.${it.kind}`, {}, it.cell(row, largest[at])));
        replace(
            body,
            shown.map((row) => h("tr", {}, cells(row))),
        );
        const more = () => {
            state.limit += 300;
            save();
            draw();
        };
        const hidden = matching.length - shown.length;
        replace(
            foot,
            matching.length === 0 && `No row has "${state.filter}". `,
            hidden > 0 && [
                h("button", { onclick: more }, `Show ${count(Math.min(hidden, 300))} more`),
                " ",
            ],
            total > rows.length &&
                `The report has the top ${count(rows.length)} of ${count(total)}.`,
        );
    };
    const sortBy = (column, at) => {
        state.direction =
            state.column === at ? -state.direction : /text|code/.test(column.kind) ? 1 : -1;
        state.column = at;
        save();
        markOrder();
        draw();
    };
    const markOrder = () => {
        headings.forEach((it) => it.removeAttribute("aria-sort"));
        const order = state.direction > 0 ? "ascending" : "descending";
        if (state.column !== null) headings[state.column].setAttribute("aria-sort", order);
    };
    const headings = columns.map((it, at) =>
        h(
            `th.${it.kind}`,
            { scope: "col" },
            it.title &&
                h(
                    "button",
                    { onclick: () => sortBy(it, at), title: it.meaning },
                    it.isModelled && modelled(),
                    it.title,
                ),
        ),
    );
    const oninput = (event) => {
        state.filter = event.target.value.toLowerCase();
        save();
        draw();
    };
    markOrder();
    draw();
    return h(
        "div.table",
        {},
        rows.length > 40 &&
            h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", value: state.filter, oninput }),
        h("div.scrolls", {}, h("table", {}, h("thead", {}, h("tr", {}, headings)), body)),
        foot,
    );
}

export function keyed(title, key) {
    return number(title, (row) => row[key]);
}

function figureColumn(figure, title = figure.heading) {
    const { key, meaning, modelled: isModelled } = figure;
    return { ...keyed(capitalised(title), key), meaning, isModelled };
}

export function codeColumn(key) {
    return figureColumn(figureOfCode(key));
}

export function barColumn(value, colour) {
    const cell = (row, most) =>
        h("span.bar", {}, h(`i.${colour}`, { style: { width: widthOf(value(row), most) } }));
    return { title: "", value, cell, kind: "bars" };
}

export function shareColumn(value) {
    return number("Share", value, (row) => percent(value(row), coverage.cycles));
}

export const CYCLE_COLUMNS = [
    codeColumn("cycles"),
    shareColumn((row) => row.cycles),
    fromModel({ title: "Causes", value: (row) => row.cycles, cell: causeBar, kind: "bars" }),
];
export const CAUSED_COLUMN = codeColumn("caused_cycles");
export const EVENT_COLUMNS = figuresOfCode("functions").map((it) => figureColumn(it));
export const ACCESS_COLUMNS = figuresOfObjects("objects").flatMap((it) =>
    it.in_cycles
        ? [figureColumn(it, it.label), barColumn((row) => row[it.key], "memory")]
        : figureColumn(it),
);
export const LINE_COLUMN = text("Line", placeText, (row) => lineLink(row));
export const SOURCE_COLUMN = text("Source", sourceText, sourceText, "code");
export const FUNCTION_COLUMN = text(
    "Function",
    (row) => row.function,
    (row) => functionLink(row.function, row),
);
export const OBJECT_COLUMN = text("Object", (row) => row.name, objectLink);
