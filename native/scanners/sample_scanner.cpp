#include <fmt/format.h>

#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "export/sample_json.h"
#include "samples/query/queries.h"
#include "scanners/kinds.h"

namespace cycleprof {
namespace {

/// A folded stack has no room to say what it counts, so this does.
std::string describe_export(const SampleCoverage& coverage, const ExportFormat& format) {
    std::string text = fmt::format("exported {} samples of {}, in {}.", coverage.total.samples,
                                   coverage.event.name, coverage.event.unit);
    if (!coverage.other_events.empty())
        text += fmt::format(" --event chooses {}.", fmt::join(coverage.other_events, ", "));
    if (coverage.unwinding == Unwinding::none && format.name != "csv")
        text += " They have no callers: record with --call-graph dwarf.";
    return text;
}

class SampleScanner final : public Scanner {
public:
    explicit SampleScanner(const Profile& profile) : run_(profile) {}

    [[nodiscard]] std::string contents() const override {
        std::vector<std::string> events;
        for (const SampledEvent& event : run_.tables().events)
            events.push_back(fmt::format("{} sample{} of {}", with_commas(event.samples),
                                         event.samples == 1 ? "" : "s",
                                         run_.tables().text(event.name)));
        return fmt::format("{}", fmt::join(events, ", "));
    }

    [[nodiscard]] std::span<const u64> shown_addresses() const override {
        return run_.shown_addresses();
    }

    [[nodiscard]] std::vector<std::string> sort_keys(
        const std::string& /*subject*/) const override {
        return {"value", "samples", "inclusive", "latency", "misses"};
    }

    [[nodiscard]] std::string summary(Query query) const override {
        return answer(query, Need::nothing, summarise_samples);
    }

    [[nodiscard]] std::string top(Query query, const std::string& subject,
                                  const std::string& sort) const override {
        if (subject == "loops" || subject == "branches")
            require_full_trace(run_.index(), "A ranking of " + subject);
        const std::string key = sort == "misses" ? "miss_samples" : sort.empty() ? "value" : sort;
        return answer(query, subject == "vars" ? Need::addresses : Need::nothing, rank_samples,
                      subject, key);
    }

    [[nodiscard]] std::string line(Query query, const SourceLine& line) const override {
        return answer(query, Need::nothing, sampled_line, line);
    }

    [[nodiscard]] std::string instruction(Query query, Location pc) const override {
        return answer(query, Need::nothing, sampled_instruction, pc);
    }

    [[nodiscard]] std::string function(Query query, const FunctionChoice& function) const override {
        return answer(query, Need::nothing, sampled_function, function);
    }

    [[nodiscard]] std::string var(Query query, const Target& target,
                                  const std::string& by) const override {
        return answer(query, Need::addresses, sampled_var, target, by);
    }

    [[nodiscard]] std::string source(Query query, const SourceLine& line,
                                     ListExtent extent) const override {
        return answer(query, Need::nothing, sampled_source, line, extent);
    }

    [[nodiscard]] std::string instructions(Query query, const CodeToList& code) const override {
        return answer(query, Need::nothing, sampled_code, code);
    }

    void check(const ExportJob& job) const override {
        if (job.format.write_samples == nullptr)
            fail("The format {} needs a full trace. Samples go to callgrind, folded and csv.",
                 job.format.name);
        if (job.options.from || job.options.to)
            fail("--cycles needs a full trace. Choose samples with --time FROM..TO.");
        if (!job.function.empty())
            fail(
                "--func needs a full trace, since samples do not tell where a call starts and "
                "ends.");
    }

    std::string write(const ExportJob& job, Output& output, Progress& progress) const override {
        const ExportChoices& choices = job.choices;
        const bool is_of_data = !choices.object.empty() || choices.table == "objects" ||
                                choices.table == "vars" || choices.table == "accesses";
        Options options = job.options;
        options.event = choices.event;
        SampleSelection selection(run_, options, progress,
                                  is_of_data ? Need::addresses : Need::nothing);
        job.format.write_samples(selection, choices, output);
        return describe_export(selection.coverage(), job.format);
    }

private:
    using Need = SampleSelection::Need;

    template <typename Question, typename... Operands>
    [[nodiscard]] std::string answer(Query query, Need need, Question question,
                                     const Operands&... operands) const {
        SampleSelection selection(run_, query.options, query.progress, need);
        return to_json(question(selection, operands...));
    }

    /// Samples have no focus, so every run has the baseline's options.
    [[nodiscard]] std::string diff_alike(const std::vector<ComparedRun>& runs,
                                         Progress& progress) const override {
        std::deque<SampledRun> opened;
        std::vector<const SampledRun*> all;
        all.reserve(runs.size());
        for (const ComparedRun& run : runs) all.push_back(&opened.emplace_back(run.profile));
        return to_json(compare_samples(all, runs.front().options, progress));
    }

    SampledRun run_;
};

}  // namespace

std::unique_ptr<Scanner> sample_scanner(const Profile& profile) {
    return std::make_unique<SampleScanner>(profile);
}

}  // namespace cycleprof
