#include "readers/commits/log_follower.h"

#include <algorithm>

#include "readers/kanata/in_flight.h"

namespace cycleprof::commits {

Retired& LogFollower::begin(const Isa& isa, Address pc, u32 encoding) {
    end();
    is_open_ = true;
    retired_.isa = &isa;
    retired_.pc = pc;
    retired_.encoding = encoding;
    retired_.thread = 0;
    retired_.cycle.reset();
    retired_.is_thumb = retired_.is_annulled = retired_.is_mispredicted = retired_.missed = false;
    retired_.results.clear();
    retired_.sources.clear();
    retired_.transfers.clear();
    return retired_;
}

void LogFollower::set_register(u32 thread, Retired::Value value) {
    const auto found = std::ranges::find(threads_, thread, &Thread::id);
    if (found != threads_.end()) found->registers.set(value.name, value.contents);
}

const LogFollower::Entry& LogFollower::identify() {
    u64 form =
        (retired_.is_annulled ? 1 : 0) + (retired_.is_thumb ? 2 : 0) + retired_.isa->pointer_size;
    const auto find_or_add = [&]() -> const Entry& {
        const std::tuple key{retired_.pc, retired_.encoding, form};
        // Two instructions with one hash take consecutive keys.
        u64 hash = IntegerHash()(retired_.pc.value + form) + retired_.encoding;
        for (auto found = by_hash_.find(hash); found != by_hash_.end();
             found = by_hash_.find(++hash))
            if (found->second->key == key) return *found->second;
        const Entry& entry =
            entries_.emplace_back(Entry{split_instruction(retired_), op_count_, key});
        for (const StaticOp& op : entry.split.ops) {
            sink_.define(op);
            ++op_count_;
            flops_vary_ |= op.flops_vary;
        }
        return *(by_hash_[hash] = &entry);
    };
    const size_t known = entries_.size();
    const Entry& entry = find_or_add();
    if (entry.split.is_decoded || entries_.size() != known) return entry;
    // A vector's accesses differ from time to time.
    const auto accesses = std::ranges::count_if(
        entry.split.ops, [](const StaticOp& op) { return op.access != Access::none; });
    if (std::cmp_equal(accesses, retired_.transfers.size())) return entry;
    form += (retired_.transfers.size() + 1) << 8;
    return find_or_add();
}

/// If not, a trap or a hole in the log has come between the two.
bool LogFollower::follows(const Entry& last) const {
    const StaticOp& op = last.split.ops.back();
    // Some tracers print a compressed instruction as the one that it stands for.
    const bool is_next = retired_.pc == op.pc + op.length || retired_.pc == op.pc + 2;
    if (op.flow == Flow::next || op.flow == Flow::system_call) return is_next;
    return is_next || retired_.pc == last.split.target.value_or(retired_.pc);
}

/// Where the log has no cycles, the instructions' numbers hold their place until a model runs.
Cycle LogFollower::commit_of(Thread& thread) {
    if (has_cycles_.value_or(retired_.cycle.has_value()) != retired_.cycle.has_value())
        reject_line(
            "some instructions have a cycle, and the one at {:#x} or those before it have none",
            retired_.pc.value);
    has_cycles_ = retired_.cycle.has_value();
    const Cycle commit{
        static_cast<i64>(std::min(retired_.cycle.value_or(instructions_), u64{1} << 62))};
    kanata::check_cycle(thread.last_commit, commit);
    first_commit_ = first_commit_ == unknown_cycle ? commit : std::min(first_commit_, commit);
    return thread.last_commit = commit;
}

std::optional<Address> LogFollower::address_of(const LoggedInstruction& split,
                                               const Registers& registers) const {
    std::optional<Address> logged;
    for (const Retired::Transfer& it : retired_.transfers)
        logged = std::min(logged.value_or(it.address), it.address);
    if (logged && !habits_.has_stale_addresses) return logged;
    const Formula& formula = split.address;
    const auto held = [&](Register name) { return name == no_register ? 0 : registers.get(name); };
    const std::optional<u64> left = held(formula.left), right = held(formula.right);
    const std::optional<u64> sum = left && right ? formula.apply(*left, *right) : std::nullopt;
    return sum ? std::optional(Address{*sum}) : logged;
}

Values LogFollower::values_of(const StaticOp& op, const Registers& registers,
                              const Retired::Transfer* transfer) const {
    Values values;
    for (size_t slot = 0; slot < op.source_count; ++slot) {
        std::optional<u64> value = registers.get(op.sources[slot]);
        if (op.sources[slot] == data_register && op.access == Access::store) {
            const Register data = op.sources[1];
            value = transfer != nullptr && transfer->stored ? transfer->stored
                    : data == constant_register             ? std::optional<u64>(0)
                    : data == data_register                 ? std::nullopt
                                                            : registers.get(data);
        }
        values.sources[slot] = value.value_or(0);
        values.known |= value ? Values::source_bit(slot) : 0;
    }
    for (size_t slot = 0; slot < op.result_count; ++slot) {
        const Register name = op.results[slot];
        std::optional<u64> value = habits_.omits_unchanged_results && name < first_upper_half
                                       ? registers.get(name)
                                       : std::nullopt;
        for (const Retired::Value& it : retired_.results)
            if (it.name == name) value = it.contents;
        values.results[slot] = value.value_or(0);
        values.known |= value ? Values::result_bit(slot) : 0;
    }
    return values;
}

const Retired::Transfer* LogFollower::add_access(const Entry& entry, size_t at,
                                                 std::optional<Address> first, Record& record) {
    const size_t size = entry.split.ops[at].access_size;
    const bool is_known = first || !entry.split.is_decoded;
    const Address address = entry.split.is_decoded ? first.value_or(Address{}) + at * size
                                                   : retired_.transfers[at].address;
    ++accesses_;
    if (is_known) ++addresses_, record.address = address, record.set(Record::has_address);
    if (habits_.marks_misses)
        record.supplier = retired_.missed ? Supplier::beyond_l1 : Supplier::l1;
    const Retired::Transfer* written = nullptr;
    for (const Retired::Transfer& it : retired_.transfers)
        if (it.writes && it.address == address && (it.size == 0 || it.size >= size)) written = &it;
    return written;
}

void LogFollower::end() {
    if (!std::exchange(is_open_, false)) return;
    const u16 position = kanata::thread_position(threads_, retired_.thread);
    Thread& thread = threads_[position];
    const Entry& entry = identify();
    bool follows_gap = thread.last != nullptr && !follows(*thread.last);
    const bool may_sleep =
        thread.last != nullptr && thread.last->split.ops.back().op_class == OpClass::system;
    thread.last = &entry;
    for (const auto& [name, contents] : retired_.sources)
        if (!habits_.has_stale_addresses || !thread.registers.get(name))
            thread.registers.set(name, contents);
    const Cycle before = thread.last_commit;
    const Cycle commit = commit_of(thread);
    constexpr i64 longest_trap = 256;
    if (follows_gap && !may_sleep && threads_.size() == 1 && commit - before > longest_trap)
        holes_.emplace_back(before, commit);
    ++instructions_;

    const std::span<const StaticOp> ops = entry.split.ops;
    const std::optional<Address> first = address_of(entry.split, thread.registers);
    // Each op reads the registers as they were before the instruction.
    values_.clear();
    for (size_t at = 0; at < ops.size(); ++at) {
        const StaticOp& op = ops[at];
        Record record{{.op = entry.first_op + static_cast<OpId>(at), .thread = position}, {commit}};
        const Retired::Transfer* transfer =
            op.access == Access::none ? nullptr : add_access(entry, at, first, record);
        if (std::exchange(follows_gap, false)) record.set(Record::after_gap);
        if (op.op_class == OpClass::nop && retired_.is_annulled) record.set(Record::annulled);
        if (op.flow != Flow::next && retired_.is_mispredicted) record.set(Record::mispredicted);
        sink_.append(record, {}, values_.emplace_back(values_of(op, thread.registers, transfer)));
    }
    for (size_t at = 0; at < ops.size(); ++at) thread.registers.write_results(ops[at], values_[at]);
}

void LogFollower::finish(TraceInfo& info) const {
    info.format = "commit-log";
    info.producer = habits_.producer;
    info.first_cycle = first_commit_;
    for (const Thread& thread : threads_) {
        info.threads.push_back({.id = thread.id, .core = thread.id});
        info.last_cycle = std::max(info.last_cycle, thread.last_commit);
    }
    info.holes = holes_.size();
    if (!holes_.empty()) info.windows = {{info.first_cycle, info.last_cycle}};
    for (const auto& [last, next] : holes_) {
        info.windows.back().last_cycle = last;
        info.windows.push_back({next, info.last_cycle});
    }
    info.traits.is_modelled = !has_cycles_.value_or(false);
    // A log does not show where its program ends.
    info.reaches_exit = info.cut.empty();
    info.counts_flushes = false;
    const auto unless = [](bool has) {
        return Ability::unless(!has, "the log does not show them");
    };
    Abilities& tells = info.tells;
    tells.addresses = unless(addresses_ >= accesses_ - accesses_ / 100);
    tells.values = unless(habits_.has_values);
    tells.misses = unless(habits_.marks_misses);
    tells.mispredicts = unless(habits_.marks_mispredicts);
    tells.load_latencies = tells.stages = tells.wrong_paths = unless(false);
    tells.flops =
        Ability::unless(flops_vary_, "those of SVE and RISC-V vectors depend on their length");
}

}  // namespace cycleprof::commits
