// The causes of cycles, in the same order and colours everywhere.
import { h, modelled, withTip } from "./dom.js";
import { CAUSES } from "./figures.js";
import { count, percent, widthOf } from "./format.js";

export const CAUSE_KEYS = CAUSES.map((it) => it.key);

const sumOfCauses = (cost) => CAUSE_KEYS.reduce((sum, cause) => sum + cost.causes[cause], 0);

export function swatch(name) {
    return h(`i.swatch.${name}`);
}

export function causeList(cost) {
    const total = sumOfCauses(cost);
    const row = (cause) =>
        h(
            "tr",
            {},
            h("td", {}, swatch(cause), cause),
            h("td.number", {}, cost.causes[cause] === null ? "unknown" : count(cost.causes[cause])),
            h("td.number", {}, percent(cost.causes[cause], total)),
        );
    return [h("table.plain", {}, CAUSE_KEYS.map(row)), h("p.note", {}, "Modelled, apart from base")];
}

export function causeStrip(cost, whole) {
    const part = (cause) =>
        h(`i.${cause}`, { style: { width: widthOf(cost.causes[cause], whole) } });
    return h("span.bar", {}, CAUSE_KEYS.filter((cause) => cost.causes[cause]).map(part));
}

// Its length is the cost's share of `whole` cycles.
export function causeBar(cost, whole) {
    return withTip(causeStrip(cost, whole), () => causeList(cost));
}

export function causeLegend(cost = null, whole = null) {
    const total = whole ?? (cost && sumOfCauses(cost));
    const figure = (cause) =>
        cost.causes[cause] === null ? "unknown" : percent(cost.causes[cause], total);
    const entry = ({ key, meaning }) =>
        h("span", { title: meaning }, swatch(key), key, cost && [" ", h("b", {}, figure(key))]);
    return h("p.legend", {}, CAUSES.map(entry), modelled());
}

export function mainCause(cost) {
    const { causes } = cost;
    return CAUSE_KEYS.reduce((main, cause) => (causes[cause] > causes[main] ? cause : main));
}
