// A source file with costs in its margin. A line opens to show its instructions and details.
import { causeLegend } from "./causes.js";
import { data, functionTarget, href, itemNamed, shortFile } from "./data.js";
import { h, note } from "./dom.js";
import {
    instructionRow,
    instructionsOfLine,
    lineDetails,
    marginCells,
    marginHeadings,
    reportOfLine,
} from "./line.js";
import { remembered } from "./memory.js";

const TOKEN = /(\/\/.*|\/\*.*?(?:\*\/|$)|"(?:\\.|[^"\\])*"|[A-Za-z_]\w*)/;
const KEYWORDS = new Set(
    `auto bool break call case char class const constexpr continue default delete do double else
    end enum extern float for function goto if inline int long namespace new return short signed sizeof static struct
    subroutine switch template then typedef typename union unsigned using void volatile while`.split(
        /\s+/,
    ),
);
const STATES = { removed: "removed", not_run: "not run", no_code: "" };

function highlighted(line, file) {
    const pieces = line.split(TOKEN);
    return pieces.map((piece, at) => {
        if (at % 2 === 0) return piece;
        if (piece[0] === "/") return h("span.comment", {}, piece);
        if (KEYWORDS.has(piece)) return h("span.keyword", {}, piece);
        const target = pieces[at + 1].startsWith("(") && functionTarget(piece, { file });
        return target ? h("a", { href: target }, piece) : piece;
    });
}

function listedRow(listed, row, largest, onToggle) {
    const hasRun = row.state === "ran";
    const margin = hasRun
        ? marginCells(row, largest)
        : h("td.number.note", { colspan: 7 }, STATES[row.state]);
    const element = h(
        `tr.${row.state}`,
        { id: `line-${row.line}` },
        margin,
        h(
            "td.place",
            {},
            hasRun ? h("button", { "aria-expanded": "false" }, String(row.line)) : String(row.line),
        ),
        h("td.source", {}, highlighted(row.text || "", listed.file)),
    );
    let below = [];
    const show = (isOpen, withDetails = true) => {
        if (!hasRun) return;
        below.forEach((it) => it.remove());
        const report = reportOfLine(listed.file, row.line);
        const instructions = isOpen ? instructionsOfLine(listed.file, row.line) : [];
        const isCut = report && report.insn_count > instructions.length;
        below = instructions.map((it) => instructionRow(it, largest));
        if (isOpen && withDetails) {
            const cut =
                isCut && note(`These are the costliest of its ${report.insn_count} instructions.`);
            below.push(h("tr.details", {}, h("td", { colspan: 9 }, cut, lineDetails(report))));
        }
        element.after(...below);
        element.classList.toggle("open", isOpen && withDetails);
        element.querySelector("button").setAttribute("aria-expanded", isOpen);
    };
    element.addEventListener("click", (event) => {
        if (event.target.closest("a") || !window.getSelection().isCollapsed) return;
        show(!element.classList.contains("open"));
        onToggle(row.line, element.classList.contains("open"));
    });
    return { element, show, line: row.line };
}

export function sourcePage(parameters) {
    const listed = itemNamed(data.files, parameters.get("file"));
    if (!listed && parameters.has("file")) return null;
    if (!listed)
        return [
            h("h1", {}, "Source"),
            note("This report has no source lines. They need an ELF built with -g."),
        ];
    const costliest = listed.lines.reduce((most, row) =>
        (row.cycles || 0) > (most.cycles || 0) ? row : most,
    );
    const [opened, save] = remembered("lines", {});
    const onToggle = (line, isOpen) => {
        opened[line] = isOpen;
        save();
    };
    const rows = listed.lines.map((row) => listedRow(listed, row, costliest.cycles, onToggle));
    const gap = () => h("tr.between", {}, h("td", { colspan: 7 }), h("td.place", {}, "⋮"), h("td"));
    const body = h(
        "tbody",
        {},
        rows.map((row, at) => [at > 0 && row.line > rows[at - 1].line + 1 && gap(), row.element]),
    );
    const chosen = rows.find(
        (row) => row.line === Number(parameters.get("line") || costliest.line),
    );
    if (chosen) {
        chosen.show(true);
        chosen.element.classList.add("target");
    }
    for (const row of rows) if (row.line in opened) row.show(opened[row.line]);
    const chooseFile = (event) => {
        window.location.hash = href("source", { file: event.target.selectedIndex });
    };
    const showAll = (event) => rows.forEach((row) => row.show(event.target.checked, false));
    const choices = data.files.map((it) =>
        h("option", { selected: it === listed }, shortFile(it.file)),
    );
    return [
        h(
            "div.lead.sticky",
            {},
            h(
                "p.controls",
                {},
                h(
                    "select",
                    { onchange: chooseFile, "aria-label": "File", title: listed.file },
                    choices,
                ),
                h(
                    "label",
                    {},
                    h("input", { type: "checkbox", onchange: showAll }),
                    " All disassembly",
                ),
                h("span.note", {}, "Click a line to open it."),
            ),
            causeLegend(),
        ),
        !listed.is_found &&
            h("p.caution", {}, `${listed.file} was not found when this report was written.`),
        h(
            "section.file",
            {},
            h(
                "table.listing",
                {},
                h("thead", {}, h("tr", {}, marginHeadings(), h("th.number", {}, "Line"), h("th"))),
                body,
            ),
        ),
    ];
}
