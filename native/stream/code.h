// The program's code, as the tool describes it when it first runs.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "stream/effects.h"
#include "stream/micro_ops.h"
#include "trace/record.h"

namespace cycleprof {

struct Allocator;

struct KnownInstruction {
    Address pc;
    std::vector<MicroOp> ops;
    /// Of an instruction that repeats: the ops of each turn after the first, and the one op that
    /// it starts with if it copies or fills, or is all of it if it makes no turn.
    std::vector<MicroOp> later_ops;
    MicroOp start;
    X86Instruction::Repeat repeat = X86Instruction::Repeat::no;
    bool is_gather = false;
    std::optional<X86Memory> prefetched;
    Effects effects;
    u64 runs = 0;  ///< Apart from those in whole runs of blocks.

    [[nodiscard]] bool is_bulk() const {
        return repeat == X86Instruction::Repeat::copy || repeat == X86Instruction::Repeat::fill;
    }
};

/// What it means that control has come to some address.
struct EntryPoint {
    const Allocator* allocator = nullptr;
    bool is_timed = false;
    /// It returns the address of the timed function's code, as glibc's `memcpy` does.
    bool chooses_timed = false;
};

/// Instructions that run one after another, unless one faults or repeats.
struct CodeBlock {
    struct Part {
        KnownInstruction* instruction;
        u32 at;  ///< Of its values.
    };

    Effects effects;
    u32 size = 0;  ///< Of its values.
    u8 count = 0;
    bool is_plain = false;   ///< It is no entry, repeat or system call.
    Flow flow = Flow::next;  ///< Of its last op, if that can change the stack of calls.
    OpId last_op = no_id;
    u32 last_unseen = 0;  ///< As `UnseenMemory` has it.
    u64 runs = 0;
    Address repeats_at;  ///< 0 unless its last instruction repeats.
    const EntryPoint* entry = nullptr;
    AddressRange code;
    std::vector<Part> parts;
};

/// An op that is no instruction.
enum class Marker : u8 {
    arrival,  ///< Where a thread is seen again.
    signal,   ///< A call that the kernel makes.
    signal_return,
    end,  ///< Where a program that was killed would have gone on.
};

class CodeTable {
public:
    explicit CodeTable(RecordSink& sink) : sink_(sink) {}

    /// Code is taken for the same as earlier code only if it has the same `file`.
    CodeBlock& add_block(std::span<const DescribedInstruction> described, u32 file);
    [[nodiscard]] CodeBlock& block(size_t number) {
        if (number >= blocks_.size()) fail_on_bad_stream("a block runs that was never described");
        return *blocks_[number];
    }

    OpId marker(Marker kind, Address pc);
    /// Gives it the next number.
    OpId define(const StaticOp& op);
    [[nodiscard]] const std::vector<StaticOp>& ops() const { return ops_; }
    /// How often each op ran, or `unknown_count` where the instruction does not tell that.
    [[nodiscard]] std::vector<u64> count_runs() const;

private:
    KnownInstruction& find_or_add(const DescribedInstruction& described, u32 file);
    void define(MicroOp& micro);

    RecordSink& sink_;
    std::vector<StaticOp> ops_;
    std::unordered_map<std::string, KnownInstruction> instructions_;
    std::deque<CodeBlock> stored_;
    std::vector<CodeBlock*> blocks_;
    std::map<std::pair<Marker, Address>, OpId> markers_;
};

}  // namespace cycleprof
