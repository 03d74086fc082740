#include "stream/record_maker.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cycleprof {
namespace {

constexpr Register bulk_temporary = first_float_register + stream_vector_registers;

std::vector<Register> all_registers(bool with_vectors) {
    std::vector<Register> names(stream_integer_registers);
    std::iota(names.begin(), names.end(), Register{0});
    for (size_t lane = 0; with_vectors && lane < max_lanes; ++lane)
        for (Register name = 0; name < stream_vector_registers; ++name)
            names.push_back(lane_of(first_float_register + name, lane));
    return names;
}

Record pattern_for(u16 thread, RecordMaker::Manner manner) {
    Record record;
    record.thread = thread;
    if (manner != RecordMaker::Manner::timed) record.set(Record::warm_up);
    if (manner == RecordMaker::Manner::glimpsed) record.set(Record::glimpsed);
    return record;
}

Address address_of(const X86Memory& memory, const RegisterFile& registers) {
    // The place of `no_register` holds 0.
    return {registers[memory.base] + registers[memory.index] * memory.scale +
            static_cast<u64>(memory.displacement)};
}

}  // namespace

void RecordMaker::set_registers(std::vector<Register> names) {
    SetRegisters change{std::move(names)};
    for (const Register name : change.names) change.values.push_back(thread_->registers[name]);
    out_.add(thread_->position, std::move(change));
}

/// The analysis enters a call at the op after it, by the registers that it has then.
void RecordMaker::catch_up(ThreadState& thread, Address pc) {
    const u16 position = thread.position;
    const std::span<const FollowedCall> calls = thread.calls;
    const Address lowest =
        thread.shown_calls == 0 ? Address{~u64{0}} : calls[thread.shown_calls - 1].cfa;
    out_.add(position, SkipAhead{lowest});
    set_registers(all_registers(!pattern_.is(Record::glimpsed)));
    for (const FollowedCall& call : calls.subspan(thread.shown_calls)) {
        add_marker(call.op, Manner::glimpsed);
        out_.add(position, SetRegisters{{x86::rsp, x86::rbp},
                                        {call.cfa.value - sizeof(u64), call.frame_pointer}});
    }
    add_marker(code_.marker(Marker::arrival, pc), Manner::glimpsed);
    set_registers({x86::rsp, x86::rbp});
}

void RecordMaker::begin(ThreadState& thread, Manner manner, Address pc) {
    const bool was_glimpsed = std::exchange(thread.was_glimpsed, manner == Manner::glimpsed);
    thread_ = &thread;
    pattern_ = pattern_for(thread.position, manner);
    if (thread.parent && manner != Manner::glimpsed)
        out_.add(thread.position, WaitFor{*std::exchange(thread.parent, std::nullopt)});
    if (thread.is_behind) {
        catch_up(thread, pc);
    } else if (!thread.has_records || (was_glimpsed && manner != Manner::glimpsed)) {
        set_registers(all_registers(true));
    } else if (!thread.changed.empty()) {
        set_registers(thread.changed);
    }
    thread.changed.clear();
    thread.has_records = true;
    thread.is_behind = false;
    thread.shown_calls = thread.calls.size();
}

void RecordMaker::add_marker(OpId op, Manner manner) {
    Record record = pattern_for(thread_->position, manner);
    record.op = op;
    out_.add(record, {});
    thread_->follows_trap = true;
}

inline void RecordMaker::add_record(OpId op, std::optional<Address> address, const Values& values) {
    Record record = pattern_;
    record.op = op;
    if (address) record.set(Record::has_address), record.address = *address;
    if (std::exchange(thread_->follows_trap, false)) record.set(Record::after_gap);
    out_.add(record, values);
}

inline void RecordMaker::see_access(const StaticOp& op, Address address, const Values& values) {
    if (pattern_.is(Record::glimpsed)) return;
    files_.reveal({address, op.access_size});
    if (to_be_cleared_.empty()) [[likely]]
        return;
    const auto found = to_be_cleared_.find(address.value);
    if (found == to_be_cleared_.end()) return;
    if (op.access != Access::store) {
        if (low_bits(values.results[0], 32) != 0) return;
        out_.add(thread_->position, WaitFor{found->second});
        out_.add(thread_->position, SetBytes{address, std::string(sizeof(u32), '\0')});
    }
    to_be_cleared_.erase(found);
}

inline void RecordMaker::add(const MicroOp& micro, const char* values, Address address) {
    const StaticOp& op = micro.op;
    RegisterFile& registers = thread_->registers;
    Values made{.known = micro.known};
    for (size_t slot = 0; slot < op.source_count; ++slot)
        made.sources[slot] = registers[op.sources[slot]];
    if (op.lanes > 1) {
        std::memcpy(made.results.data(), values + micro.results[0].at, micro.results[0].size);
        for (size_t lane = 0; lane < op.lanes && op.results[0] != data_register; ++lane)
            registers[lane_of(op.results[0], lane)] = made.results[lane];
    } else {
        for (size_t slot = 0; slot < op.result_count; ++slot) {
            const auto [at, size] = micro.results[slot];
            registers[op.results[slot]] = made.results[slot] =
                size == 0 ? 0 : number_at(values + at, size);
        }
    }
    if (op.zeroes_upper_lanes) zero_upper_lanes(registers);
    if (op.access != Access::none && address != Address{}) see_access(op, address, made);
    add_record(micro.id, address == Address{} ? std::nullopt : std::optional(address), made);
}

