#include "analysis/decoding/decode_ops.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "isa/riscv.h"

namespace cycleprof {
namespace {

/// The micro-ops of one instruction in one code space, in their order.
using Group = std::vector<DecodedOp*>;

std::span<const Register> results_of(const StaticOp& op) {
    return std::span(op.results).first(op.result_count);
}

void add_sources(StaticOp& op, const StaticOp& from) {
    for (size_t slot = 0; slot < from.source_count; ++slot) op.add_source(from.sources[slot]);
}

/// A store's first source is the data as it reaches memory, and it has at least one more.
void put_data_first(StaticOp& op) {
    std::shift_right(op.sources.begin(), op.sources.end(), 1);
    op.sources[0] = data_register;
    if (op.source_count == 0) op.sources[1] = data_register;
    op.source_count = static_cast<u8>(std::clamp<size_t>(op.source_count + 1, 2, max_sources));
}

void share_load(StaticOp& op, std::span<const Register> data, size_t size) {
    if (data.empty() || data.size() > max_results) return op.add_result(data_register);
    for (const Register name : data) op.add_result(name == no_register ? data_register : name);
    const bool is_float = data[0] >= first_float_register && data[0] != no_register;
    const bool is_wide = is_float && data.size() == 1 && size == 16;
    if (is_wide) op.add_result(data[0] - first_float_register + first_upper_half);
    op.shown = is_wide            ? Shown::both_halves
               : data.size() == 2 ? Shown::second_result
                                  : Shown::result;
}

/// `op` is the `number`th of the instruction's `count` accesses.
void share_access(StaticOp& op, const Decoded& whole, size_t number, size_t count, const Isa& isa) {
    const StaticOp& all = whole.op;
    if (all.access == Access::none) return add_sources(op, all);
    op.access = all.access;
    if (all.access_size != 0 && all.access_size % count == 0)
        op.access_size = static_cast<u8>(all.access_size / count);
    const size_t total = whole.data.size();
    std::span<const Register> data;
    if (total != 0 && (total % count == 0 || count % total == 0))
        data = std::span(whole.data)
                   .subspan(number * total / count, std::max<size_t>(total / count, 1));
    op.clears_upper_halves = all.clears_upper_halves;
    op.loads_signed = all.loads_signed;
    if (number == 0) op.formula = all.formula;
    if (op.access == Access::store) {
        for (const Register name : data) op.add_source(name);
        // An exclusive store's result is whether it took place.
        for (const Register name : results_of(all)) op.add_result(name);
        op.shown = op.result_count != 0 ? Shown::result
                   : data.empty()       ? Shown::nothing
                                        : Shown::stored_data;
    } else {
        share_load(op, data, op.access_size);
    }
    // A part of a register, or one that 32-bit Arm keeps in parts, is not the register's value.
    const bool is_float =
        !data.empty() && data[0] >= first_float_register && data[0] != no_register;
    if (is_float && (isa.gdb.float_count == 0 || (count > total && op.access != Access::store)))
        op.shown = Shown::nothing;
    if (op.access == Access::atomic) {
        // What gem5 prints with an atomic of Arm's is not what it read.
        if (all.mnemonic().empty()) op.shown = Shown::nothing;
        op.sources = all.sources;
        op.source_count = all.source_count;
    } else {
        add_sources(op, all);
    }
}

void take_whole(StaticOp& op, const StaticOp& all) {
    op.results = all.results;
    op.result_count = all.result_count;
    op.shown = all.shown;
    op.formula = all.formula;
    op.flops = all.flops;
    add_sources(op, all);
}

/// Whatever the instruction writes and none of its micro-ops does becomes unknown at its end.
void clobber_the_rest(const Group& group, const Decoded& whole) {
    u64 rest = whole.op.clobbered;
    const auto bit = [](Register name) { return name < first_upper_half ? u64{1} << name : 0; };
    for (const Register name : results_of(whole.op)) rest |= bit(name);
    if (whole.op.access != Access::store)
        for (const Register name : whole.data) rest |= bit(name);
    rest |= bit(whole.updated_base);
    for (const DecodedOp* member : group)
        for (const Register name : results_of(member->op)) rest &= ~bit(name);
    group.back()->op.clobbered |= rest;
}

void share_registers(const Group& group, const Decoded& whole, const Isa& isa) {
    const auto accesses = static_cast<size_t>(std::ranges::count_if(
        group, [](const DecodedOp* it) { return it->op.access != Access::none; }));
    size_t number = 0;
    for (DecodedOp* member : group) {
        StaticOp& op = member->op;
        const bool is_access = op.access != Access::none;
        number += is_access ? 1 : 0;
        if (op.has_registers) continue;
        op.flops = 0;
        op.flops_vary = whole.op.flops_vary;
        if (op.op_class == OpClass::other) op.op_class = whole.op.op_class;
        if (is_access) {
            share_access(op, whole, number - 1, accesses, isa);
        } else if (accesses != 0) {
            op.add_source(data_register);
        } else if (member == group.back()) {
            take_whole(op, whole.op);
        }
        if (op.micro_op == 0 && !whole.op.mnemonic().empty())
            op.mnemonic_letters = whole.op.mnemonic_letters;
        if (is_access && op.access == Access::atomic && !whole.op.mnemonic().empty())
            op.mnemonic_letters = whole.op.mnemonic_letters;
    }
    clobber_the_rest(group, whole);
}

/// Some disassemblers print "addi" as "add".
std::string without_i(std::string_view mnemonic) {
    std::string name(mnemonic);
    std::erase(name, 'i');
    return name;
}

std::string compare(const Group& group, const Decoded& whole, const Isa& isa) {
    const StaticOp& first = group.front()->op;
    const auto any = [&](auto property) {
        return std::ranges::any_of(group, [&](const DecodedOp* it) { return property(it->op); });
    };
    const bool is_whole = group.size() == 1 && first.micro_op == 0 && !first.has_registers;
    const bool has_text = !first.mnemonic().empty() && (first.op_class != OpClass::other ||
                                                        find_riscv_mnemonic(first.mnemonic()));
    bool differs = any([&](const StaticOp& op) {
        return (op.flow == Flow::system_call && whole.op.flow != Flow::system_call) ||
               (op.has_registers && op.flow != Flow::next && whole.op.flow == Flow::next);
    });
    differs |= is_whole && has_text && whole.target && first.flow == Flow::next;
    if (is_whole && isa.elf_machine == riscv64.elf_machine && whole.op.length == 4) {
        const bool is_known = find_riscv_mnemonic(first.mnemonic()) && !whole.op.mnemonic().empty();
        differs |= is_known && without_i(first.mnemonic()) != without_i(whole.op.mnemonic()) &&
                   first.access != Access::atomic && first.op_class != OpClass::system &&
                   whole.op.op_class != OpClass::system;
    }
    const auto is_constant = [](const StaticOp& op) {
        return op.formula.operation == Operation::add && op.formula.left == no_register &&
               op.shown == Shown::result;
    };
    if (whole.immediate && !differs && any(is_constant) && !any([&](const StaticOp& op) {
            return is_constant(op) &&
                   low_bits(static_cast<u64>(op.formula.immediate ^ *whole.immediate),
                            std::min<u8>(op.formula.bits, 32)) == 0;
        })) {
        return fmt::format("the {} at {:#x} has another constant in the trace", whole.op.mnemonic(),
                           first.pc.value);
    }
    if (!differs) return "";
    return fmt::format("at {:#x} the trace has {} and the ELF has {}", first.pc.value,
                       excerpt(first.mnemonic()),
                       whole.op.mnemonic().empty() ? "another instruction" : whole.op.mnemonic());
}

/// Some traces do not say which of their ops are accesses.
void find_access(StaticOp& op, const Decoded& whole) {
    if (op.op_class == OpClass::other && !op.has_registers) op.access = whole.op.access;
}

void decode_group(const Group& group, LoadedFile file) {
    const Isa& isa = *file.elf().isa();
    const Address pc = group.front()->op.pc;
    const std::string_view code = file.bytes_at(pc);
    const std::optional<Decoded> whole = file.describe(pc);
    // An annulled op stands beside the one that ran, and changes nothing.
    Group running;
    for (DecodedOp* member : group)
        if (member->op.op_class != OpClass::nop || !member->op.has_registers)
            running.push_back(member);
    if (running.empty()) running = group;
    const bool is_described =
        std::ranges::all_of(running, [](const DecodedOp* it) { return it->op.has_registers; });
    if (whole) {
        group.front()->mismatch = compare(running, *whole, isa);
        if (running.size() == 1) find_access(running.front()->op, *whole);
        if (!is_described) share_registers(running, *whole, isa);
    } else if (!is_described) {
        // An extension that we do not know leaves the stack alone. Code that we do not have moves
        // it, and may then call ours.
        running.back()->op.clobbered = code.empty() ? ~u64{0} : ~(u64{1} << isa.stack_pointer);
    }
    // Only x86's micro-ops say which of them branches.
    const bool has_own_flow = isa.return_address_size != 0 && is_described;
    for (DecodedOp* member : group) {
        StaticOp& op = member->op;
        member->is_in_elf = !code.empty();
        op.is_raw = false;
        op.is_decoded = whole.has_value();
        if (op.access == Access::store) put_data_first(op);
        if (!whole) continue;
        op.length = whole->op.length;
        if (!has_own_flow) op.flow = member == running.back() ? whole->op.flow : Flow::next;
        if (op.flow == Flow::system_call) op.op_class = OpClass::system;
        member->target = whole->target;
        member->may_fall_through = whole->is_conditional || whole->op.flow == Flow::branch;
    }
}

}  // namespace

std::vector<DecodedOp> decode_ops(std::span<const StaticOp> raw,
                                  std::span<const Placement> placements,
                                  std::span<const u32> placement_of) {
    std::vector<DecodedOp> decoded;
    decoded.reserve(raw.size());
    Group sorted;
    for (const StaticOp& op : raw) sorted.push_back(&decoded.emplace_back(DecodedOp{op}));
    std::ranges::stable_sort(sorted, {}, [](const DecodedOp* it) {
        return std::tuple(it->op.module, it->op.pc, it->op.micro_op);
    });
    for (auto first = sorted.begin(); first != sorted.end();) {
        const auto end = std::find_if(first, sorted.end(), [&](const DecodedOp* it) {
            return it->op.module != (*first)->op.module || it->op.pc != (*first)->op.pc;
        });
        if (const u32 at = placement_of[static_cast<size_t>(*first - decoded.data())]; at != no_id)
            decode_group({first, end}, placements[at].file);
        first = end;
    }
    return decoded;
}

}  // namespace cycleprof
