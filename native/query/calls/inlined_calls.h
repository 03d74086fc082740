#pragma once

#include <span>
#include <vector>

#include "base/hash.h"
#include "index/index.h"

namespace cycleprof {

/// For each op, the inlined calls that it is in, from the outermost inwards, as `Place::copy`.
class InlineChains {
public:
    explicit InlineChains(const Index& index);

    [[nodiscard]] std::span<const u32> of(OpId op) const { return chains_[chain_of_op_[op]]; }
    /// Equal for the ops of one chain.
    [[nodiscard]] u32 number_of(OpId op) const { return chain_of_op_[op]; }

private:
    std::vector<std::vector<u32>> chains_{1};
    std::vector<u32> chain_of_op_;
};

/// Tells where one execution of an inlined call ends and the next begins, for one thread.
///
/// No instruction marks that, and an optimiser mixes the callee's instructions with its caller's.
/// So a call is over when one of its instructions comes round again by way of the caller: after a
/// branch of the caller's, or, for the call's first instruction, after any instruction of the
/// caller's.
class InlinedCalls {
public:
    void enter_frame() {
        frames_.push_back({++serial_, 0, saved_calls_.size(), saved_ops_.size()});
    }
    void leave_frame();

    /// Control goes from the copy to its caller's code.
    void pause(u32 copy) { call_of(copy).branches_at_pause = frames_.back().branches; }
    /// Control comes back.
    void resume(u32 copy);

    /// Of the copies that `op` is in, the position of the first that it starts anew; or their
    /// count.
    size_t execute(OpId op, std::span<const u32> chain);

    void count_branches(u32 count) { frames_.back().branches += count; }

private:
    struct Call {
        u64 frame = 0;
        u64 start = 0;  ///< 0 before its first execution in this frame.
        u64 last_gap = 0;
        u64 last_branching_gap = 0;
        u64 branches_at_pause = 0;
        OpId first_op = no_id;
    };

    struct LastRun {
        u64 frame = 0;
        u64 time = 0;
    };

    struct Frame {
        u64 serial;
        u64 branches;
        size_t saved_calls;
        size_t saved_ops;
    };

    template <typename State>
    using Saved = std::vector<std::pair<u32, State>>;

    /// In a recursion, an outer frame's state is put aside until this frame ends.
    template <typename State>
    State& in_this_frame(std::vector<State>& states, Saved<State>& saved, u32 id);

    Call& call_of(u32 copy);

    std::vector<Frame> frames_;
    std::vector<Call> calls_;
    std::vector<LastRun> ops_;
    Saved<Call> saved_calls_;
    Saved<LastRun> saved_ops_;
    u64 serial_ = 0;
    u64 time_ = 1;
};

}  // namespace cycleprof
