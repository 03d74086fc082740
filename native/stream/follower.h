// Follows one program through the stream, and decides which of its instructions get records.
//
// Either all threads are kept, or none is. In between, each thread's registers and calls are still
// followed, and `UnseenMemory`, `UnseenBranches` and `UnseenHeap` gather what the next kept stretch
// must know.
#pragma once

#include "model/modelled_timing.h"
#include "stream/read_stream.h"
#include "stream/record_maker.h"
#include "stream/unseen_branches.h"
#include "stream/unseen_heap.h"
#include "stream/unseen_memory.h"

namespace cycleprof {

class ProgramFollower {
public:
    ProgramFollower(const StreamPlan& plan, ModelledTiming& sink);

    void read(const StreamChunk& chunk);
    /// `end` is why the chunks have ended, unless the program has.
    StreamOutcome finish(StreamOutcome::End end);

    // These three are for `read_items`.
    [[nodiscard]] bool is_done() const { return end_.has_value(); }
    void run_block(size_t number, size_t completed, StreamCursor& cursor);
    void take(StreamMessage kind, StreamCursor message);

private:
    using Manner = RecordMaker::Manner;

    ThreadState& running();
    ThreadState& add_thread(u64 id);
    void set_registers(StreamCursor message);
    void add_code(std::string_view description);
    void write(Address start, std::string_view bytes);
    void reset(AddressRange range, Contents contents);
    void end_thread(StreamCursor message);

    void arrive(ThreadState& thread);
    void follow_flow(ThreadState& thread);
    void note_returns(ThreadState& thread);
    void enter(ThreadState& thread, const EntryPoint& entry);
    void add_marker(ThreadState& thread, OpId op, Manner manner);
    void run_in_parts(ThreadState& thread, CodeBlock& block, size_t completed, const char* values);
    bool begin_records(ThreadState& thread, Address pc);
    static void leave_behind(ThreadState& thread);
    void count(ThreadState& thread, u32 instructions, u32 steps);
    void reconsider();
    [[nodiscard]] bool is_counted(const ThreadState& thread) const;
    [[nodiscard]] bool is_timed(const ThreadState& thread) const;

    const StreamPlan& plan_;
    ModelledTiming& sink_;
    CodeTable code_;
    Interleaver out_;
    LoadedFiles files_;
    RecordMaker records_;
    UnseenMemory memory_;
    UnseenBranches branches_;
    UnseenHeap heap_;
    Schedule schedule_;

    std::vector<ThreadInfo> infos_;
    std::deque<ThreadState> threads_;    ///< These two are by position.
    std::map<u64, ThreadState*> by_id_;  ///< By Valgrind's numbers, which it uses again.
    ThreadState* running_ = nullptr;
    ThreadState* last_to_run_ = nullptr;

    bool has_function_;
    size_t timed_calls_ = 0;  ///< The threads that are within the function.
    /// The steps for which records are still kept outside it: at first, all of a small program's
    /// start.
    i64 lingering_ = 2'000'000;
    i64 limit_left_;
    bool is_near_end_ = false;
    bool keeps_ = false;
    bool times_ = false;
    std::optional<u32> window_;  ///< The sample of the one that is open.

    StreamOutcome outcome_;
    u64 system_calls_ = 0;
    u64 last_system_call_ = 0;
    u64 kept_instructions_ = 0;
    u64 timed_instructions_ = 0;
    std::optional<StreamOutcome::End> end_;
};

}  // namespace cycleprof
