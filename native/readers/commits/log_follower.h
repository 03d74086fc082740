#pragma once

#include <deque>

#include "base/hash.h"
#include "readers/commits/log_ops.h"
#include "state/registers.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof::commits {

/// Follows each thread's registers through a log, and makes records that have all their values.
class LogFollower {
public:
    LogFollower(const Habits& habits, RecordSink& sink) : habits_(habits), sink_(sink) {}

    /// Ends the last instruction. The new one is to be filled in until the next call.
    Retired& begin(const Isa& isa, Address pc, u32 encoding);
    /// Null if the last one has ended.
    [[nodiscard]] Retired* open() { return is_open_ ? &retired_ : nullptr; }
    void end();
    void drop() { is_open_ = false; }
    /// A register has changed, and not by an instruction.
    void set_register(u32 thread, Retired::Value value);

    [[nodiscard]] u64 instructions() const { return instructions_; }
    void finish(TraceInfo& info) const;

private:
    struct Entry {
        LoggedInstruction split;
        OpId first_op;
        std::tuple<Address, u32, u64> key;
    };
    struct Thread {
        u32 id = 0;
        Registers registers;
        const Entry* last = nullptr;
        Cycle last_commit = unknown_cycle;
    };

    const Entry& identify();
    /// Of the instruction's op `at`. Returns what that wrote, if the log shows it.
    const Retired::Transfer* add_access(const Entry& entry, size_t at, std::optional<Address> first,
                                        Record& record);
    [[nodiscard]] bool follows(const Entry& last) const;
    Cycle commit_of(Thread& thread);
    [[nodiscard]] std::optional<Address> address_of(const LoggedInstruction& split,
                                                    const Registers& registers) const;
    [[nodiscard]] Values values_of(const StaticOp& op, const Registers& registers,
                                   const Retired::Transfer* transfer) const;

    const Habits& habits_;
    RecordSink& sink_;
    Retired retired_;
    bool is_open_ = false;
    std::vector<Values> values_;
    std::vector<Thread> threads_;
    std::deque<Entry> entries_;
    IntegerMap<const Entry*> by_hash_;
    OpId op_count_ = 0;
    std::optional<bool> has_cycles_;
    Cycle first_commit_ = unknown_cycle;
    std::vector<std::pair<Cycle, Cycle>> holes_;  ///< The commits on either side of each.
    u64 instructions_ = 0;
    u64 accesses_ = 0;
    u64 addresses_ = 0;
    bool flops_vary_ = false;
};

}  // namespace cycleprof::commits
