#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "export/json.h"
#include "export/study_json.h"
#include "query/calls/regions.h"
#include "query/line.h"
#include "query/summary.h"
#include "query/sums.h"
#include "query/top.h"
#include "query/var.h"
#include "scanners/kinds.h"

namespace cycleprof {
namespace {

std::shared_ptr<const Region> calls_of(const Selection& selection, const std::string& name) {
    const std::optional<FunctionChoice> function = find_function(selection.profile(), name);
    if (!function || function->routines.empty())
        fail("No function named \"{}\" runs in this trace. Is its ELF given?", excerpt(name));
    return std::make_shared<Region>(
        region_of_calls(selection, "calls of " + function->name, *function));
}

class TraceScanner final : public Scanner {
public:
    explicit TraceScanner(const Profile& profile) : profile_(profile) {}

    [[nodiscard]] std::string contents() const override {
        const Index& index = profile_.index();
        const std::string basis = basis_of(index);
        return fmt::format("{} instructions in {} cycles{}",
                           with_commas(total_of(index.totals()).instructions),
                           with_commas(index.trace().span()), basis.empty() ? "" : " " + basis);
    }

    [[nodiscard]] std::span<const u64> shown_addresses() const override { return {}; }

    [[nodiscard]] std::vector<std::string> sort_keys(const std::string& subject) const override {
        return cycleprof::sort_keys(subject);
    }

    [[nodiscard]] std::string summary(Query query) const override {
        return answer(query, summarise);
    }

    [[nodiscard]] std::string top(Query query, const std::string& subject,
                                  const std::string& sort) const override {
        return answer(query, rank, subject, sort == "misses" ? "load_misses" : sort);
    }

    [[nodiscard]] std::string line(Query query, const SourceLine& line) const override {
        return answer(query, report_line, line);
    }

    [[nodiscard]] std::string instruction(Query query, Location pc) const override {
        return answer(query, report_instruction, pc);
    }

    [[nodiscard]] std::string function(Query query, const FunctionChoice& function) const override {
        return answer(query, report_function, function);
    }

    [[nodiscard]] std::string var(Query query, const Target& target,
                                  const std::string& by) const override {
        return answer(query, report_var, target, by);
    }

    [[nodiscard]] std::string source(Query query, const SourceLine& line,
                                     ListExtent extent) const override {
        return answer(query, list_source, line, extent);
    }

    [[nodiscard]] std::string instructions(Query query, const CodeToList& code) const override {
        return answer(query, list_instructions, code);
    }

    void check(const ExportJob& job) const override {
        if (job.options.from_ns || job.options.to_ns)
            fail("--time is for perf's samples. Choose a part of a trace with --cycles FROM..TO.");
        if (!job.choices.event.empty() &&
            job.format.options.find("--event") == std::string_view::npos)
            fail("--event does not apply to the format {} of a trace.", job.format.name);
    }

    std::string write(const ExportJob& job, Output& output, Progress& progress) const override {
        Options options = job.options;
        if (!job.function.empty())
            options.focus = calls_of(Selection(profile_, options, progress), job.function);
        Selection selection(profile_, options, progress);
        job.format.write(selection, job.choices, output);
        return "";
    }

private:
    template <typename Question, typename... Operands>
    [[nodiscard]] std::string answer(Query query, Question question,
                                     const Operands&... operands) const {
        Selection selection(profile_, query.options, query.progress);
        return to_json(question(selection, operands...), profile_.index());
    }

    [[nodiscard]] std::string diff_alike(const std::vector<ComparedRun>& runs,
                                         Progress& progress) const override {
        std::deque<Selection> selections;
        std::vector<Selection*> all;
        all.reserve(runs.size());
        for (const auto& [profile, options] : runs)
            all.push_back(&selections.emplace_back(profile, options, progress));
        return to_json(compare(all));
    }

    const Profile& profile_;
};

}  // namespace

std::unique_ptr<Scanner> trace_scanner(const Profile& profile) {
    return std::make_unique<TraceScanner>(profile);
}

}  // namespace cycleprof
