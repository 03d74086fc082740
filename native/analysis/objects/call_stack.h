#pragma once

#include <optional>
#include <vector>

#include "analysis/catalog_builder.h"
#include "base/hash.h"
#include "index/block.h"
#include "state/registers.h"

namespace cycleprof {

struct Frame {
    OpId op = no_id;  ///< The op that it is at: for a caller, its call.
    std::optional<Address> cfa;
    /// While it is a caller, the two registers that its variables' places may be relative to.
    std::optional<u64> stack_pointer;
    std::optional<u64> frame_pointer;
    /// The heap blocks allocated during this call, and the last of them.
    u64 allocations = 0;
    Address last_block;
};

/// One thread's live calls, followed from its ops. A tail call keeps its frame. Frame 0 is what was
/// running when the trace began, or what that returned to.
class CallStack {
public:
    /// Fails past the limit.
    static void check_depth(size_t depth);

    CallStack(std::span<const StaticOp> ops, const Isa& isa, const CatalogBuilder& catalog)
        : ops_(ops), isa_(isa), catalog_(catalog) {}

    /// Moves on to the op `id`, with its sources revealed in `registers`. If that leaves calls,
    /// `on_leave(frame, depth, returned)` is told of each, innermost first, after its removal.
    /// `returned` is false for a call that a `longjmp` or an exception abandons.
    template <typename OnLeave>
    Transfer move_to(OpId id, const Registers& registers, OnLeave on_leave) {
        const OpId from = frames_.back().op;
        const Flow flow =
            from == no_id || skipped_to_ || falls_through(from, id) ? Flow::next : ops_[from].flow;
        Transfer transfer;
        if (skipped_to_) [[unlikely]] {
            for (; frames_.size() > 1 && frames_.back().cfa < skipped_to_; ++transfer.left)
                frames_.pop_back();
            transfer.abandoned = transfer.left == 0 ? 0 : 1;
            skipped_to_.reset();
        }
        if (flow == Flow::call) {
            enter(registers);
            transfer.entered = 1;
        } else if (flow == Flow::ret || flow == Flow::jump) {
            const bool returned = flow == Flow::ret && resumes_caller(ops_[id].pc, registers);
            transfer.left = returned ? 1 : static_cast<u32>(frames_left(flow, id, registers));
            transfer.abandoned = returned || transfer.left == 0 ? 0 : 1;
            for (size_t count = transfer.left; count > 0; --count) {
                const size_t depth = frames_.size() - 1;
                on_leave(leave(), depth, returned);
            }
        }
        frames_.back().op = id;
        return transfer;
    }

    /// The next op does not follow from the last.
    void skip(const SkipAhead& gap) { skipped_to_ = gap.lowest_frame; }

    /// Works out the innermost frame's CFA if its call was not seen.
    void find_cfa(const Registers& registers);

    [[nodiscard]] std::vector<Frame>& frames() { return frames_; }
    [[nodiscard]] size_t depth() const { return frames_.size() - 1; }

private:
    /// On Arm, a call or a return can have a condition. Elsewhere a call may just read the PC.
    [[nodiscard]] bool falls_through(OpId from, OpId to) const {
        const StaticOp& op = ops_[from];
        if (op.flow == Flow::next || !op.is_decoded || op.is_recorded ||
            ops_[to].pc != op.pc + op.length)
            return false;
        return catalog_.origin(to).function == catalog_.origin(from).function;
    }
    void enter(const Registers& registers);
    Frame leave();
    [[nodiscard]] bool resumes_caller(Address pc, const Registers& registers) const;
    [[nodiscard]] bool follows_call(const Frame& caller, Address pc) const;
    [[nodiscard]] size_t frames_above(OpId op) const;
    [[nodiscard]] size_t frames_left(Flow flow, OpId op, const Registers& registers) const;

    std::span<const StaticOp> ops_;
    const Isa& isa_;
    const CatalogBuilder& catalog_;
    std::vector<Frame> frames_{Frame{}};
    IntegerMap<std::optional<FrameRule>> rules_;
    std::optional<Address> skipped_to_;
};

}  // namespace cycleprof
