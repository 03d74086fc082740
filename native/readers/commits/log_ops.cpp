#include "readers/commits/log_ops.h"

#include <algorithm>
#include <bit>

namespace cycleprof::commits {
namespace {

constexpr size_t most_transfers = 128;

StaticOp access_op(const StaticOp& whole, Access access, size_t size, Register data) {
    const bool stores = access == Access::store;
    StaticOp op{.op_class = stores ? OpClass::store : OpClass::load,
                .access = access,
                .access_size = static_cast<u8>(std::max<size_t>(size, 1))};
    if (is_float_register(data)) op.op_class = stores ? OpClass::float_store : OpClass::float_load;
    if (access == Access::atomic) {
        // Its sources are its address and then its operand, even if they are one register.
        op.sources = whole.sources;
        op.source_count = whole.source_count;
    }
    if (stores) {
        op.sources = {data_register, data == no_register ? constant_register : data};
        op.source_count = 2;
    } else {
        op.add_result(data == no_register ? data_register : data);
    }
    for (size_t slot = 0; slot < whole.source_count; ++slot) op.add_source(whole.sources[slot]);
    return op;
}

void add_accesses(const Retired& retired, const Decoded& whole, LoggedInstruction& split) {
    const StaticOp& all = whole.op;
    if (!split.is_decoded) {
        const size_t count = std::min(retired.transfers.size(), most_transfers);
        for (const Retired::Transfer& it : std::span(retired.transfers).first(count))
            split.ops.push_back(
                access_op(all, it.writes ? Access::store : Access::load, it.size, data_register));
    } else if (all.access != Access::none) {
        const size_t count = std::max<size_t>(whole.data.size(), 1);
        for (size_t at = 0; at < count; ++at)
            split.ops.push_back(access_op(all, all.access, all.access_size / count,
                                          whole.data.empty() ? data_register : whole.data[at]));
    }
}

}  // namespace

LoggedInstruction split_instruction(const Retired& retired) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(u32)>>(retired.encoding);
    const std::optional<Decoded> found =
        retired.isa->describe({bytes.data(), bytes.size()}, retired.pc, retired.is_thumb);
    Decoded whole = found.value_or(Decoded{});
    StaticOp& all = whole.op;
    LoggedInstruction split{
        .is_decoded = found && (all.access == Access::none || all.access_size != 0),
        .address = all.formula.operation == Operation::address ? all.formula : Formula{},
        .target = whole.target};
    if (!found) {
        const bool is_short = retired.is_thumb ? retired.encoding >> 16 == 0
                                               : retired.isa->name.starts_with("riscv") &&
                                                     (retired.encoding & 3) != 3;
        all.length = is_short ? 2 : 4;
        for (const Retired::Value& it : retired.results) all.add_result(it.name);
    }
    // A branch that is not taken is still one.
    if (retired.is_annulled && all.flow != Flow::branch) {
        split.ops.push_back({.op_class = OpClass::nop});
    } else {
        add_accesses(retired, whole, split);
        StaticOp rest = all;
        rest.access = Access::none;
        rest.access_size = 0;
        if (!split.ops.empty()) rest.op_class = OpClass::integer;
        rest.add_result(whole.updated_base);
        if (split.ops.empty() || rest.result_count != 0) split.ops.push_back(rest);
        split.ops.back().flow = all.flow;
        split.ops.back().clobbered = rest.clobbered;
        if (all.flow == Flow::system_call) split.ops.back().op_class = OpClass::system;
    }
    for (StaticOp& op : split.ops) {
        op.pc = retired.pc;
        op.micro_op = static_cast<u8>(&op - split.ops.data());
        op.mnemonic_letters = all.mnemonic_letters;
        op.length = all.length;
        op.set_encoding(retired.encoding);
        op.shown = Shown::nothing;
        op.clears_upper_halves = op.is_raw = false;
        op.is_decoded = true;
    }
    return split;
}

}  // namespace cycleprof::commits
