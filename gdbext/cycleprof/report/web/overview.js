// The first page: the run in a few figures, its causes over time, and prof-why's findings.
import { causeLegend, swatch } from "./causes.js";
import { verdict } from "./compare.js";
import {
    coverage,
    data,
    extent,
    functionLink,
    href,
    lineLink,
    objectLink,
    sourceText,
} from "./data.js";
import { facts, h, modelled, note, section, separated, tiles } from "./dom.js";
import { count, counted, each, percent, widthOf } from "./format.js";
import { fromModel, keyed, number, table, text } from "./table.js";
import { causesOverTime, timeAxis } from "./time.js";

const searched = data.why.coverage.cycles + data.why.outside_cycles;

function cautions() {
    const { summary } = data;
    const estimate = summary.capabilities.find((it) => it.what === "each instruction's cycles");
    const texts = [
        ...summary.warnings,
        estimate && `Each line's cycles are modelled: ${estimate.note}.`,
        summary.threads.length > 1 &&
            `Costs and shares add the cycles of ${summary.threads.length} threads together.`,
    ];
    return texts.filter(Boolean).map((it) => h("p.caution", {}, it));
}

function headline() {
    const { summary } = data;
    const known = (value, words) => (value === null ? "not in this trace" : words);
    const inferred = summary.capabilities.some(
        (it) => it.what === "mispredicts" && it.basis === "modelled",
    );
    return tiles(
        ["Cycles", count(summary.cycles), !coverage.whole_run && `of ${extent}`],
        ["Instructions", count(summary.instructions)],
        ["CPI", each(summary.cpi)],
        [
            "Load misses",
            count(summary.load_misses),
            known(summary.load_misses, `${percent(summary.load_misses, summary.loads)} of loads`),
        ],
        [
            "Mispredicts",
            count(summary.mispredicts),
            known(summary.mispredicts, inferred && modelled()),
        ],
    );
}

// Each finding's phase, in as few rows as they fit.
function findingMarks() {
    const { first_cycle: first, cycles } = data.phases;
    const rows = [];
    const marks = data.why.findings.map((finding, at) => {
        const { phase } = finding;
        if (!phase) return null;
        const length = Math.max(phase.last_cycle + 1 - phase.first_cycle, cycles / 70);
        const start = Math.max(Math.min(phase.first_cycle - first, cycles - length), 0);
        const isFree = (taken) =>
            taken.every(([from, to]) => start >= to || start + length <= from);
        if (!rows.some(isFree)) rows.push([]);
        const row = rows.findIndex(isFree);
        rows[row].push([start, start + length]);
        const style = {
            left: widthOf(start, cycles),
            width: widthOf(length, cycles),
            top: `${row * 20}px`,
        };
        const onclick = () =>
            document.getElementById(`finding-${at + 1}`).scrollIntoView({ block: "center" });
        return h(
            `button.${finding.cause}`,
            { style, title: finding.title, onclick },
            String(at + 1),
        );
    });
    return h("div.marks", { style: { height: `${rows.length * 20}px` } }, marks);
}

function whereFound(finding) {
    return separated([
        [lineLink(finding), finding.function && [" in ", functionLink(finding.function, finding)]],
        finding.line_count > 1 && `and ${counted(finding.line_count - 1, "more line")}`,
        finding.object && ["object ", objectLink({ name: finding.object })],
        finding.field && ["field ", h("span.name", {}, finding.field)],
    ]);
}

function savingOf(fix) {
    const loses = fix.saved_cycles < 0;
    const [low, high] = fix.saved_range;
    const verb = loses ? "Loses" : fix.whatif.startsWith("-predict") ? "Saves at most" : "Saves";
    const ends = (loses ? [-high, -low] : [low, high]).map((it) => count(it));
    const gamble = ` (a loss of ${count(-low)} to a gain of ${count(high)}), a gamble`;
    const range = low === high ? "" : low < 0 && high > 0 ? gamble : ` (${ends.join(" to ")})`;
    const words = `${verb} ${counted(Math.abs(fix.saved_cycles), "cycle")}${range}: `;
    return h("div", {}, words, h("code", {}, `prof-whatif ${fix.whatif}`));
}

function triedFix(fix, at) {
    return h("div", {}, h(at ? "span" : "b", {}, fix.advice), savingOf(fix));
}

