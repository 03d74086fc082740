// Follows the allocators' calls, and tells the analysis of those that it will not see for itself.
#pragma once

#include "analysis/objects/allocators.h"
#include "stream/interleaver.h"
#include "stream/thread_state.h"

namespace cycleprof {

class UnseenHeap {
public:
    explicit UnseenHeap(Interleaver& out) : out_(out) {}

    /// The thread is at an allocator's first instruction. Unless its records are kept anyway, it
    /// gets a glimpse if the call is of a new kind: the analysis names a block by watching it.
    void enter(ThreadState& thread, const Allocator& allocator, bool is_kept);
    /// It has returned from there. `is_shown` if its next instruction has records.
    void leave(ThreadState& thread, bool is_shown);
    /// Puts the blocks that were allocated unseen into the trace.
    void report();

private:
    struct LiveBlock {
        u32 chain;
        u64 size;
    };

    Interleaver& out_;
    IntegerMap<bool> seen_kinds_;
    size_t glimpses_ = 0;
    IntegerMap<u32> numbers_of_chains_;
    std::vector<NewBlocks> by_chain_;
    std::array<IntegerMap<LiveBlock>, 2> live_;  ///< The carved ones second.
};

}  // namespace cycleprof
