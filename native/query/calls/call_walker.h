#pragma once

#include <functional>

#include "query/calls/record_spans.h"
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

    using SpanVisitor = std::function<void(const RecordSpan&)>;

    /// Visits the records of the selected threads, once the listener has heard what they enter and
    /// leave. Both are called in order, but on any thread.
    void walk_spans(const SpanVisitor& visit);

    /// The same, with `visit(event, is_selected)` for each record.
    template <typename Visit>
    void walk(Visit visit) {
        walk_spans([&](const RecordSpan& it) {
            selection_.stream(it.batch, it.begin, it.end, [&](const Event& event) {
                visit(event, it.is_all_selected || selection_.contains(event));
            });
        });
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
        bool is_unanalysed = false;
    };

    void walk_blocks(size_t end, const SpanVisitor& visit);
    void advance(const RecordSpan& span, u32 branches, const SpanVisitor& visit);
    [[nodiscard]] Transfer transfer_by_flow(const Thread& thread, const Event& event) const;
    void find_older_frames();
    void change_frames(Thread& thread, const Event& event, Transfer transfer);
    void move_sideways(Thread& thread, const Event& event, bool has_returned);
    void follow_inlining(Thread& thread, const RecordSpan& span, const SpanVisitor& visit);
    void enter_inlined(Thread& thread, const Event& event, size_t first_new);
    [[nodiscard]] u32 routine_of(OpId op) const;
    void push(Thread& thread, const Event& event, u32 routine, Activation::Start start, u32 site);
    void pop(Thread& thread, Ending ending);
    void pop_inlined(Thread& thread, size_t kept, Ending ending);

    const Selection& selection_;
    const Index& index_;
    std::span<const OpOrigin> origins_;
    CallListener& listener_;
    std::optional<InlineChains> chains_;
    SpanCutter cutter_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
