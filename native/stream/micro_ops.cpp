#include "stream/micro_ops.h"

#include <algorithm>

namespace cycleprof {
namespace {

constexpr Register first_vector_temporary = first_float_register + stream_vector_registers;
/// As many as an op has room for among its sources, beside one register.
constexpr size_t load_temporaries = max_sources - 1;
constexpr Register stored_temporary = first_temporary + load_temporaries;

class MicroOpSplitter {
public:
    MicroOpSplitter(const DescribedInstruction& described, const X86Instruction& decoded)
        : described_(described), it_(decoded) {
        for (const CapturedValue& slot : described.slots) {
            const bool is_step =
                it_.steps_stack && slot.kind == slot_integer && slot.name == x86::rsp;
            if (is_step) {
                step_ = slot;
            } else {
                (slot.kind == slot_load     ? loads_
                 : slot.kind == slot_store  ? stores_
                 : slot.kind == slot_atomic ? atomics_
                                            : results_)
                    .push_back(slot);
            }
        }
        // Valgrind reads the old value first, and then swaps it for the new.
        if (!atomics_.empty()) loads_.clear();
    }

    std::vector<MicroOp> split() {
        if (it_.is_copy && loads_.size() == 1 && stores_.empty() && results_.size() == 1 &&
            holds(results_[0], loads_[0])) {
            MicroOp& load = add_access(loads_[0], it_.read);
            add_result(load, results_[0]);
            for (const Register name : it_.sources) load.op.add_source(name);
            add_step(load);
        } else {
            split_in_general();
        }
        if (step_) add_step(add_op(OpClass::integer));
        for (size_t at = 0; at < ops_.size(); ++at) ops_[at].op.micro_op = static_cast<u8>(at);
        return std::move(ops_);
    }

private:
    [[nodiscard]] bool holds(const CapturedValue& result, const CapturedValue& load) const {
        return load.size <= result.size && (result.kind == slot_integer || !step_);
    }

    void split_in_general() {
        for (const CapturedValue& slot : loads_) add_load(slot);
        for (const CapturedValue& slot : atomics_) add_atomic(slot);
        if (it_.flow == Flow::call) {
            for (const CapturedValue& slot : stores_) add_store(slot, no_register);
            return add_work();
        }
        const bool has_one_store = stores_.size() == 1;
        const bool modifies = has_one_store && loads_.size() == 1 && !it_.is_copy &&
                              stores_[0].size <= sizeof(u64) && !it_.is_vector;
        const bool only_stores = !stores_.empty() && !modifies && results_.empty() &&
                                 !it_.writes_flags && !it_.writes_x87;
        if (!only_stores) add_work(modifies ? &stores_[0] : nullptr);
        for (const CapturedValue& slot : stores_)
            add_store(slot, modifies                       ? stored_temporary
                            : has_one_store && it_.is_copy ? copied(slot)
                                                           : no_register);
    }

    /// The register whose low bytes a copy stores, if there is one.
    [[nodiscard]] Register copied(const CapturedValue& store) const {
        const std::vector<Register>& from = loaded_.empty() ? it_.sources : loaded_;
        const Register name = from.size() == 1 ? from[0] : no_register;
        const bool is_wide = is_float_register(name) && !step_;
        return is_wide || (name != x87_register && store.size <= sizeof(u64)) ? name : no_register;
    }

    MicroOp& add_op(OpClass op_class) {
        return ops_.emplace_back(MicroOp{blank_op(
            described_.pc, static_cast<u8>(described_.code.size()), it_.mnemonic, op_class)});
    }

    static void add_result(MicroOp& micro, Register name, MicroOp::Piece piece) {
        micro.results.at(micro.op.result_count) = piece;
        micro.op.add_result(name);
        if (is_float_register(name) || piece.size > sizeof(u64))
            micro.op.lanes = std::max<u8>(piece.size / sizeof(u64), 1);
    }

    static void add_result(MicroOp& micro, const CapturedValue& slot) {
        add_result(micro, slot.kind == slot_vector ? first_float_register + slot.name : slot.name,
                   {slot.at, slot.size});
    }

    static MicroOp::Piece data_of(const CapturedValue& access) {
        return {static_cast<u16>(access.at + sizeof(u64)), access.size};
    }

    void add_step(MicroOp& micro) {
        if (!step_ || micro.op.lanes != 0) return;
        micro.op.steps_stack = true;
        add_result(micro, *std::exchange(step_, std::nullopt));
    }

