// An object's accesses by address and time. contents.py says what the cells' letters mean.
import { swatch } from "./causes.js";
import { data } from "./data.js";
import { h, note, svg, withTip } from "./dom.js";
import { bytes, count, widthOf } from "./format.js";
import { canvas, columnTitle, functionBand, timeAxis } from "./time.js";

const LETTERS = "abcdefghi";
const OUTCOMES = [
    ["hit", data.summary.tells.misses ? "no load missed" : "accessed; misses unknown"],
    ["mixed", "under half missed"],
    ["miss", "half or more missed"],
];
const outcomeOf = (letter) => OUTCOMES[Math.floor(LETTERS.indexOf(letter) / 3)];

// The lowest address is at the bottom.
export function cellPicture(map) {
    const rows = map.elements.length;
    const path = (letter, at) => {
        const runs = [];
        for (let row = 0; row < rows; ++row) {
            const cells = map.cells.substr(row * map.columns, map.columns);
            for (const run of cells.matchAll(new RegExp(`${letter}+`, "g")))
                runs.push(`M${run.index} ${rows - 1 - row}h${run[0].length}v1h-${run[0].length}z`);
        }
        const opacity = (at < 3 ? [0.6, 0.8, 1] : [0.85, 0.92, 1])[at % 3];
        return (
            runs.length !== 0 &&
            svg("path", { class: outcomeOf(letter)[0], opacity, d: runs.join("") })
        );
    };
    return canvas(map.columns, rows, "Accesses by address and time", [...LETTERS].map(path));
}

function rowPlace(map, row) {
    const start = BigInt(map.lowest) + BigInt(row) * BigInt(map.row_size);
    return map.has_offsets ? `offset ${count(Number(start))}` : `0x${start.toString(16)}`;
}

export function accessMap(map, name) {
    const rows = map.elements.length;
    if (rows === 0) return note("The trace has no address for these accesses.");
    const height = Math.min(rows * 20, 256);
    const plot = h("div.plot.map", { style: { height: `${height}px` } }, cellPicture(map));
    withTip(plot, (across, down) => {
        const [column, row] = [
            Math.floor(across * map.columns),
            rows - 1 - Math.floor(down * rows),
        ];
        const outcome = outcomeOf(map.cells[row * map.columns + column]);
        return [
            columnTitle(map, column),
            h(
                "p",
                {},
                `${bytes(map.row_size)} from ${rowPlace(map, row)} `,
                h("span.name", {}, map.elements[row]),
            ),
            h("p", {}, outcome ? [swatch(outcome[0]), outcome[1]] : "no access"),
        ];
    });
    const step = Math.ceil(rows / (height / 32 + 1));
    const label = (element, row) =>
        row % step === 0 &&
        h(
            "span.name",
            { style: { bottom: widthOf(row + 0.5, rows) } },
            map.has_offsets && element && (element !== name || row === 0)
                ? element
                : rowPlace(map, row),
        );
    return h(
        "figure.accesses",
        {},
        h("div"),
        functionBand(map) || h("div"),
        h("div.rows", {}, map.elements.map(label)),
        plot,
        h("div"),
        timeAxis(map),
    );
}

export function accessLegend() {
    const shown = data.summary.tells.misses ? OUTCOMES : OUTCOMES.slice(0, 1);
    return h(
        "p.legend",
        {},
        shown.map(([name, words]) => h("span", {}, swatch(name), words)),
    );
}