function aboutTrials() {
    const { tried_share: share, why_untried: reason } = data.why;
    const part = share < 1 ? `, over ${percent(share, 1)} of the cycles and scaled up` : "";
    return note(
        "A finding's cycles are what it costs now, and not what an edit would gain. ",
        reason && `No advice could be tried on a model: ${reason}.`,
        share && `Advice that has a saving was tried on a model of the machine${part}.`,
    );
}

function findingCard(finding, at) {
    const { phase, untried_advice: untried } = finding;
    const wasTried = finding.fixes.length + finding.rejected_fixes.length > 0;
    const source = sourceText(finding);
    return h(
        `article.finding.${finding.cause}`,
        { id: `finding-${at + 1}` },
        h(
            "div.rank",
            {},
            h("strong", {}, percent(finding.cycles, searched)),
            h("span.note", {}, counted(finding.cycles, "cycle")),
            h("span", {}, swatch(finding.cause), finding.cause),
        ),
        h(
            "div",
            {},
            h("h3", {}, `${at + 1}. ${finding.title}`),
            facts(
                ["Where", [whereFound(finding), source && h("code.quote", {}, source)]],
                [
                    "When",
                    phase && `cycles ${count(phase.first_cycle)} to ${count(phase.last_cycle)}`,
                ],
                ["Why", finding.evidence.map((it) => h("div", {}, it))],
                ["Try", finding.fixes.length && finding.fixes.map(triedFix)],
                ["Do not", finding.rejected_fixes.length && finding.rejected_fixes.map(savingOf)],
                [wasTried ? "Not tried" : "Try", untried && h(wasTried ? "span" : "b", {}, untried)],
                ["In GDB", finding.command && h("code", {}, finding.command)],
            ),
        ),
    );
}

function testedCauses() {
    const outcome = (it) => {
        if (it.cycles === null) return "unknown: this trace cannot tell";
        if (it.found_cycles)
            return `${percent(it.found_cycles, it.cycles, 0)} of it is in the findings`;
        return it.holds ? "spread too thinly" : "too small";
    };
    return table(
        [
            text(
                "Cause",
                (it) => it.cause,
                (it) => [swatch(it.cause), it.cause],
            ),
            fromModel(keyed("Cycles", "cycles")),
            number(
                "Share",
                (it) => it.cycles,
                (it) => percent(it.cycles, searched),
            ),
            text("Outcome", outcome),
        ],
        data.why.tested,
    );
}

export function overviewPage() {
    const { why, summary } = data;
    const needs = `a cause needs ${percent(why.thresholds.cause, 1, 0)}, a place ${percent(why.thresholds.finding, 1, 0)}`;
    const part =
        coverage.focus || `cycles ${count(coverage.first_cycle)} to ${count(coverage.last_cycle)}`;
    return [
        h(
            "div.lead",
            {},
            h(
                "div",
                {},
                h("h1", {}, summary.elf || summary.trace),
                note(
                    separated(
                        [
                            summary.producer,
                            summary.elf && summary.trace,
                            !coverage.whole_run && part,
                        ],
                        " · ",
                    ),
                ),
            ),
            headline(),
        ),
        cautions(),
        data.diff &&
            h(
                "p.caution.news",
                {},
                verdict(),
                ". ",
                h("a", { href: href("compare") }, "See the comparison"),
            ),
        h(
            "section",
            {},
            h("div.lead", {}, h("h2", {}, "Causes over time"), causeLegend(summary, coverage.cycles)),
            causesOverTime(),
            timeAxis(data.phases),
            findingMarks(),
        ),
        section(
            why.finding_count === 0 ? "No findings" : counted(why.finding_count, "finding"),
            [
                why.findings.length < why.finding_count && `the top ${why.findings.length} `,
                modelled(),
            ],
            why.finding_count === 0 &&
                note(
                    "No bottleneck reaches the thresholds. ",
                    h("a", { href: href("code") }, "See where the cycles go."),
                ),
            why.outside_cycles > 0 &&
                note(
                    `Shares also count ${counted(why.outside_cycles, "cycle")} that its loads and branches cost later code.`,
                ),
            why.findings.length > 0 && aboutTrials(),
            why.findings.map(findingCard),
        ),
        section("Causes tested", needs, h("div.narrow", {}, testedCauses())),
    ];
}
