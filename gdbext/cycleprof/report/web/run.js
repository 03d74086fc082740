// prof-summary: the machine, the simulator's counters, and what the trace can tell.
import { coverage, data } from "./data.js";
import { facts, h, modelled, section } from "./dom.js";
import { figuresOfCode, marked } from "./figures.js";
import { bytes, count, each } from "./format.js";
import { CYCLE_COLUMNS, codeColumn, keyed, number, table, text } from "./table.js";

function runFacts(summary) {
    const { l1d, levels, isa, clock_hz: clock } = summary.machine;
    return facts(
        ["Program", summary.elf],
        ["Trace", `${summary.trace} (${summary.producer})`],
        [
            "Cycles",
            `${count(coverage.first_cycle)} to ${count(coverage.last_cycle)}; ${count(summary.unattributed_cycles)} unattributed`,
        ],
        ["Focus", coverage.focus],
        [
            "Warm-up",
            summary.warm_up_instructions > 0 &&
                `${count(summary.warm_up_instructions)} instructions`,
        ],
        ["Flushed ops", count(summary.flushed_ops)],
        ["Instruction set", isa],
        ["Clock", clock && `${each(clock / 1e9)} GHz`],
        [
            "Data cache",
            l1d &&
                `${bytes(l1d.size)}, ${l1d.ways} ways, ${l1d.line_size}-byte lines${l1d.perfect ? ", perfect" : ""}`,
        ],
        ["Latencies", levels.map((it) => `${it.name} ${it.latency}`).join(", ")],
    );
}

function counterTable(summary) {
    const shown = figuresOfCode("totals").filter((it) => summary[it.key] || !it.rare);
    // The simulator counts the whole run only.
    const theirs = ({ key }) => (key in summary.simulator ? summary.simulator[key] : null);
    return table(
        [
            text(
                "Count",
                (it) => it.label,
                (it) => marked(it, it.label),
            ),
            number("Here", (it) => summary[it.key]),
            coverage.whole_run && number("Simulator", theirs),
            coverage.whole_run &&
                text("", (it) => summary.simulator_notes[it.key], undefined, "text.wraps"),
        ],
        shown,
    );
}

// A thread's own `cycles` take in those before it starts and after it ends.
function whileRunning(thread) {
    return { ...thread, cycles: thread.cycles - thread.unattributed_cycles };
}

export function runPage() {
    const { summary } = data;
    const threadColumns = [
        keyed("Thread", "id"),
        text("Name", (it) => it.name),
        text("Program", (it) => it.elf),
        keyed("Core", "core"),
        ...CYCLE_COLUMNS,
        codeColumn("instructions"),
        codeColumn("load_misses"),
    ];
    return [
        h("h1", {}, "The run"),
        summary.warnings.map((it) => h("p.caution", {}, it)),
        h(
            "div.pair",
            {},
            section("Trace and machine", "", runFacts(summary)),
            section("Totals", "", counterTable(summary)),
        ),
        summary.threads.length > 1 && section("Threads", "", table(threadColumns, summary.threads.map(whileRunning))),
        section(
            "What this trace can tell",
            "a dash in a table is unknown, and not 0",
            table(
                [
                    text("Figure", (it) => it.what),
                    text(
                        "Basis",
                        (it) => it.basis,
                        (it) => (it.basis === "modelled" ? modelled() : it.basis),
                    ),
                    text("", (it) => it.note, undefined, "text.wraps"),
                ],
                summary.capabilities,
                { first: 40 },
            ),
        ),
    ];
}
