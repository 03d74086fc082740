#pragma once

#include <numeric>

#include "query/calls/inlined_calls.h"
#include "query/selection.h"

namespace cycleprof {

/// One function on a thread's stack, as the source has it.
struct Activation {
    enum class Start : u8 {
        called,
        tail_called,
        unseen,   ///< Its call is older than the trace.
        resumed,  ///< An inlined call goes on, after instructions of its caller's.
        split,    ///< Its caller is the same call, whose other part was compiled apart.
    };

    u32 routine = 0;   ///< The number of routines, for code with no symbol.
    u32 copy = no_id;  ///< If it is inlined.
    u32 site = no_id;  ///< The place of its call, if that is known.
    u32 depth = 0;     ///< The compiled functions on the stack, up to the one that it runs in.
    u16 thread = 0;
    Start start = Start::called;

    [[nodiscard]] bool is_inlined() const { return copy != no_id; }

    [[nodiscard]] bool is_new() const { return start != Start::resumed && start != Start::split; }

    template <typename Archive>
    void archive(Archive& members) {
        members(routine, copy, site, depth, thread, start);
    }
};

enum class Ending : u8 {
    returned,
    unwound,  ///< By a `longjmp` or an exception.
    paused,   ///< An inlined call, which may be resumed.
    cut,      ///< The walk ends.
};

/// Each thread's entries and exits nest.
class CallListener {
public:
    virtual ~CallListener() = default;
    /// Comes just before the record `at`.
    virtual void enter(const Activation& activation, RecordIndex at) = 0;
    virtual void leave(const Activation& activation, Ending ending) = 0;
};

/// Follows every thread's calls from the start of the trace to the end of a selection.
/// A tail call nests in its caller, and both end with the callee's return.
class CallWalker {
public:
    CallWalker(const Selection& selection, CallListener& listener, bool with_inlined_calls);

    /// Calls `visit(event, is_selected)` for each record of the selected threads, once the listener
    /// has heard what it enters and leaves.
    template <typename Visit>
    void walk(Visit visit) {
        find_older_frames();
        const std::vector<size_t> blocks = selection_.blocks();
        walk_blocks(blocks.empty() ? 0 : blocks.back() + 1, visit);
    }

private:
    struct Frame {
        u32 function = no_id;
        OpId op = no_id;
        size_t activation = 0;  ///< Its position in `Thread::stack`; those after it are inlined.
        u32 tail_calls = 0;     ///< That lie between it and a true call.
    };

    struct Thread {
        std::vector<Frame> frames;
        std::vector<Activation> stack;
        InlinedCalls inlined;
        /// The routines that it was in when the trace began, from the innermost outwards.
        std::vector<u32> older;
        bool is_unanalysed = false;  ///< With no program, the index has none of its transfers.
    };

    template <typename Visit>
    void walk_blocks(size_t end, Visit visit) {
        std::vector<size_t> numbers(end);
        std::iota(numbers.begin(), numbers.end(), 0);
        selection_.stream(numbers, [&](const Event& event, Transfer transfer) {
            if (!selection_.has_thread(event.op.thread)) return;
            advance(event, transfer);
            visit(event, selection_.contains(event));
        });
        for (Thread& thread : threads_)
            while (!thread.frames.empty()) pop(thread, Ending::cut);
    }

    void advance(const Event& event, Transfer transfer) {
        Thread& thread = threads_[event.op.thread];
        const OpId op = event.record.op;
        if (thread.is_unanalysed) transfer = transfer_by_flow(thread, event);
        if (!transfer.is_none() || thread.frames.empty() ||
            thread.frames.back().function != origins_[op].function)
            change_frames(thread, event, transfer);
        if (chains_ && (!chains_->of(op).empty() || thread.stack.back().is_inlined()))
            follow_inlining(thread, event);
        thread.frames.back().op = op;
        thread.inlined.count_branch_if(event.op.flow == Flow::branch ||
                                       event.op.flow == Flow::jump);
    }

    [[nodiscard]] Transfer transfer_by_flow(const Thread& thread, const Event& event) const;
    void find_older_frames();
    void change_frames(Thread& thread, const Event& event, Transfer transfer);
    void move_sideways(Thread& thread, const Event& event, bool has_returned);
    void follow_inlining(Thread& thread, const Event& event);
    [[nodiscard]] u32 routine_of(OpId op) const;
    void push(Thread& thread, const Event& event, u32 routine, Activation::Start start, u32 site);
    void pop(Thread& thread, Ending ending);
    void pop_inlined(Thread& thread, size_t kept, Ending ending);

    const Selection& selection_;
    const Index& index_;
    std::span<const OpOrigin> origins_;
    CallListener& listener_;
    std::optional<InlineChains> chains_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
