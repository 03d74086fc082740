// The causes of cycles, in the same order and colours everywhere.
import { h, modelled, withTip } from "./dom.js";
import { count, percent, widthOf } from "./format.js";

export const CAUSES = ["base", "memory", "branch", "frontend", "core"];

export function swatch(name) {
    return h(`i.swatch.${name}`);
}

export function causeList(cost) {
    const total = CAUSES.reduce((sum, cause) => sum + cost.causes[cause], 0);
    const row = (cause) =>
        h(
            "tr",
            {},
            h("td", {}, swatch(cause), cause),
            h("td.number", {}, cost.causes[cause] === null ? "unknown" : count(cost.causes[cause])),
            h("td.number", {}, percent(cost.causes[cause], total)),
        );
    return [h("table.plain", {}, CAUSES.map(row)), h("p.note", {}, "Modelled, apart from base")];
}

export function causeStrip(cost, whole) {
    const part = (cause) =>
        h(`i.${cause}`, { style: { width: widthOf(cost.causes[cause], whole) } });
    return h("span.bar", {}, CAUSES.filter((cause) => cost.causes[cause]).map(part));
}

// Its length is the cost's share of `whole` cycles.
export function causeBar(cost, whole) {
    return withTip(causeStrip(cost, whole), () => causeList(cost));
}

export function causeLegend(cost = null, whole = null) {
    const total = whole ?? (cost && CAUSES.reduce((sum, cause) => sum + cost.causes[cause], 0));
    const figure = (cause) =>
        cost.causes[cause] === null ? "unknown" : percent(cost.causes[cause], total);
    const entry = (cause) =>
        h("span", {}, swatch(cause), cause, cost && [" ", h("b", {}, figure(cause))]);
    return h("p.legend", {}, CAUSES.map(entry), modelled());
}

export function mainCause(cost) {
    return CAUSES.reduce((main, cause) => (cost.causes[cause] > cost.causes[main] ? cause : main));
}
