// A timeline gives each op of one thread the cycle in which a given core would commit it.
//
// It does not step through cycles. It takes the ops one by one in program order, and works out all
// of an op's times from what the older ops have left behind:
//
//   fetch     With the op before it, unless the group is full, a line ends or a branch was taken.
//             It also waits for a redirect, the instruction cache and room in the reorder buffer.
//   dispatch  A fixed number of cycles later. A full scheduler, load or store queue or register
//             file holds the whole front end still, and so moves `fetch_` on.
//   select    The first cycle in which its sources are ready, and an issue slot and its unit are
//             free. A load also waits for an older store to its word, or of its store set.
//   complete  After its latency. A load that misses completes when its line arrives, and on some
//             cores it makes the younger ops that are under way go back to `select`.
//   commit    In order, so many a cycle.
//
// Two kinds of resource carry the past (resources.h). `Entries` is a queue that knows when each of
// its places comes free. `Ports` counts what has been taken in each of the nearby cycles.
//
// For example, take a load that is selected in cycle 10 and takes 3 cycles, an add that needs it,
// and a multiply that needs neither. The add is selected in cycle 13. The multiply, though it is
// handled last, finds a free slot back in cycle 10, and still commits no earlier than the add.
//
// One pass is enough because a scheduler prefers older ops, so a younger one seldom changes an
// older one's times. The exception is a young divide that starts early and keeps the unit
// from an older one (`occupy`). Nor does a timeline know predictors or wrong paths: its caller says
// which ops redirect the fetch. It asks a `CoreMemory` how long each fetch and access takes, or
// with none, its caller says that too (`TimedOp`).
#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/memory_system.h"
#include "model/resources.h"
#include "trace/cause.h"
#include "trace/machine.h"

namespace cycleprof {

/// The ops that retire after the one `at` this position, as far as they are the same thread's and
/// could share its fetch. `ops` are those of `records`.
inline std::span<const StaticOp* const> ops_following(std::span<const StaticOp* const> ops,
                                                      std::span<const Record> records, size_t at,
                                                      size_t thread_count) {
    constexpr size_t widest_fetch = 16;
    const std::span rest = ops.subspan(at + 1);
    if (thread_count == 1) return rest;
    size_t count = 0;
    while (count < std::min(rest.size(), widest_fetch) &&
           records[at + 1 + count].thread == records[at].thread)
        ++count;
    return rest.first(count);
}

/// One op, as a timeline is to run it.
struct TimedOp {
    const StaticOp& op;
    /// The thread's next few ops, which may be fetched together with it.
    std::span<const StaticOp* const> following;
    Address address;
    u32 latency = 0;  ///< Of a load, that of a hit.
    u32 fetch_stall = 0;
    /// It waits for the latest store of this set, whatever that store's address.
    u32 store_set = no_id;
    /// Whether the set binds only once this timeline has itself seen one of its loads pass a store.
    bool retrains = false;
    /// How much longer than a hit a load's first try takes, or a store stays in its queue.
    u32 miss_cycles = 0;
    bool fills = false;  ///< It asks for its line, and does not just wait for another's request.
    bool awaits_stores = false;  ///< It runs only once all older stores have left their queue.
    bool redirects = false;      ///< Fetch starts again once it has executed.
    /// These are for a timeline with a memory.
    bool has_address = false;
    bool always_hits = false;  ///< Its line is fetched, but it does not wait for that.
    u64 address_space = 0;     ///< In the top bits.
};

/// When an op commits on a timeline, and what held it up.
struct OpTiming {
    i64 commit = 0;
    Cause limit = Cause::other;  ///< What it last waited for before it was ready to be selected.
    u32 unit_wait = 0;
    u32 width_wait = 0;
    i64 selected = -1;  ///< These two stay so for an op that does not execute.
    i64 start = -1;
    i64 complete = 0;
    bool was_late = false;  ///< It is an access that took longer than a hit.
    /// The store that it ran ahead of though it needed its data, which the core had to mend.
    const StaticOp* passed_store = nullptr;
};

/// The times that one thread's retired ops would have on a core, from its first fetch in cycle 0.
class Timeline {
public:
    explicit Timeline(const Machine& machine, CoreMemory* memory = nullptr);

    OpTiming run(const TimedOp& timed);

