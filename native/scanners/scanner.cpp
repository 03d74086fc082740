#include "scanners/scanner.h"

#include "base/error.h"
#include "scanners/kinds.h"

namespace cycleprof {

std::string Scanner::diff(const std::vector<ComparedRun>& runs, Progress& progress) const {
    const auto& first = runs.front().profile.index().records();
    for (const ComparedRun& run : runs) {
        const auto& other = run.profile.index().records();
        if (other.is_sampled() != first.is_sampled()) {
            fail(
                "Of {} and {}, one is a trace and the other holds samples, so they cannot be "
                "compared.",
                first.origin().trace_name, other.origin().trace_name);
        }
    }
    return diff_alike(runs, progress);
}

std::unique_ptr<Scanner> scanner_for(const Profile& profile) {
    return profile.index().records().is_sampled() ? sample_scanner(profile)
                                                  : trace_scanner(profile);
}

}  // namespace cycleprof
