#include "state/memory_effects.h"

#include <algorithm>

namespace cycleprof {
namespace {

constexpr u64 distrusted_bytes = 512;
constexpr u64 largest_mapping = u64{1} << 46;

std::optional<u64> result_of(const Values& values) {
    return values.has_result(0) ? std::optional(values.results[0]) : std::nullopt;
}

/// An atomic's sources are its address and then its operand, unless that is the zero register.
std::optional<u64> operand_of(const StaticOp& op, const Values& values) {
    if (op.source_count < 2) return 0;
    return values.has_source(1) ? std::optional(values.sources[1]) : std::nullopt;
}

void describe_atomic(const StaticOp& op, const Values& values, MemoryEffect& effect) {
    const std::optional<u64> result = result_of(values);
    if (op.mnemonic().starts_with("sc.")) {
        effect.changes = result.value_or(0) == 0;
        if (result) effect.after = operand_of(op, values);
        return;
    }
    effect.before = result;
    effect.changes = !op.mnemonic().starts_with("lr.");
    if (!effect.changes) return;
    effect.needs_old_value = !result && !op.mnemonic().starts_with("amoswap");
    if (!effect.needs_old_value) effect.after = atomic_result(op, values, result.value_or(0));
}

}  // namespace

MemoryEffect effect_of_access(const Isa& isa, const StaticOp& op, const Execution& record,
                              const Values& values) {
    MemoryEffect effect{.range = {record.address, op.access_size},
                        .changes = op.access == Access::store};
    if (op.shown == Shown::second_result && op.access_size / 2 <= sizeof(u64)) {
        effect.range = {record.address + op.access_size / 2, op.access_size / 2U};
        if (values.has_result(1) && effect.range.size != 0) effect.before = values.results[1];
        return effect;
    }
    if (op.access_size > sizeof(u64) || op.access_size == 0) return effect;
    if (op.access == Access::atomic) {
        describe_atomic(op, values, effect);
        return effect;
    }
    std::optional<u64> value = effect.changes ? stored_value(op, values) : result_of(values);
    const bool is_float = op.op_class == OpClass::float_load || op.op_class == OpClass::float_store;
    if (value && is_float && op.access_size == 4) value = isa.single_in_memory(*value);
    (effect.changes ? effect.after : effect.before) = value;
    return effect;
}

std::optional<u64> atomic_result(const StaticOp& op, const Values& values, u64 old) {
    const std::optional<u64> operand = operand_of(op, values);
    if (!operand || op.access_size == 0 || !op.mnemonic().starts_with("amo")) return std::nullopt;
    const unsigned bits = op.access_size * 8U;
    const std::string_view name = op.mnemonic().substr(0, op.mnemonic().find('.'));
    if (name == "amoswap") return operand;
    if (name == "amoadd") return old + *operand;
    if (name == "amoand") return old & *operand;
    if (name == "amoor") return old | *operand;
    if (name == "amoxor") return old ^ *operand;
    const bool is_less = name.ends_with('u') ? low_bits(old, bits) < low_bits(*operand, bits)
                                             : sign_extend(old, bits) < sign_extend(*operand, bits);
    return is_less == name.starts_with("amomin") ? old : *operand;
}

std::vector<ResetMemory> SystemCalls::writes_of(const Registers& registers, const Values& values) {
    using Kind = SystemCall::Kind;
    const unsigned bits = isa_.pointer_size * 8U;
    const auto argument = [&](size_t position) {
        return low_bits(
            registers.get(isa_.system_arguments.value_or(isa_.arguments)[position]).value_or(0),
            bits);
    };
    const SystemCall* call =
        find_system_call(isa_, registers.get(isa_.system_call_number).value_or(~u64{0}));
    std::vector<ResetMemory> writes;
    const auto add = [&](u64 start, u64 size, bool is_zero = false) {
        if (start != 0 && size != 0 && size < largest_mapping && start + size > start)
            writes.push_back({{{start}, size}, is_zero ? Contents::zeros : Contents::unknown});
    };
    if (call == nullptr) {
        for (size_t position = 0; position < isa_.arguments.size(); ++position)
            add(argument(position), distrusted_bytes);
        return writes;
    }
    // Where the trace hides the result, the call is taken to do all that it was asked to.
    const u64 result = values.has_result(0)               ? low_bits(values.results[0], bits)
                       : call->kind == Kind::fills_buffer ? argument(call->argument + 1U)
                       : call->kind == Kind::move_break   ? argument(0)
                                                          : 0;
    constexpr i64 last_error = -4095;
    if (sign_extend(result, bits) < 0 && sign_extend(result, bits) >= last_error) return writes;
    switch (call->kind) {
        case Kind::silent: break;
        case Kind::fills_struct: add(argument(call->argument), call->size); break;
        case Kind::fills_buffer: add(argument(call->argument), result); break;
        case Kind::map:
            add(result, argument(1), (argument(3) & isa_.anonymous_mapping) != 0);
            break;
        case Kind::unmap: add(argument(0), argument(1)); break;
        case Kind::remap:
            if (result != argument(0)) add(argument(0), argument(1));
            add(result, argument(2));
            break;
        case Kind::move_break:
            if (break_ && result > *break_) add(*break_, result - *break_, true);
            if (result != 0) break_ = result;
            break;
    }
    return writes;
}

}  // namespace cycleprof