    MicroOp& add_access(const CapturedValue& slot, const std::optional<X86Memory>& memory,
                        Register data = no_register) {
        const bool is_store = slot.kind == slot_store;
        const bool is_float = it_.is_vector || it_.writes_x87 || slot.size > sizeof(u64);
        MicroOp& micro = add_op(is_store ? (is_float ? OpClass::float_store : OpClass::store)
                                         : (is_float ? OpClass::float_load : OpClass::load));
        StaticOp& op = micro.op;
        op.access = is_store ? Access::store : Access::load;
        op.access_size = slot.size;
        micro.address_at = slot.at;
        op.add_source(data);
        if (memory)
            for (const Register name : {memory->base, memory->index}) op.add_source(name);
        return micro;
    }

    Register next_temporary(bool is_vector) {
        const auto name =
            static_cast<Register>((is_vector ? first_vector_temporary : first_temporary) +
                                  loaded_.size() % load_temporaries);
        loaded_.push_back(name);
        return name;
    }

    void add_load(const CapturedValue& slot) {
        MicroOp& load = add_access(slot, it_.read);
        add_result(load, next_temporary(it_.is_vector || slot.size > sizeof(u64)), data_of(slot));
        if (stores_.empty()) add_step(load);
    }

    void add_atomic(const CapturedValue& slot) {
        MicroOp& atomic = add_access(slot, it_.read);
        atomic.op.access = Access::atomic;
        atomic.op.op_class = OpClass::other;
        for (const Register name : it_.sources) atomic.op.add_source(name);
        const MicroOp::Piece before = data_of(slot);
        add_result(atomic, next_temporary(false), before);
        add_result(atomic, data_register, {static_cast<u16>(before.at + slot.size), slot.size});
    }

    /// With no register that holds the data, that becomes its result.
    void add_store(const CapturedValue& slot, Register data) {
        const bool is_computed =
            it_.flow != Flow::call && !(loaded_.empty() && it_.sources.empty());
        const Register source = data != no_register ? data
                                : !is_computed      ? constant_register
                                : loaded_.empty()   ? it_.sources.front()
                                                    : loaded_.back();
        MicroOp& store = add_access(slot, it_.written, source);
        if (store.op.source_count == 1)
            store.op.sources[store.op.source_count++] = constant_register;
        if (data == no_register) add_result(store, data_register, data_of(slot));
        add_step(store);
    }

    void add_work(const CapturedValue* stored = nullptr) {
        const size_t first = ops_.size();
        MicroOp* work = &add_op(it_.op_class);
        StaticOp& op = work->op;
        op.flow = it_.flow;
        op.flops = it_.flops;
        op.zeroes_upper_lanes = it_.zeroes_upper_lanes;
        for (const Register name : loaded_) op.add_source(name);
        for (const Register name : it_.sources) op.add_source(name);
        if (it_.op_class == OpClass::prefetch && it_.read)
            for (const Register name : {it_.read->base, it_.read->index}) op.add_source(name);
        if (stored != nullptr) add_result(*work, stored_temporary, data_of(*stored));
        if (stored != nullptr || results_.size() == 1) op.formula = it_.formula;

        // Results that it has no room for get ops of their own, which only wait for it.
        for (const CapturedValue& slot : results_) {
            if (!has_room(work->op, slot.kind == slot_vector)) {
                work = &add_op(OpClass::move);
                work->op.add_source(ops_[first].op.results[0]);
            }
            add_result(*work, slot);
        }
        if (it_.writes_x87 && has_room(work->op, false)) work->op.add_result(x87_register);
        if (it_.writes_flags && has_room(work->op, false)) work->op.add_result(flags_register);
        // Calls are followed by an instruction's last op.
        std::swap(ops_[first].op.flow, ops_.back().op.flow);
    }

    static bool has_room(const StaticOp& op, bool is_vector) {
        return op.result_count == 0 || (op.result_count == 1 && op.lanes == 0 && !is_vector);
    }

    const DescribedInstruction& described_;
    const X86Instruction& it_;
    std::vector<CapturedValue> loads_, stores_, atomics_, results_;
    std::optional<CapturedValue> step_;  ///< The new stack pointer, until an op has taken it.
    std::vector<Register> loaded_;
    std::vector<MicroOp> ops_;
};

}  // namespace

StaticOp blank_op(Address pc, u8 length, std::string_view mnemonic, OpClass op_class) {
    StaticOp op{.pc = pc,
                .op_class = op_class,
                .length = length,
                .has_registers = true,
                .is_recorded = true,
                .is_decoded = true};
    op.set_mnemonic(mnemonic);
    return op;
}

std::vector<MicroOp> split_into_micro_ops(const DescribedInstruction& described,
                                          const X86Instruction& decoded) {
    return MicroOpSplitter(described, decoded).split();
}

}  // namespace cycleprof
