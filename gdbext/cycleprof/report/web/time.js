// Pictures whose horizontal axis is time.
import { CAUSE_KEYS, causeList } from "./causes.js";
import { data, functionTarget, shortName } from "./data.js";
import { h, svg, withTip } from "./dom.js";
import { count, counted, widthOf } from "./format.js";

// The columns' lengths differ by at most one cycle.
export function columnStart(time, column) {
    return time.first_cycle + Math.ceil((column * time.cycles) / time.columns);
}

export function columnTitle(time, column) {
    const stretch = time.stretches.find((it) => column >= it.first && column < it.first + it.count);
    return [
        h(
            "b",
            {},
            `Cycles ${count(columnStart(time, column))} to ${count(columnStart(time, column + 1) - 1)}`,
        ),
        stretch && h("p", {}, "mostly in ", h("span.name", {}, shortName(stretch.function))),
    ];
}

export function timeAxis(time) {
    const rough = Math.max(time.cycles / (time.first_cycle + time.cycles > 1e7 ? 5 : 7), 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((it) => it * power >= rough);
    const ticks = [];
    for (
        let at = Math.ceil(time.first_cycle / step) * step;
        at < time.first_cycle + time.cycles * 0.95;
        at += step
    ) {
        const left = widthOf(at - time.first_cycle, time.cycles);
        ticks.push(h("span", { style: { left } }, ticks.length === 0 ? "cycle " : "", count(at)));
    }
    return h("div.axis", {}, ticks);
}

// Names the function that leads in each stretch.
export function functionBand(time) {
    const stretch = (it) => {
        const style = {
            left: widthOf(it.first, time.columns),
            width: widthOf(it.count, time.columns),
        };
        const name = it.count * 40 >= time.columns && shortName(it.function);
        return h(
            "a.name",
            { href: functionTarget(it.function), title: it.function, style, tabindex: -1 },
            name,
        );
    };
    return time.stretches.length !== 0 && h("div.band", {}, time.stretches.map(stretch));
}

export function canvas(columns, rows, label, ...shapes) {
    const attributes = {
        viewBox: `0 0 ${columns} ${rows}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
    };
    return svg("svg", attributes, shapes);
}

// The area under steps of these heights, each from 0 to 1.
function steps(name, heights) {
    return svg("path", {
        class: name,
        d: `M0 1${heights.map((it) => `V${(1 - it).toFixed(4)}h1`).join("")}V1z`,
    });
}

export function causesOverTime() {
    const time = data.phases;
    const upTo = (part, causes) => causes.reduce((sum, cause) => sum + part.causes[cause], 0);
    // The first column also has the stall that led up to a window's first commit.
    const room = (part, at) =>
        Math.max(
            (columnStart(time, at + 1) - columnStart(time, at)) * data.summary.threads.length,
            upTo(part, CAUSE_KEYS),
        );
    const layers = CAUSE_KEYS.map((cause, top) =>
        steps(
            cause,
            time.parts.map((it, at) => upTo(it, CAUSE_KEYS.slice(0, top + 1)) / room(it, at)),
        ),
    );
    const plot = h(
        "div.plot.causes",
        {},
        canvas(time.columns, 1, "Causes of cycles over time", layers.reverse()),
    );
    withTip(plot, (across) => {
        const column = Math.floor(across * time.columns);
        const part = time.parts[column];
        const counts = `${counted(part.instructions, "instruction")}, ${counted(part.load_misses, "load miss", "load misses")}`;
        return [columnTitle(time, column), h("p", {}, counts), causeList(part)];
    });
    return [functionBand(time), plot];
}

// One of a line's strips over the run.
export function sparkline(name, values, label) {
    const most = Math.max(...values, 1);
    const heights = values.map((it) => (it === 0 ? 0 : Math.max(it / most, 0.08)));
    return h("div.plot.spark", {}, canvas(values.length, 1, label, steps(name, heights)));
}
