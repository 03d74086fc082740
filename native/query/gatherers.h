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

    void add(u64 position, u64 events, bool missed, u64 stall);
    [[nodiscard]] const Strip& strip() const { return strip_; }

private:
    Strip strip_;
};

/// Finds the commonest steps between one instruction's successive addresses.
class StrideGatherer {
public:
    void add(OpId op, Address address);
    void merge(const StrideGatherer& other);
    /// Those that make up at least a tenth of the steps, the commonest first.
    [[nodiscard]] std::vector<Stride> strides() const;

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

private:
    const Machine& machine_;
    bool is_known_;
    IntegerMap<u64> loads_;  ///< By supplier and latency.
};

/// A history entry before its names are looked up.
struct Moment {
    Record record;
    Touch touch;
    RecordIndex index;
    u64 stall = 0;
    u64 caused = 0;
    bool mispredicted = false;
};

HistoryEntry describe_moment(const Profile& profile, const Moment& moment);

/// Keeps as many moments as the limit allows: the earliest, or those around now. It counts all.
/// They may come somewhat out of order.
class HistoryGatherer {
public:
    explicit HistoryGatherer(const Selection& selection) : selection_(selection) {}

    void add(const Moment& moment);
    History finish();

private:
    void trim();

    const Selection& selection_;
    std::vector<Moment> past_;
    std::vector<Moment> future_;
    RecordIndex latest_kept_{~u64{0}};
    std::optional<Moment> worst_;
    u64 past_count_ = 0;
    u64 count_ = 0;
};

}  // namespace cycleprof
