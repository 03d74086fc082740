// Makes the records of the instructions that are kept.
#pragma once

#include "stream/code.h"
#include "stream/interleaver.h"
#include "stream/loaded_files.h"
#include "stream/thread_state.h"

namespace cycleprof {

class RecordMaker {
public:
    enum class Manner : u8 { timed, untimed, glimpsed };

    RecordMaker(CodeTable& code, LoadedFiles& files, Interleaver& out)
        : code_(code), files_(files), out_(out) {}

    /// Call it before each block's records. It shows what the thread has done, or has had done to
    /// it, since its last. `pc` is where it now is.
    void begin(ThreadState& thread, Manner manner, Address pc);
    /// Updates the thread's registers. `is_later_turn` of an instruction that repeats.
    void add(const KnownInstruction& instruction, const char* values, bool is_later_turn);
    /// Of one that would repeat, and has a count of 0.
    void add_empty(const KnownInstruction& instruction);
    void add_marker(OpId op, Manner manner);
    /// Call it before anything else but a further turn.
    void end_repeats() {
        if (bulk_.instruction != nullptr) end_bulk();
    }

    /// The kernel will clear this word, as it does some time after a thread has ended.
    void expect_clearing(Address word, u16 thread) { to_be_cleared_[word.value] = thread; }

private:
    /// The turns of a `rep movs` or `rep stos`, which a core does many at a time.
    struct Bulk {
        const KnownInstruction* instruction = nullptr;
        Address from, to;
        std::array<char, max_lanes * sizeof(u64)> bytes;
        size_t size = 0;
    };

    void catch_up(ThreadState& thread, Address pc);
    void set_registers(std::vector<Register> names);
    void add(const MicroOp& micro, const char* values, Address address = {});
    void add_record(OpId op, std::optional<Address> address, const Values& values);
    void see_access(const StaticOp& op, Address address, const Values& values);
    void add_turn(const KnownInstruction& instruction, const char* values);
    void flush_bulk();
    void end_bulk();
    OpId bulk_op(Access access, size_t size);

    CodeTable& code_;
    LoadedFiles& files_;
    Interleaver& out_;
    ThreadState* thread_ = nullptr;
    Record pattern_;  ///< What all records of the block have in common.
    Bulk bulk_;
    std::map<std::tuple<const KnownInstruction*, Access, size_t>, OpId> bulk_ops_;
    IntegerMap<u16> to_be_cleared_;
};

}  // namespace cycleprof