void RecordMaker::add(const KnownInstruction& instruction, const char* values, bool is_later_turn) {
    if (instruction.ops.empty()) [[unlikely]] {
        if (!is_later_turn) add_empty(instruction);
        if (instruction.is_bulk()) return add_turn(instruction, values);
    }
    for (const MicroOp& micro : instruction.ops.empty() ? instruction.later_ops : instruction.ops) {
        Address address;
        if (micro.op.access != Access::none) {
            address = {number_at(values + micro.address_at)};
            // Valgrind loads a lane that the mask leaves out from the top of the stack.
            if (address == Address{} ||
                (instruction.is_gather && address == thread_->stack_pointer()))
                continue;
        } else if (micro.op.op_class == OpClass::prefetch) {
            address = address_of(*instruction.prefetched, thread_->registers);
        }
        add(micro, values, address);
    }
}

void RecordMaker::add_empty(const KnownInstruction& instruction) {
    add(instruction.start, nullptr);
}

/// With no access, it is the op that leaves the registers as they are at the end.
OpId RecordMaker::bulk_op(Access access, size_t size) {
    const auto [entry, added] = bulk_ops_.try_emplace({bulk_.instruction, access, size});
    if (!added) return entry->second;
    const StaticOp& start = bulk_.instruction->start.op;
    StaticOp op = blank_op(start.pc, start.length, start.mnemonic(),
                           access == Access::none   ? OpClass::integer
                           : access == Access::load ? OpClass::float_load
                                                    : OpClass::float_store);
    op.micro_op = access == Access::load ? 1 : access == Access::store ? 2 : 3;
    op.access = access;
    const bool copies = bulk_.instruction->repeat == X86Instruction::Repeat::copy;
    if (access == Access::store) op.add_source(copies ? bulk_temporary : constant_register);
    op.add_source(first_temporary);
    if (access == Access::none) {
        op.add_result(size == 0 ? x86::rdi : x86::rsi);
        if (size == 0) op.add_result(x86::rcx);
        return entry->second = code_.define(op);
    }
    op.access_size = static_cast<u8>(size);
    if (access == Access::load || !copies) {
        op.add_result(copies ? bulk_temporary : data_register);
        op.lanes = std::max<u8>(op.access_size / sizeof(u64), 1);
    }
    return entry->second = code_.define(op);
}

void RecordMaker::flush_bulk() {
    const bool copies = bulk_.instruction->repeat == X86Instruction::Repeat::copy;
    for (size_t done = 0; done < bulk_.size;) {
        const size_t size = std::bit_floor(bulk_.size - done);
        for (const Access access : {Access::load, Access::store}) {
            if (access == Access::load && !copies) continue;
            const OpId id = bulk_op(access, size);
            const StaticOp& op = code_.ops()[id];
            const Address address = (access == Access::load ? bulk_.from : bulk_.to) + done;
            Values made{.known = recorded_values(op)};
            std::memcpy(op.result_count != 0 ? made.results.data() : made.sources.data(),
                        &bulk_.bytes[done],
                        op.result_count != 0 ? size : std::min(size, sizeof(u64)));
            see_access(op, address, made);
            add_record(id, address, made);
        }
        done += size;
    }
    bulk_.size = 0;
}

void RecordMaker::add_turn(const KnownInstruction& instruction, const char* values) {
    const Effects& effects = instruction.effects;
    bulk_.instruction = &instruction;
    effects.write_registers(values, thread_->registers);
    if (effects.stores().empty()) return;
    const Effects::Access& store = effects.stores().front();
    const Address to{number_at(values + store.at)};
    const Address from{effects.loads().empty() ? 0
                                               : number_at(values + effects.loads().front().at)};
    // A copy may read what it has just written.
    const bool follows = to == bulk_.to + bulk_.size &&
                         !AddressRange{bulk_.to, bulk_.size}.overlaps({from, store.size});
    if (!follows || to.value % bulk_.bytes.size() == 0 ||
        bulk_.size + store.size > bulk_.bytes.size())
        flush_bulk();
    if (bulk_.size == 0) bulk_.from = from, bulk_.to = to;
    std::memcpy(&bulk_.bytes[bulk_.size], values + store.at + store.to_data, store.size);
    bulk_.size += store.size;
}

void RecordMaker::end_bulk() {
    flush_bulk();
    const bool copies = bulk_.instruction->repeat == X86Instruction::Repeat::copy;
    for (size_t part = 0; part < (copies ? 2 : 1); ++part) {
        const OpId id = bulk_op(Access::none, part);
        const StaticOp& op = code_.ops()[id];
        Values made{.known = recorded_values(op)};
        for (size_t slot = 0; slot < op.result_count; ++slot)
            made.results[slot] = thread_->registers[op.results[slot]];
        add_record(id, std::nullopt, made);
    }
    bulk_.instruction = nullptr;
}

}  // namespace cycleprof
