#pragma once

#include "query/calls/inlined_calls.h"

namespace cycleprof {

/// Consecutive records of one thread, between which no call begins or ends.
struct RecordSpan {
    const RecordBatch& batch;
    size_t begin;
    size_t end;
    u16 thread;
    bool is_all_selected;  ///< If not, each record must be tested.

    [[nodiscard]] RecordSpan part(size_t from, size_t to) const {
        return {batch, from, to, thread, is_all_selected};
    }
};

/// Finds where a thread's calls may change, which takes no knowledge of earlier blocks.
class SpanCutter {
public:
    struct Cut {
        u16 at;
        u16 branches_before;  ///< In the batch. Jumps count too.
    };

    /// `chains` is null if inlined calls are not followed.
    SpanCutter(const Index& index, const InlineChains* chains);

    /// With no file, the index has none of a thread's transfers.
    static bool lacks_transfers(const Index& index, size_t thread);

    /// Cuts at both ends, before each transfer, and wherever the thread, the function or the chain
    /// of inlined calls changes. Any thread may call it.
    void cut(const RecordBatch& batch, std::vector<Cut>& cuts) const;

    [[nodiscard]] u32 branches_of(OpId op) const { return ways_[op].branches; }

private:
    struct Way {
        u32 group;  ///< Equal for the ops that need no cut between them.
        u32 branches;
    };

    std::vector<Way> ways_;
    std::vector<u8> lacks_transfers_;  ///< By thread. Each of such a thread's records stands alone.
};

}  // namespace cycleprof
