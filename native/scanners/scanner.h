// The questions that a trace and perf's samples both answer. Each kind has a scanner of its own,
// since one sums costs that were charged to ops, and the other tallies samples by call stack.
#pragma once

#include <memory>

#include "export/formats/formats.h"
#include "query/calls/routines.h"
#include "query/listing.h"
#include "query/targets.h"

namespace cycleprof {

struct ComparedRun {
    Profile profile;
    Options options;
};

struct ExportJob {
    const ExportFormat& format;
    ExportChoices choices;
    Options options;
    std::string function;  ///< If there is one, only its calls are covered.
};

/// Answers are JSON, in the shapes of the run's kind. A scanner refuses the options of the other.
class Scanner {
public:
    /// What every question has beside its operands.
    struct Query {
        const Options& options;
        Progress& progress;
    };

    Scanner() = default;
    Scanner(const Scanner&) = delete;
    Scanner& operator=(const Scanner&) = delete;
    Scanner(Scanner&&) = delete;
    Scanner& operator=(Scanner&&) = delete;
    virtual ~Scanner() = default;

    /// "1,000 instructions in 2,000 cycles"
    [[nodiscard]] virtual std::string contents() const = 0;
    /// As `locate` takes them.
    [[nodiscard]] virtual std::span<const u64> shown_addresses() const = 0;
    [[nodiscard]] virtual std::vector<std::string> sort_keys(const std::string& subject) const = 0;

    [[nodiscard]] virtual std::string summary(Query query) const = 0;
    /// `sort` is one of `sort_keys`, or "misses", or empty for the usual one.
    [[nodiscard]] virtual std::string top(Query query, const std::string& subject,
                                          const std::string& sort) const = 0;
    [[nodiscard]] virtual std::string line(Query query, const SourceLine& line) const = 0;
    [[nodiscard]] virtual std::string instruction(Query query, Location pc) const = 0;
    [[nodiscard]] virtual std::string function(Query query,
                                               const FunctionChoice& function) const = 0;
    [[nodiscard]] virtual std::string var(Query query, const Target& target,
                                          const std::string& by) const = 0;
    [[nodiscard]] virtual std::string source(Query query, const SourceLine& line,
                                             ListExtent extent) const = 0;
    [[nodiscard]] virtual std::string instructions(Query query, const CodeToList& code) const = 0;

    /// `runs` start with this one, which is the baseline. Fails unless all are of its kind.
    [[nodiscard]] std::string diff(const std::vector<ComparedRun>& runs, Progress& progress) const;

    /// Fails if the job's format or options are for the other kind.
    virtual void check(const ExportJob& job) const = 0;
    /// Of a job that has passed `check`. Returns what to tell the user beside it, if anything.
    virtual std::string write(const ExportJob& job, Output& output, Progress& progress) const = 0;

private:
    [[nodiscard]] virtual std::string diff_alike(const std::vector<ComparedRun>& runs,
                                                 Progress& progress) const = 0;
};

/// The one for what the index holds. `profile` must outlive it.
std::unique_ptr<Scanner> scanner_for(const Profile& profile);

}  // namespace cycleprof
