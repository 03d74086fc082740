// The ranking of objects, and what prof-var says of one.
import { accessLegend, accessMap, cellPicture } from "./access_map.js";
import { coverage, data, extent, functionLink, href, lineLink, objectLink, itemNamed, shortName } from "./data.js";
import { facts, h, modelled, note, section, separated, tiles } from "./dom.js";
import { bytes, count, counted, percent, strides } from "./format.js";
import { fillList, latencyList } from "./line.js";
import {
    ACCESS_COLUMNS,
    FUNCTION_COLUMN,
    LINE_COLUMN,
    OBJECT_COLUMN,
    SOURCE_COLUMN,
} from "./table.js";
import { keyed, number, table, text } from "./table.js";

export function objectsPage() {
    const top = data.top_vars;
    if (!top) {
        const { note: advice } = data.summary.capabilities.find(
            (it) => it.what === "addresses and variables",
        );
        return [
            h("h1", {}, "Objects"),
            note(`The trace has no addresses, so its objects are unknown: ${advice}.`),
        ];
    }
    const columns = [
        OBJECT_COLUMN,
        text(
            "Kind",
            (row) => row.kind,
            (row) => [row.kind, row.line && [", ", lineLink(row)]],
        ),
        number(
            "Size",
            (row) => row.size,
            (row) => (row.blocks > 1 ? `${count(row.blocks)} × ` : "") + bytes(row.size),
        ),
        ...ACCESS_COLUMNS,
    ];
    const thumbnail = ({ report, map }, id) =>
        map.elements.length > 2 &&
        h(
            "a",
            { href: href("object", { id }) },
            h("div.plot.map", {}, cellPicture(map)),
            h("span.name", {}, shortName(report.name)),
            " ",
            report.load_misses > 0 &&
                h("span.note", {}, counted(report.load_misses, "miss", "misses")),
        );
    const thumbnails = data.objects.map(thumbnail).filter(Boolean).slice(0, 8);
    return [
        h("h1", {}, "Objects"),
        thumbnails.length !== 0 &&
            h(
                "section",
                {},
                h("div.lead", {}, h("h2", {}, "Address against time"), accessLegend()),
                h("div.gallery", {}, thumbnails),
            ),
        section(
            "By their stalls",
            "",
            table(columns, top.rows, { first: 30, total: top.row_count }),
        ),
    ];
}

function groupTable(report) {
    const label = text(
        report.grouped_by[0].toUpperCase() + report.grouped_by.slice(1),
        (row) => row.label,
        (row) => h("span.name", {}, row.label),
    );
    if (report.grouped_by !== "field")
        return table([label, ...ACCESS_COLUMNS], report.groups, {
            first: 8,
            total: report.group_count,
        });
    const isTouched = (row) => row.loads || row.stores || row.atomics;
    return table(
        [
            {
                ...label,
                cell: (row) => [
                    label.cell(row),
                    !isTouched(row) && h("span.note", {}, " untouched"),
                ],
            },
            text(
                "Type",
                (row) => row.type,
                (row) => row.type,
                "code",
            ),
            number(
                "Offset",
                (row) => row.offset,
                (row) => count(row.offset) + (row.bit_size ? `.${row.bit_offset}` : ""),
            ),
            number(
                "Size",
                (row) => row.size,
                (row) => (row.bit_size ? counted(row.bit_size, "bit") : count(row.size)),
            ),
            ...ACCESS_COLUMNS,
        ],
        report.groups,
        { first: 40 },
    );
}

function sharedLine(line) {
    return section(
        `${line.false_sharing ? "False sharing" : "Sharing"} of the line at ${line.address}`,
        modelled(),
        note(
            `${counted(line.coherence_fills, "coherence fill")}, ${count(line.false_fills)} for bytes that no other core wrote`,
        ),
        table(
            [
                keyed("Thread", "thread"),
                text(
                    "Element",
                    (row) => row.element,
                    (row) => h("span.name", {}, row.element),
                ),
                keyed("Byte", "offset"),
                keyed("Loads", "loads"),
                keyed("Stores", "stores"),
                LINE_COLUMN,
            ],
            line.users,
        ),
    );
}

function cacheFacts(report) {
    const evictions = (found) =>
        separated(
            (found || [])
                .slice(0, 4)
                .map((it) => [
                    it.object === report.name ? "itself" : objectLink({ name: it.object }),
                    ` ${count(it.lines)}`,
                ]),
        );
    const pairs = [
        ["Served by", latencyList(report)],
        ["Line fills", fillList(report)],
        [
            ["Use ", modelled()],
            report.used_share !== null && `${percent(report.used_share, 1)} of the fetched bytes`,
        ],
        [["Evicted by ", modelled()], evictions(report.evicted_by)],
        [["Evicts ", modelled()], evictions(report.evicts)],
    ];
    const list = facts(...pairs);
    return list.hasChildNodes() && section("In the cache", "", list);
}

export function objectPage(parameters) {
    const chosen = itemNamed(data.objects, parameters.get("id"));
    if (!chosen) return null;
    const { report, map, close_up: closeUp } = chosen;
    const size =
        report.size &&
        (report.blocks > 1
            ? `${count(report.blocks)} blocks of ${report.allocated_bytes < report.blocks * report.size ? "up to " : ""}${bytes(report.size)}`
            : bytes(report.size) + (report.address ? ` at ${report.address}` : ""));
    const origin = report.line
        ? ["allocated at ", lineLink(report)]
        : report.function && ["in ", functionLink(report.function)];
    const strideColumn = text("Stride", (row) => strides(row.strides.slice(0, 1)));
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
                        [report.kind, report.type && h("code", {}, report.type), size, origin],
                        " · ",
                    ),
                ),
            ),
            tiles(
                [
                    "Stall cycles",
                    count(report.stall_cycles),
                    `${percent(report.stall_cycles, coverage.cycles)} of ${extent} `,
                    modelled(),
                ],
                ["Loads", count(report.loads)],
                [
                    "Load misses",
                    count(report.load_misses),
                    percent(report.load_misses, report.loads),
                ],
                ["Stores", count(report.stores)],
                report.atomics > 0 && ["Atomics", count(report.atomics)],
            ),
        ),
        h(
            "section",
            {},
            h("div.lead", {}, h("h2", {}, "Address against time"), accessLegend()),
            accessMap(map, report.name),
        ),
        (report.sharing || []).slice(0, 3).map(sharedLine),
        section(
            "Lines that touch it",
            "",
            table(
                [LINE_COLUMN, FUNCTION_COLUMN, ...ACCESS_COLUMNS, strideColumn, SOURCE_COLUMN],
                report.lines,
                { first: 8, total: report.line_count },
            ),
        ),
        section(`By ${report.grouped_by}`, "", groupTable(report)),
        closeUp &&
            section(
                "Close-up",
                `from where ${report.load_misses ? "most loads miss" : "it is busiest"}`,
                accessMap(closeUp, report.name),
            ),
        cacheFacts(report),
    ];
}
