// Small accumulators that a scan feeds, one for each part of a report.
#pragma once

#include <vector>

#include "base/hash.h"
#include "query/selection.h"

namespace cycleprof {

/// Splits `extent` units into at most 64 equal parts, each a multiple of `grain`.
class StripGatherer {
public:
    explicit StripGatherer(u64 extent, u64 grain = 1);

    void add(u64 position, bool counts, const Event& event, u64 stall) {
        const u64 weight = event.charge.weight;
        if (position - part_ * strip_.part_size >= strip_.part_size)
            part_ = std::min<u64>(position / strip_.part_size, strip_.events.size() - 1);
        strip_.events[part_] += counts ? weight : 0;
        strip_.misses[part_] += event.outcome.missed ? weight : 0;
        strip_.stalls[part_] += stall * weight;
    }

    [[nodiscard]] const Strip& strip() const { return strip_; }

    template <typename Archive>
    void archive(Archive& members) {
        members(strip_.events, strip_.misses, strip_.stalls);
    }

private:
    Strip strip_;
    u64 part_ = 0;  ///< Of the last position, which spares most divisions.
};

/// Finds the commonest steps between one instruction's successive addresses in one thread.
class StrideGatherer {
public:
    void add(const Execution& access);
    void merge(const StrideGatherer& other);
    /// Those that make up at least a tenth of the steps, the commonest first.
    [[nodiscard]] std::vector<Stride> strides() const;

    template <typename Archive>
    void archive(Archive& members) {
        members(counts_, steps_);
    }

private:
    IntegerMap<Address> last_addresses_;
    IntegerMap<u64> counts_;
    u64 steps_ = 0;
};

class LatencyGatherer {
public:
    explicit LatencyGatherer(const Index& index)
        : machine_(index.machine()), is_known_(index.analysis().tells.misses.known) {}

    void add(const Event& event);
    [[nodiscard]] std::vector<LatencyRow> rows() const;

    template <typename Archive>
    void archive(Archive& members) {
        members(loads_);
    }

private:
    const Machine& machine_;
    bool is_known_;
    IntegerMap<u64> loads_;  ///< By supplier and latency.
};

}  // namespace cycleprof
