// The chains of calls, as a flame graph and as a tree.
import { causeLegend, causeList, causeStrip, mainCause } from "./causes.js";
import { data, extent, functionLink, lineLink, lastPart } from "./data.js";
import { h, hideTip, note, replace, section, separated, withTip } from "./dom.js";
import { figuresOfCode, isModelled } from "./figures.js";
import { count, counted, percent, widthOf } from "./format.js";
import { remembered } from "./memory.js";
import { CYCLE_COLUMNS, EVENT_COLUMNS, keyed, table, text } from "./table.js";

const FRAME_HEIGHT = 30;
const MEASURES = figuresOfCode("overview")
    .sort((a, b) => a.modelled - b.modelled)
    .map((it) => [it.key, isModelled(it) ? `${it.label} (modelled)` : it.label]);

// The rows come depth first.
function growTree() {
    const chain = [];
    return data.stacks.map((row, id) => {
        const node = { ...row, id, parent: chain[row.depth - 1], children: [] };
        if (node.parent) node.parent.children.push(node);
        chain[row.depth] = node;
        return node;
    });
}

const frameName = (node) => (node.parent ? lastPart(node.function) : `all of ${extent}`);

function frameTip(node, root, measure) {
    return [
        h("b.name", {}, node.function || frameName(node)),
        h(
            "p",
            {},
            `${count(node[measure[0]])} ${measure[1]}, ${percent(node[measure[0]], root[measure[0]])}`,
        ),
        node.parent &&
            h(
                "p",
                {},
                `${counted(node.calls, node.inlined ? "inlined call" : "call")}; `,
                `${counted(node.self_cycles, "cycle")} of its own`,
            ),
        causeList(node),
    ];
}

function flameGraph() {
    const nodes = growTree();
    const [root] = nodes;
    const measures = MEASURES.filter(([key]) => root[key] !== null);
    const [choice, save] = remembered("flame", { top: 0, measure: 0, search: "" });
    const state = { ...choice, top: nodes[choice.top], measure: measures[choice.measure] };
    const graph = h("div.flame");
    const caption = h("p");
    const draw = () => {
        const { top: zoomed, measure, search } = state;
        Object.assign(choice, { top: zoomed.id, measure: measures.indexOf(measure), search });
        save();
        const [key] = state.measure;
        const whole = state.top[key];
        const frames = [];
        const add = (node, start, size) => {
            const onclick = () => {
                state.top = node;
                hideTip();
                draw();
                graph.querySelector("[aria-current]").focus({ preventScroll: true });
            };
            const style = {
                left: widthOf(start, whole),
                width: widthOf(size, whole),
                top: `${node.depth * FRAME_HEIGHT}px`,
            };
            const isDimmed =
                state.search && !(node.function || "").toLowerCase().includes(state.search);
            const frame = h(
                `button.${mainCause(node)}.${node.inlined ? "inlined" : ""}.${isDimmed ? "dimmed" : ""}`,
                { style, onclick, "aria-current": node === state.top && "true" },
                h("span.name", {}, frameName(node)),
                causeStrip(node, node.cycles),
            );
            frames.push([node.depth, withTip(frame, () => frameTip(node, root, state.measure))]);
        };
        const addBelow = (node, start) => {
            if (node[key] * 2000 < whole) return;
            add(node, start, node[key]);
            node.children.reduce((at, child) => {
                addBelow(child, at);
                return at + child[key];
            }, start);
        };
        if (whole === 0 && state.top !== root) {
            state.top = root;
            draw();
            return;
        }
        for (let above = state.top.parent; above; above = above.parent) add(above, 0, whole);
        if (whole !== 0) addBelow(state.top, 0);
        graph.style.height = `${(frames.reduce((most, [depth]) => Math.max(most, depth), 0) + 1) * FRAME_HEIGHT}px`;
        replace(
            graph,
            whole === 0
                ? note(`There are no ${state.measure[1]}.`)
                : frames.map(([, frame]) => frame),
        );
        const { top } = state;
        replace(
            caption,
            top === root
                ? h("span.note", {}, "Click a frame to zoom in. Inlined calls are in italics.")
                : separated(
                      [
                          functionLink(top.function, top),
                          top.line && lineLink(top),
                          counted(top.cycles, "cycle"),
                      ],
                      " · ",
                  ),
        );
    };
    const onchange = (event) => {
        state.measure = measures[event.target.selectedIndex];
        draw();
    };
    const oninput = (event) => {
        state.search = event.target.value.toLowerCase();
        draw();
    };
    draw();
    return [
        h(
            "div.lead",
            {},
            h(
                "p.controls",
                {},
                h(
                    "label",
                    {},
                    "Width by ",
                    h(
                        "select",
                        { onchange },
                        measures.map((it) => h("option", { selected: it === state.measure }, it[1])),
                    ),
                ),
                h("input", {
                    type: "search",
                    placeholder: "Highlight",
                    "aria-label": "Highlight",
                    value: state.search,
                    oninput,
                }),
            ),
            causeLegend(),
        ),
        graph,
        caption,
    ];
}

export function flamePage() {
    const indented = (row) =>
        h(
            "span",
            { style: { paddingLeft: `${Math.min(row.depth - 1, 24)}em` } },
            functionLink(row.function, row),
            row.inlined && h("span.note", {}, " inlined"),
        );
    const columns = [
        text("Function", (row) => row.function, indented),
        ...CYCLE_COLUMNS,
        keyed("Own cycles", "self_cycles"),
        keyed("Calls", "calls"),
        ...EVENT_COLUMNS,
    ];
    return [
        h("h1", {}, "Flame graph"),
        h("section", {}, flameGraph()),
        section(
            "Call tree",
            "with callees; chains with under 0.05% of the cycles are left out",
            table(columns, data.stacks.slice(1), { first: 40 }),
        ),
    ];
}