    /// The next op is fetched no earlier than this, and its line is asked for again.
    void resume_fetch_at(i64 cycle) {
        fetch_resumes_ = std::max(fetch_resumes_, cycle);
        fetched_line_ = 0;
    }
    /// Of the latest op: when it was fetched, and the first instruction that was fetched with it.
    [[nodiscard]] i64 fetch_cycle() const { return fetch_; }
    /// For how long the instruction cache held it up.
    [[nodiscard]] u32 code_wait() const { return code_wait_; }
    [[nodiscard]] Address fetch_group() const { return group_; }
    /// When each register has the value that the latest op to write it gives it.
    [[nodiscard]] const std::array<i64, register_count>& registers_ready() const {
        return register_ready_;
    }
    /// When the reorder buffer has room for one more op than `count`.
    [[nodiscard]] i64 room_after(u32 count) const {
        return count < core_.reorder_buffer ? reorder_buffer_.available(count)
                                            : std::numeric_limits<i32>::max() + commit_;
    }

private:
    struct Unit {
        Ports ports;
        bool pipelined;
        u32 scheduler;
    };
    struct Queue {
        Scheduler size;
        Entries window;
        Ports width;
        Cause limit = Cause::other;  ///< Of its latest op, and so the reason that it fills up.
        u32 wanted = 0;
        i64 last_selected = 0;
    };
    /// When the data at some addresses is ready.
    struct Arrival {
        u64 key = 0;
        i64 cycle = 0;
    };
    /// The latest store to 8 bytes, and the older ones to others of them that are still in the
    /// queue.
    struct StoredWord {
        u64 key = 0;
        i64 ready = 0;
        i64 older_ready = 0;
        i64 leaves = 0;
        const StaticOp* op = nullptr;
        u8 bytes = 0;
        u8 older_bytes = 0;
    };
    struct StoreSet {
        i64 ready = 0;
        bool is_trained = false;
    };
    struct Issue {
        i64 selected;
        i64 complete;
        bool was_late;
    };

    [[nodiscard]] bool breaks_group(const StaticOp& from, const StaticOp& to) const;
    Unit& unit_of(const StaticOp& op);
    [[nodiscard]] i64 next_prediction() const;
    u32 fetch_stall(const TimedOp& timed, i64 at);
    void fetch(const TimedOp& timed);
    void dispatch_group(const TimedOp& first);
    void hold_front_until(i64 dispatch, Cause cause);
    i64 operands_ready(const TimedOp& timed, i64 dispatched, OpTiming& timing);
    i64 ask_memory(const TimedOp& timed, i64 start);
    i64 drain_store(const TimedOp& timed, i64 retire, OpTiming& timing);
    void queue_store(const TimedOp& timed, i64 retire, OpTiming& timing);
    Issue execute(const TimedOp& timed, i64 ready, Unit& unit, OpTiming& timing);
    void occupy(Unit& unit, i64 from, i64 cycles);
    i64 select(i64 ready, u32 latency, Unit& unit, OpTiming& timing);
    i64 data_arrives(const TimedOp& timed, i64 start, bool is_first_try);
    [[nodiscard]] i64 first_replay(i64 from, i64 until) const;
    Entries* registers_for(const StaticOp& op);
    void publish(const TimedOp& timed, i64 ready);
    i64 commit(i64 earliest, Unit* store_unit);

    Core core_;
    CoreMemory* memory_;
    u32 line_size_;
    u32 code_latency_ = 0;  ///< These two are of hits.
    u32 data_latency_ = 0;
    /// How much longer than a hit each level takes. A load that is not served by then is found
    /// late.
    std::vector<u32> level_delays_;
    i64 front_depth_;
    std::vector<Unit> units_;
    std::array<u32, op_class_count> unit_of_class_{};
    std::vector<Queue> queues_;
    Entries fetch_queue_;
    Entries reorder_buffer_;
    Entries load_queue_;
    Entries store_queue_;
    std::array<Entries, 2> spare_registers_;

    /// Of the current group. It moves on when a full queue holds the whole front end still.
    i64 fetch_ = -1;
    u32 fetched_together_ = no_id;
    Cause front_limit_ = Cause::frontend;
    const StaticOp* last_op_ = nullptr;
    bool is_fused_ = false;  ///< The current op shares the places of the one before it.
    bool has_jumped_ = false;
    Address group_;
    u32 branches_together_ = 0;
    u64 fetched_line_ = 0;
    u32 code_wait_ = 0;
    i64 predicted_ = -1;  ///< When the predictor named the current group.
    i64 fetch_resumes_ = 0;
    Cause last_limit_ = Cause::other;

    std::array<i64, register_count> register_ready_{};
    std::array<StoredWord, 256> stored_words_{};
    i64 forwarded_until_ = -1;  ///< While an older store can give the current load its data.
    i64 asked_arrival_ = 0;
    std::array<Arrival, 256> lines_on_their_way_{};
    std::array<StoreSet, 512> store_sets_{};
    std::array<bool, 4096> has_passed_a_store_{};  ///< By a load's PC.
    Ports replays_{1};
    i64 stores_drained_ = 0;
    i64 last_replay_ = -1;

    i64 commit_ = 0;
    u32 committed_together_ = 0;
};

}  // namespace cycleprof
