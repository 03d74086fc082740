#pragma once

#include <vector>

#include "index/costs.h"
#include "trace/record.h"

namespace cycleprof {

/// What happens to a thread's calls just before one of its records. A tail call keeps its frame,
/// and does not show here.
struct Transfer {
    u32 left : 30 = 0;      ///< The frames that end.
    u32 abandoned : 1 = 0;  ///< They end by a `longjmp` or an exception.
    u32 entered : 1 = 0;    ///< The record is the first of a call.

    [[nodiscard]] bool is_none() const { return left == 0 && entered == 0; }

    friend bool operator==(const Transfer&, const Transfer&) = default;
};

/// Consecutive records, decoded. The arrays run in parallel; one that was not asked for is empty.
struct Block {
    enum Part : u8 {
        with_stages = 1,
        with_values = 2,
        with_charges = 4,
        with_flushed_ops = 8,
        without_timing = 16,  ///< Only the `Execution` of each record is of use.
        with_interludes = 32,
        as_traced = 64,  ///< The ops keep the reader's numbers.
    };

    RecordIndex first;
    std::vector<Record> records;
    std::vector<Stages> stages;
    std::vector<Values> values;
    std::vector<Charge> charges;
    std::vector<AccessOutcome> outcomes;  ///< These two come with `charges`.
    std::vector<Transfer> transfers;

    std::vector<PlacedFlush> flushed;  ///< In the order of the records, and then of their fetch.

    std::vector<Interlude> interludes;

    [[nodiscard]] size_t size() const { return records.size(); }
    [[nodiscard]] std::span<const Interlude> interludes_before(size_t at) const {
        if (!records[at].is(Record::after_interlude)) [[likely]]
            return {};
        return cycleprof::interludes_before(interludes, at);
    }
};

}  // namespace cycleprof
