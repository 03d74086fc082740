#pragma once

#include "query/digests/archive.h"
#include "query/selection.h"

namespace cycleprof {

/// A history entry before its names are looked up.
struct Moment {
    Record record;
    AccessOutcome outcome;
    RecordIndex index;
    u64 stall = 0;
    u64 caused = 0;
    bool mispredicted = false;

    [[nodiscard]] u64 weight() const { return std::max(stall, caused); }

    template <typename Archive>
    void archive(Archive& members) {
        members(record.commit, record.address, record.op, record.thread, record.latency,
                record.flags, record.marks, record.supplier, outcome.offset, outcome.object,
                outcome.fill, outcome.missed, index, stall, caused, mispredicted);
    }
};

inline Moment moment_of(const Event& access) {
    return {access.record, access.outcome, access.index, access.charge.stall, access.charge.caused};
}

HistoryEntry describe_moment(const Profile& profile, const Moment& moment);

/// Takes a history's moments, which may come somewhat out of order.
class MomentSink {
public:
    virtual ~MomentSink() = default;
    virtual void add(const Moment& moment) = 0;
};

/// Where in the run a history's moments are, by segments of a few blocks, so that any page of it
/// can be found with a short scan.
class HistoryOutline final : public MomentSink {
public:
    struct Segment {
        u32 number = 0;
        u32 moments = 0;
        u32 misses = 0;

        template <typename Archive>
        void archive(Archive& members) {
            members(number, moments, misses);
        }
    };

    explicit HistoryOutline(const Index& index);

    void add(const Moment& moment) override;

    /// A record that is no moment may still add to the costs of one.
    void note(RecordIndex index) {
        if (index >= end_of_last_) segment_of(index);
    }

    template <typename Archive>
    void archive(Archive& members) {
        members(segments_, worst_, worst_miss_);
    }

private:
    friend class HistoryGatherer;

    Segment& segment_of(RecordIndex index);
    void add_blocks_around(size_t at, size_t reach, std::vector<size_t>& blocks) const;

    u64 blocks_per_segment_;
    RecordIndex end_of_last_;
    std::vector<Segment> segments_;
    std::optional<Moment> worst_;
    std::optional<Moment> worst_miss_;
};

/// Keeps as many moments as the limit allows: the earliest, or those around now. It counts all.
class HistoryGatherer final : public MomentSink {
public:
    explicit HistoryGatherer(const Selection& selection) : selection_(selection) {}

    /// Takes the counts from `outline`. It then needs only the moments of the blocks that this
    /// returns. `spans_records` is for executions, which may begin in one segment and end in the
    /// next.
    std::vector<size_t> follow(const HistoryOutline& outline, bool spans_records);

    void add(const Moment& moment) override;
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
    /// With an outline, the segments whose moments are not yet in the counts.
    std::optional<std::vector<u64>> wanted_;
    u64 records_per_segment_ = 0;
};

}  // namespace cycleprof
