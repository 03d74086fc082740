#include "stream/code.h"
#include <utility>

namespace cycleprof {

OpId CodeTable::define(const StaticOp& op) {
    sink_.define(ops_.emplace_back(op));
    return static_cast<OpId>(ops_.size() - 1);
}

void CodeTable::define(MicroOp& micro) {
    micro.id = define(micro.op);
    micro.known = recorded_values(micro.op);
}

KnownInstruction& CodeTable::find_or_add(const DescribedInstruction& described, u32 file) {
    const auto [entry, added] =
        instructions_.try_emplace(std::string(described.description) + std::to_string(file));
    KnownInstruction& it = entry->second;
    if (!added) return it;

    X86Instruction decoded = decode_x86(described.code, described.pc).value_or(X86Instruction{});
    if (decoded.op_class == OpClass::prefetch && !decoded.read) decoded.op_class = OpClass::nop;
    it = {.pc = described.pc,
          .repeat = decoded.repeat,
          .is_gather = decoded.is_gather,
          .prefetched = decoded.op_class == OpClass::prefetch ? decoded.read : std::nullopt,
          .effects = Effects(described, decoded.zeroes_upper_lanes)};
    if (it.repeat != X86Instruction::Repeat::no) {
        StaticOp& op = it.start.op = blank_op(it.pc, static_cast<u8>(described.code.size()),
                                              decoded.mnemonic, OpClass::other);
        for (const Register name : {x86::rcx, x86::rdi}) op.add_source(name);
        op.add_source(it.repeat == X86Instruction::Repeat::copy ? x86::rsi : x86::rax);
        op.add_result(first_temporary);
        define(it.start);
    }
    if (it.is_bulk()) return it;
    it.ops = split_into_micro_ops(described, decoded);
    if (it.repeat != X86Instruction::Repeat::no) {
        it.later_ops = std::exchange(it.ops, {});
        for (MicroOp& micro : it.later_ops) ++micro.op.micro_op;
    }
    for (MicroOp& micro : it.ops.empty() ? it.later_ops : it.ops) define(micro);
    return it;
}

CodeBlock& CodeTable::add_block(std::span<const DescribedInstruction> described, u32 file) {
    CodeBlock& block = *blocks_.emplace_back(&stored_.emplace_back());
    for (const DescribedInstruction& it : described) {
        KnownInstruction& instruction = find_or_add(it, file);
        if (block.repeats_at != Address{}) fail_on_bad_stream("a block goes on after a repeat");
        if (block.parts.empty()) block.code.start = it.pc;
        block.parts.push_back({&instruction, block.size});
        block.effects.append(instruction.effects, static_cast<u16>(block.size));
        block.size += it.size;
        block.code.size += it.code.size();
        const bool repeats = instruction.ops.empty();
        block.repeats_at = repeats ? it.pc : Address{};
        block.flow = repeats ? Flow::next : instruction.ops.back().op.flow;
        block.last_op = repeats ? instruction.start.id : instruction.ops.back().id;
        // A direct jump leaves no frame.
        if (block.flow == Flow::branch ||
            (block.flow == Flow::jump && instruction.ops.back().op.source_count == 0))
            block.flow = Flow::next;
    }
    block.count = static_cast<u8>(block.parts.size());
    return block;
}

OpId CodeTable::marker(Marker kind, Address pc) {
    const auto [entry, added] = markers_.try_emplace({kind, pc});
    if (!added) return entry->second;
    constexpr auto forms = std::to_array<std::pair<std::string_view, Flow>>({
        {"(seen again)", Flow::next},
        {"(signal)", Flow::call},
        {"(signal return)", Flow::ret},
        {"(end)", Flow::jump},
    });
    const auto& [name, flow] = forms.at(static_cast<size_t>(kind));
    StaticOp op = blank_op(pc, 0, name, kind == Marker::signal ? OpClass::system : OpClass::nop);
    op.flow = flow;
    op.micro_op = kind == Marker::end ? 0 : 1;
    return entry->second = define(op);
}

std::vector<u64> CodeTable::count_runs() const {
    std::vector<u64> counts(ops_.size(), unknown_count);
    std::unordered_map<const KnownInstruction*, u64> in_blocks;
    for (const CodeBlock& block : stored_)
        for (const CodeBlock::Part& part : block.parts) in_blocks[part.instruction] += block.runs;
    for (const auto& [description, it] : instructions_) {
        const u64 runs = it.runs + in_blocks[&it];
        if (it.ops.empty()) counts[it.start.id] = runs;
        const bool may_skip = it.is_gather || it.ops.size() > max_lanes;
        for (const MicroOp& micro : it.ops)
            if (!may_skip || micro.op.micro_op == 0) counts[micro.id] = runs;
    }
    return counts;
}

}  // namespace cycleprof
