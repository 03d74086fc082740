#include "query/why/fixes.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "query/whatif/trial.h"
#include "query/why/edits.h"

namespace cycleprof {
namespace {

/// The variants to simulate. Findings about one object often suggest the same edit.
class Candidates {
public:
    explicit Candidates(const Selection& selection) : selection_(selection) {}

    /// Puts them among the finding's `rejected`, for now.
    void add(Finding& finding) {
        constexpr std::string_view command = "prof-whatif ";
        if (finding.thread) return;
        if (finding.command.starts_with(command)) {
            const Fix& fix = finding.rejected.emplace_back(
                Fix{finding.command.substr(command.size()), finding.advice});
            add(fix, {.favours = {.predicted = finding.ops}, .is_of_selection = false});
        }
        if (finding.object_id == no_id) return;
        for (const auto& [change, whatif, advice] : suggest_edits(selection_, finding)) {
            const Fix fix{whatif, advice};
            try {
                if (!numbers.contains(whatif))
                    add(fix, {.layouts = std::make_shared<EditedObjects>(selection_,
                                                                         std::vector{change})});
                finding.rejected.push_back(fix);
            } catch (const DamagedIndex&) {
                throw;
            } catch (const Error&) {
                continue;  // The object cannot take it.
            }
        }
    }

    std::vector<Variant> variants;
    std::map<std::string, size_t> numbers;

private:
    void add(const Fix& fix, Variant variant) {
        variant.machine = selection_.index().machine();
        if (numbers.try_emplace(fix.whatif, variants.size()).second)
            variants.push_back(std::move(variant));
    }

    const Selection& selection_;
};

void judge(Finding& finding) {
    std::vector<Fix> tried = std::exchange(finding.rejected, {});
    std::ranges::stable_sort(tried, std::greater{}, [](const Fix& it) { return it.saving.cycles; });
    for (Fix& fix : tried)
        (fix.saving.low > 0 ? finding.fixes : finding.rejected).push_back(std::move(fix));
    std::vector<std::string> sentences;
    sentences.reserve(finding.fixes.size() + 2);
    for (const Fix& fix : finding.fixes) sentences.push_back(fix.advice);
    if (sentences.empty()) sentences.emplace_back("No edit that was tried is sure to gain.");
    if (!finding.untried_advice.empty())
        sentences.push_back("Not tried: " + finding.untried_advice);
    finding.advice = fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

void try_fixes(Selection& selection, WhyReport& report) {
    const AnalysisInfo& analysis = selection.index().analysis();
    Candidates candidates(selection);
    for (Finding& finding : report.findings) {
        if (analysis.can_simulate) candidates.add(finding);
        if (!finding.rejected.empty()) continue;
        // Where the fields are known and none is worth moving, the general advice must not say to.
        const Layout* layout =
            finding.object_id == no_id ? nullptr : selection.profile().layout_of(finding.object_id);
        if (analysis.can_simulate && layout != nullptr && !layout->fields.empty() &&
            finding.kind == "pointer_chase")
            finding.advice = finding.untried_advice;
        finding.untried_advice = finding.advice;
    }
    if (!analysis.can_simulate) report.why_untried = analysis.can_simulate.advice;
    if (candidates.variants.empty()) return;
    const std::vector<Estimate> estimates =
        estimate(selection, bounded_plan(selection), candidates.variants,
                 {mispredicts_from(analysis.tells, selection.index().trace().traits)});
    report.tried_share = estimates.front().share;
    for (Finding& finding : report.findings) {
        for (Fix& fix : finding.rejected)
            fix.saving = estimates[candidates.numbers.at(fix.whatif)].saving;
        if (!finding.rejected.empty()) judge(finding);
    }
}

}  // namespace cycleprof
