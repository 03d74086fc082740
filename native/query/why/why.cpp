#include "query/why/why.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/rows.h"
#include "query/sums.h"
#include "query/why/diagnosis.h"
#include "query/why/fixes.h"

namespace cycleprof {
namespace {

/// GDB would take a name or an address for its own program's.
std::string command_in_another_program(const Finding& finding) {
    const Source& source = finding.source;
    if (finding.object || !source.line)
        return fmt::format("prof-top -thread {} {}", *finding.thread,
                           finding.object ? "vars" : "insns");
    return fmt::format("{} -thread {} {}", finding.line_count == 1 ? "prof-line" : "prof-list",
                       *finding.thread, short_place(*source.file, *source.line));
}

/// A library's template is no place for the user to look.
void move_to_caller(const Case& file, Finding& finding) {
    const auto& callers = file.evidence.callers;
    if (callers.empty() || !is_in_system_header(file.profile, file.suspect.worst) ||
        finding.source != file.profile.source_of(file.suspect.worst))
        return;
    const auto [call, cycles] =
        *std::ranges::max_element(callers, {}, [](const auto& it) { return it.second; });
    finding.evidence.push_back(
        fmt::format("the cycles are in a callee, at {}; {:.0f}% of them are beneath this line",
                    linespec_of(finding), 100 * std::min(share_of(cycles, finding.cycles), 1.0)));
    finding.source = file.profile.source_of(call);
    finding.pc = file.profile.index().ops()[call].pc;
}

Finding diagnose(const Case& file) {
    const Suspect& suspect = file.suspect;
    Finding finding{.cause = suspect.cause,
                    .cycles = suspect.cycles,
                    .source = file.profile.source_of(suspect.worst),
                    .pc = file.profile.index().ops()[suspect.worst].pc,
                    .line_count = suspect.line_count,
                    .phase = file.evidence.phase,
                    .object_id = suspect.object,
                    .ops = suspect.ops};
    constexpr std::array diagnoses{diagnose_memory, diagnose_branch, diagnose_frontend,
                                   diagnose_core};
    diagnoses.at(static_cast<size_t>(suspect.cause))(file, finding);
    finding.thread = foreign_thread(file.profile.index(), suspect.worst);
    if (finding.thread) finding.command = command_in_another_program(finding);
    move_to_caller(file, finding);
    // Shared lines are found by their fills, and a few stalls among those mark no phase.
    if (suspect.is_found_by_fills) finding.phase.reset();
    return finding;
}

/// It takes most of a small program's time, and no edit of its code is the user's to make.
Finding blame_loader(Selection& selection) {
    const Totals& totals = selection.totals();
    Finding finding{.cause = BroadCause::memory, .kind = "loader", .title = "The dynamic loader"};
    Cost all;
    u64 most = 0;
    for (OpId op = 0; op < totals.ops.size(); ++op) {
        if (!is_in_loader(selection.index(), op)) continue;
        all += totals.ops[op];
        if (totals.ops[op].ticks() <= most) continue;
        most = totals.ops[op].ticks();
        finding.source = selection.profile().source_of(op);
        finding.pc = selection.index().ops()[op].pc;
    }
    finding.cycles = all.ticks() / ticks_per_cycle;
    finding.evidence = {
        fmt::format("it runs {} instructions to load libraries and bind their names",
                    with_commas(all.instructions))};
    finding.untried_advice = finding.advice =
        "If the start matters, link statically or with fewer libraries. If not, leave it out with "
        "prof-focus -func main.";
    finding.command = "prof-top modules";
    return finding;
}

/// One chain can stall several lines.
void merge_or_add(std::vector<Finding>& findings, Finding finding) {
    const auto same = std::ranges::find_if(findings, [&](const Finding& it) {
        return it.kind == "dependency" && it.title == finding.title &&
               it.source == finding.source && it.thread == finding.thread;
    });
    if (same == findings.end()) return findings.push_back(std::move(finding));
    same->cycles += finding.cycles;
    if (!same->phase || !finding.phase) return;
    same->phase = {std::min(same->phase->first, finding.phase->first),
                   std::max(same->phase->last, finding.phase->last),
                   same->phase->cycles + finding.phase->cycles};
}

}  // namespace

WhyReport search_for_bottlenecks(Selection& selection, const Thresholds& thresholds) {
    WhyReport report{selection.coverage(), thresholds};
    const Totals& totals = selection.totals();
    const Cost all = total_of(totals);
    const auto excess = [](u64 caused, u64 suffered) {
        return caused - std::min(caused, suffered);
    };
    report.outside_cycles = excess(all.access.stall_cycles, all.causes[Cause::memory]) +
                            excess(all.caused - all.access.stall_cycles, all.causes[Cause::branch]);
    const Finding loader = blame_loader(selection);
    const double cycles = share_of(report.coverage.ticks, ticks_per_cycle) +
                          static_cast<double>(report.outside_cycles) -
                          static_cast<double>(loader.cycles);
    const Abilities& tells = selection.index().analysis().tells;
    const std::array is_known{tells.misses.known, tells.mispredicts.known, tells.stages.known,
                              true};
    std::vector<Suspect> suspects;
    for (const BroadCause cause :
         {BroadCause::memory, BroadCause::branch, BroadCause::frontend, BroadCause::core}) {
        TestedCause& tested =
            report.causes.emplace_back(TestedCause{cause, is_known.at(static_cast<size_t>(cause))});
        for (OpId op = 0; op < totals.ops.size(); ++op) {
            const u64 own = cycles_of(cause, selection.index().ops()[op], totals.ops[op]);
            tested.cycles += own;
            tested.found_cycles += is_in_loader(selection.index(), op) ? own : 0;
        }
        const u64 searched = tested.cycles - tested.found_cycles;
        tested.holds = searched != 0 && static_cast<double>(searched) >= thresholds.cause * cycles;
        // A small cause still matters if it is all in one place.
        const double least = std::max(thresholds.finding, tested.holds ? 0 : thresholds.cause / 2);
        for (Suspect& suspect : find_suspects(selection, cause, least * cycles)) {
            if (!tested.holds && suspect.line_count > 1) continue;
            tested.found_cycles += suspect.cycles;
            suspects.push_back(std::move(suspect));
        }
    }
    std::ranges::move(find_microcoded_divisions(selection, thresholds.cause * cycles),
                      std::back_inserter(suspects));
    for (Suspect& shared : find_shared_objects(selection, thresholds.cause)) {
        if (std::ranges::count(suspects, shared.object, &Suspect::object) != 0) continue;
        report.causes.front().found_cycles += shared.cycles;
        suspects.push_back(std::move(shared));
    }
    std::ranges::stable_sort(suspects, std::greater{}, &Suspect::cycles);
    const std::vector<Evidence> evidence = gather_evidence(selection, suspects);
    for (size_t at = 0; at < suspects.size(); ++at)
        merge_or_add(report.findings, diagnose({selection.profile(), totals, thresholds,
                                                suspects[at], evidence[at]}));
    if (loader.cycles != 0 && static_cast<double>(loader.cycles) >= thresholds.finding * cycles)
        report.findings.push_back(loader);
    std::ranges::stable_sort(report.findings, std::greater{}, &Finding::cycles);
    report.finding_count = report.findings.size();
    keep_first(report.findings, selection.options().limit);
    try_fixes(selection, report);
    return report;
}

}  // namespace cycleprof
