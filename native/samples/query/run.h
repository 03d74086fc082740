#pragma once

#include <functional>

#include "query/selection.h"
#include "query/types.h"
#include "samples/link.h"
#include "samples/query/results.h"

namespace cycleprof {

/// An index of samples.
class SampledRun {
public:
    explicit SampledRun(const Profile& profile);

    [[nodiscard]] const Profile& profile() const { return profile_; }
    [[nodiscard]] const Index& index() const { return profile_.index(); }
    [[nodiscard]] const SampleTables& tables() const { return tables_; }

    void read(size_t block, std::vector<Sample>& samples) const;

    /// From now on a sample belongs to the instruction that its interrupt waited for.
    void correct_skid() { site_ops_ = unskidded_ops_; }
    /// Of a stack's innermost frame.
    [[nodiscard]] OpId op_of(u32 stack) const { return site_ops_[tables_.stacks[stack].site]; }
    [[nodiscard]] std::vector<OpId> ops_from_outermost(u32 stack) const;
    /// What reports show for each op: its address in its ELF, or without one in its process.
    [[nodiscard]] std::span<const u64> shown_addresses() const { return op_addresses_; }
    [[nodiscard]] EventRow event(u32 id) const;

    /// These leave the tally empty.
    [[nodiscard]] SampleRow instruction_row(OpId op) const;
    [[nodiscard]] SampleRow function_row(OpId op) const;
    [[nodiscard]] SampleRow line_row(OpId op) const;
    [[nodiscard]] SampleRow module_row(OpId op) const;
    /// Of what the instruction accesses: its type, or that with the field.
    [[nodiscard]] SampleRow type_row(OpId op, bool with_field) const;
    [[nodiscard]] SampleRow object_row(ObjectId id) const;

private:
    const Profile& profile_;
    SampleTables tables_;
    AccessTypes types_;

    std::span<const u32> site_ops_;
    std::span<const u32> unskidded_ops_;
    std::span<const u64> op_addresses_;
    std::span<const Extent> objects_;
};

/// The samples of one event that a query is about.
class SampleSelection {
public:
    enum class Need : u8 { nothing, addresses };

    SampleSelection(const SampledRun& run, const Options& options, Progress& progress,
                    Need need = Need::nothing);

    [[nodiscard]] const SampledRun& run() const { return run_; }
    [[nodiscard]] const Options& options() const { return options_; }
    /// Its total is that of the last scan.
    [[nodiscard]] const SampleCoverage& coverage() const { return coverage_; }
    [[nodiscard]] bool has(SampledEvent::Flag flag) const { return coverage_.event.facts.is(flag); }

    /// A sample's time counts from the recording's first, and the user's ranges are its objects.
    void scan(const std::function<void(const Sample&, const Tally&)>& visit);
    /// From now on a sample in a system library belongs to the user's line that called it, if its
    /// call stack tells and the options allow.
    void charge_callers();
    /// A scan that sums by call stack.
    std::vector<Tally> by_stack();

private:
    void apply_user_ranges(Sample& sample) const;

    SampledRun run_;
    Options options_;
    Progress& progress_;
    std::vector<bool> has_event_;
    std::vector<u32> charged_stacks_;  ///< By stack; empty if each is its own.
    std::optional<u32> thread_;
    SampleCoverage coverage_;
};

}  // namespace cycleprof
