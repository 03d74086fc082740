// The sums and tables that several queries of samples have in common.
#pragma once

#include "base/hash.h"
#include "query/rows.h"
#include "samples/query/run.h"

namespace cycleprof {

/// What rows are ranked by: "value", "samples", "latency", "miss_samples" or "inclusive".
SampleTable ranked(std::vector<SampleRow> rows, size_t limit, std::string_view sort = "value");

/// Sums by call stack as rows. With `inclusive`, a sample also counts once for each row on its
/// stack.
std::vector<SampleRow> code_rows(const SampledRun& run, std::span<const Tally> by_stack,
                                 CodeUnit unit, bool inclusive = false);

/// For each call stack, whether any of its frames is at a chosen op.
std::vector<bool> stacks_through(const SampledRun& run, const std::vector<bool>& ops);

/// Takes apart the samples that a report is about: by code, object, level and time.
class Breakdown {
public:
    explicit Breakdown(const SampleSelection& selection);

    void add(const Sample& sample, const Tally& tally);

    [[nodiscard]] const Tally& total() const { return total_; }
    [[nodiscard]] std::span<const Tally> by_stack() const { return by_stack_; }
    [[nodiscard]] SampleTable code(CodeUnit unit) const;
    [[nodiscard]] std::vector<SampleRow> objects() const;
    /// Starts a report with the total, the history, and the objects if they are known.
    [[nodiscard]] SampleReport report(SampleRow subject) const;

private:
    [[nodiscard]] SampleHistory history() const;

    const SampleSelection& selection_;
    Tally total_;
    std::vector<Tally> by_stack_;
    std::map<ObjectId, Tally> by_object_;
    IntegerMap<LevelRow> by_source_;
    std::vector<Sample> first_;
    SampleHistory history_;
};

}  // namespace cycleprof
