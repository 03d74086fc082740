#pragma once

#include "base/hash.h"
#include "model/directions.h"
#include "model/set_associative.h"
#include "trace/interlude.h"

namespace cycleprof {

/// Of an op that does not give its length, as on a fixed-length instruction set.
inline u64 length_of(const StaticOp& op) { return op.length == 0 ? 4 : op.length; }

inline bool is_branch(const StaticOp& op) {
    return op.flow != Flow::next && op.flow != Flow::system_call;
}

/// Its target is in the instruction, so a decoder can find it.
inline bool is_direct(const StaticOp& op) {
    return op.flow == Flow::branch || (op.flow != Flow::ret && op.source_count == 0);
}

/// One thread's view of where fetch goes next: directions, a BTB, a return stack, and the targets
/// of indirect jumps. It learns each outcome at once.
class BranchPredictor {
public:
    struct Guess {
        Address next;
        bool has_right_direction;
    };
    /// Consecutive code, up to and including its first branch or to the end of its line.
    struct Run {
        u32 bytes;
        Address next;
    };

    /// Of any kind but `perfect`.
    explicit BranchPredictor(const Predictor& size);

    /// What fetch would have done after `branch`, which went to `next`. `group` is the first
    /// instruction that was fetched with it.
    Guess predict_and_learn(const StaticOp& branch, Address group, Address next);

    void warm(const WarmBranches& branches);

    /// Where a wrong path that has reached `pc` goes on. It knows the branches that have run.
    /// `returns` counts those that the path has made.
    Run follow(Address pc, u32 most_bytes, u32& returns);

private:
    struct Target {
        Address next;
        Flow flow;
    };
    /// For one line of code, a bit for the first byte of each branch, and one for the last.
    struct Branches {
        u64 starts = 0;
        u64 ends = 0;
    };

    [[nodiscard]] u64 key_of(Address branch, Address group) const {
        const u64 pc = (size_.by_fetch_group ? group : branch).value;
        return pc >> 2 | pc << 62;
    }
    [[nodiscard]] Address return_address(u32 depth) const {
        return returns_[(top_ - depth) % returns_.size()];
    }

    Predictor size_;
    std::unique_ptr<DirectionPredictor> directions_;
    SetAssociative<Target> btb_;
    SetAssociative<Address> indirect_;
    u64 path_ = 0;  ///< The latest outcomes and indirect targets.
    std::vector<Address> returns_;
    size_t top_ = size_t{1} << 40;
    IntegerMap<Branches> code_;
};

}  // namespace cycleprof
