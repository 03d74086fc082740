#include "analysis/program_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/decoding/decoded_check.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "isa/riscv.h"
#include "isa/riscv_compressed.h"

namespace cycleprof {
namespace {

constexpr u64 instruction_size = 4;

bool same_mnemonic(const StaticOp& op, const std::optional<Instruction>& decoded, const Isa& isa) {
    if (op.op_class == OpClass::nop) return !decoded || decoded->result == no_register;
    if (!decoded) return !find_mnemonic(op.mnemonic());
    const std::string_view found = decoded->mnemonic;
    // Onikiri's RV32 prints lbu as lb, and lhu as lh.
    const bool lost_its_u = isa.pointer_size == 4 && op.access == Access::load &&
                            found.ends_with('u') && found.substr(0, 2) == op.mnemonic();
    return found == op.mnemonic() || lost_its_u ||
           (found == "fence" && op.mnemonic() == "fence.tso");
}

bool same_registers(const StaticOp& op, const Instruction& decoded) {
    if (decoded.has_implicit_operands || op.op_class == OpClass::nop ||
        op.op_class == OpClass::address || op.micro_op != 0)
        return true;
    std::vector<Register> sources(decoded.sources.begin(), decoded.sources.end());
    std::erase(sources, no_register);
    return decoded.result == (op.result_count == 0 ? no_register : op.results[0]) &&
           std::ranges::is_permutation(sources, std::span(op.sources).first(op.source_count));
}

/// What one op's executions must show if it is the ELF's instruction.
struct Expectation {
    Effect effect = Effect::none;
    u8 source_slot = max_sources;  ///< Of the instruction's first source; none if it is zero.
    u32 instruction = 0;           ///< Among the checker's, which keeps each encoding once.
};

void check_encodings(std::span<const StaticOp> ops, std::span<Placement> placements) {
    const std::vector<u32> placement_of = placements_by_op(ops, placements);
    std::vector<bool> has_code(placements.size());
    for (OpId id = 0; id < ops.size(); ++id) {
        if (placement_of[id] == no_id) continue;
        const StaticOp& op = ops[id];
        Placement& it = placements[placement_of[id]];
        u32 stored = 0;
        if (it.file.bytes_at(op.pc).copy(reinterpret_cast<char*>(&stored), op.length) == 0)
            continue;
        has_code[placement_of[id]] = true;
        // Some tracers print a compressed instruction as the one that it stands for.
        const Isa& isa = *it.file.elf().isa();
        const bool is_expanded =
            isa.elf_machine == riscv64.elf_machine && (stored & 3) != 3 &&
            expand_riscv(static_cast<u16>(stored), isa.pointer_size * 8U) == op.encoding();
        const u64 logged = low_bits(op.encoding(), op.length * 8U);
        if (logged != stored && !is_expanded && it.mismatch.empty())
            it.mismatch = describe_difference(it.file, op, "has the encoding", logged, stored);
    }
    for (size_t at = 0; at < placements.size(); ++at)
        if (!has_code[at]) placements[at].mismatch = no_code_there;
}

class Checker {
public:
    Checker(const Records& records, std::span<Placement> placements)
        : ops_(records.ops()),
          is_gapless_(records.trace().skipped.empty()),
          threads_(records.trace().threads.size()) {
        for (size_t at = 0; at < threads_.size(); ++at)
            for (Placement& placement : placements)
                if (std::ranges::count(placement.code_spaces,
                                       records.trace().threads[at].code_space) != 0)
                    threads_[at].placement = &placement;
        expectations_.reserve(ops_.size());
        for (const StaticOp& op : ops_) expectations_.push_back(expect(op));
    }

    void check(const Execution& record, const Values& values) {
        const StaticOp& op = ops_[record.op];
        Thread& thread = threads_[record.thread];
        if (!thread.may_match()) return;
        if (!thread.has_started)
            thread.data_is_initial = thread.file().in_file(op.pc) == thread.file().elf().entry();
        thread.has_started = true;
        if (record.is(Record::after_gap))
            thread.jumped_from = nullptr, thread.data_is_initial = false;
        check_flow(thread, op);
        check_immediate(thread, record, values);
        if (record.is(Record::has_address)) check_data(thread, record, values);
        if (op.op_class == OpClass::system) note_system_call(thread, op, values);
    }

private:
    struct Thread {
        Placement* placement = nullptr;
        bool has_started = false;
        bool data_is_initial = false;  ///< Writable data has changed only by the stores seen.
        IntegerMap<u64> written;       ///< A bit for each byte, by 64-byte piece.
        const StaticOp* jumped_from = nullptr;
        Address target;
        bool may_fall_through = false;

        [[nodiscard]] bool may_match() const {
            return placement != nullptr && placement->mismatch.empty();
        }
        [[nodiscard]] const LoadedFile& file() const { return placement->file; }
        [[nodiscard]] const Isa& isa() const { return *file().elf().isa(); }
        [[nodiscard]] unsigned bits() const { return isa().pointer_size * 8U; }
    };

    Expectation expect(const StaticOp& op) {
        const Thread& thread = threads_[op.module];
        if (!thread.may_match()) return {};
        std::string& mismatch = thread.placement->mismatch;
        const std::optional<u32> word =
            thread.file().elf().instruction_at(thread.file().in_file(op.pc));
        const std::optional<Instruction> decoded =
            word ? thread.isa().decode(*word, thread.bits()) : std::nullopt;
        if (!word || !same_mnemonic(op, decoded, thread.isa())) {
            const std::string_view found = !word     ? "no code"
                                           : decoded ? decoded->mnemonic
                                                     : "another instruction";
            mismatch = fmt::format("at {:#x} the trace has {} and the ELF has {}", op.pc.value,
                                   excerpt(op.mnemonic()), found);
        } else if (decoded && !same_registers(op, *decoded)) {
            mismatch = fmt::format("the {} at {:#x} has other registers in the trace",
                                   decoded->mnemonic, op.pc.value);
        }
        if (!mismatch.empty() || !decoded || op.micro_op != 0) return {};
        const auto [entry, added] =
            by_word_.try_emplace(*word, static_cast<u32>(instructions_.size()));
        if (added) instructions_.push_back(*decoded);
        const auto* slot = std::find(op.sources.begin(), op.sources.begin() + op.source_count,
                                     decoded->sources[0]);
        const auto source_slot = static_cast<u8>(
            decoded->sources[0] == no_register ? max_sources
                                               : static_cast<size_t>(slot - op.sources.begin()));
        return {decoded->effect, source_slot, entry->second};
    }

    static void differ(Thread& thread, const StaticOp& op, std::string_view what, u64 traced,
                       u64 expected) {
        if (traced == expected) return;
        traced = low_bits(traced, thread.bits());
        expected = low_bits(expected, thread.bits());
        if (traced != expected && thread.may_match())
            thread.placement->mismatch =
                describe_difference(thread.file(), op, what, traced, expected);
    }

    void check_flow(Thread& thread, const StaticOp& op) const {
        const StaticOp* from = std::exchange(thread.jumped_from, nullptr);
        if (from == nullptr || !is_gapless_) return;
        if (thread.may_fall_through && op.pc == from->pc + instruction_size) return;
        differ(thread, *from, "goes to", op.pc.value, thread.target.value);
    }

    void check_immediate(Thread& thread, const Execution& record, const Values& values) const {
        const StaticOp& op = ops_[record.op];
        const auto [effect, slot, number] = expectations_[record.op];
        if (effect == Effect::none || (slot < max_sources && !values.has_source(slot))) return;
        const Instruction& instruction = instructions_[number];
        const u64 source = slot < max_sources ? values.sources[slot] : 0;
        const auto immediate = static_cast<u64>(instruction.immediate);
        switch (instruction.effect) {
            case Effect::access:
                if (record.is(Record::has_address)) {
                    differ(thread, op, "has the address", record.address.value,
                           (source + immediate) & instruction.address_mask);
                }
                break;
            case Effect::branch:
            case Effect::jump:
            case Effect::jump_register:
                thread.jumped_from = &op;
                thread.may_fall_through = instruction.effect == Effect::branch;
                thread.target = instruction.effect == Effect::jump_register
                                    ? Address{(source + immediate) & ~u64{1}}
                                    : op.pc + immediate;
                break;
            default:
                if (const auto result = evaluate(instruction, op.pc, source);
                    result && values.has_result(0))
                    differ(thread, op, "gives", values.results[0], *result);
        }
    }

    void check_data(Thread& thread, const Execution& record, const Values& values) const {
        const StaticOp& op = ops_[record.op];
        const Segment* segment = thread.file().segment_at(record.address);
        if (segment == nullptr || (segment->writable && !thread.data_is_initial)) return;
        const u64 offset = thread.file().in_file(record.address) - segment->range.start;
        if (offset >= segment->bytes.size()) return;
        bool is_initial = op.access == Access::load;
        for (u64 byte = record.address.value; byte - record.address.value < op.access_size;
             ++byte) {
            u64& written = thread.written[byte / 64];
            if (op.access != Access::load) written |= u64{1} << byte % 64;
            is_initial &= (written >> byte % 64 & 1) == 0;
        }
        // A floating-point register may hold a single in another format than memory does.
        const bool is_converted = op.op_class == OpClass::float_load && op.access_size < 8;
        if (!is_initial || is_converted || !values.has_result(0) || op.access_size > sizeof(u64) ||
            op.access_size == 0)
            return;
        u64 initial = 0;
        segment->bytes.copy(reinterpret_cast<char*>(&initial), op.access_size, offset);
        differ(thread, op, "loads", low_bits(values.results[0], op.access_size * 8U), initial);
    }

    void note_system_call(Thread& thread, const StaticOp& op, const Values& values) const {
        const Instruction& instruction =
            instructions_[expectations_[static_cast<size_t>(&op - ops_.data())].instruction];
        const bool names_the_call = instruction.has_implicit_operands && op.source_count > 0 &&
                                    op.sources[0] == thread.isa().system_call_number;
        if (!names_the_call) return;
        const SystemCall* call = find_system_call(thread.isa(), values.sources[0]);
        thread.data_is_initial &= call != nullptr && (call->kind == SystemCall::Kind::silent ||
                                                      call->kind == SystemCall::Kind::move_break);
    }

    std::span<const StaticOp> ops_;

    bool is_gapless_;
    std::vector<Thread> threads_;
    std::vector<Expectation> expectations_;
    std::vector<Instruction> instructions_{Instruction{}};
    IntegerMap<u32> by_word_;
};

}  // namespace

void refuse_file(const ElfFile& elf, std::string_view reason) {
    fail(
        "{} does not match the trace: {}. Was it rebuilt after the simulation? Use the ELF that "
        "ran, or simulate again.",
        elf.path().string(), reason);
}

std::string describe_difference(LoadedFile file, const StaticOp& op, std::string_view what,
                                u64 traced, u64 expected) {
    const NamedRange* function = file.elf().function_at(file.in_file(op.pc));
    return fmt::format("the {} at {:#x}{} {} {:#x} in the trace, and {:#x} by the ELF",
                       excerpt(op.mnemonic()), op.pc.value,
                       function == nullptr ? "" : " in " + excerpt(demangle(function->name)), what,
                       traced, expected);
}

void require_same_isa(const Records& records, const ElfFile& elf, std::string_view simulated_isa) {
    const Isa* isa = elf.isa();
    const bool is_raw = !records.trace().traits.is_static();
    if (isa == nullptr || (is_raw ? isa->describe == nullptr : isa->decode == nullptr))
        refuse_file(elf, is_raw ? "it is not a RISC-V, x86-64 or Arm program"
                                : "it is not a RISC-V or Alpha program");
    const std::vector<std::string_view> simulated = split(simulated_isa, ' ');
    if (!simulated_isa.empty() && std::ranges::count(simulated, isa->name) == 0)
        refuse_file(elf, fmt::format("it is for {}, and {} was simulated", isa->name,
                                     fmt::join(simulated, " or ")));
}

std::vector<u32> placements_by_op(std::span<const StaticOp> ops,
                                  std::span<const Placement> placements) {
    std::vector<std::vector<u32>> by_space(max_threads);
    for (u32 at = 0; at < placements.size(); ++at)
        for (const u16 space : placements[at].code_spaces) by_space[space].push_back(at);
    std::vector<u32> found;
    found.reserve(ops.size());
    for (const StaticOp& op : ops) {
        const std::vector<u32>& all = by_space[op.module];
        const auto holder = std::ranges::find_if(
            all, [&](u32 at) { return placements[at].file.extent().contains(op.pc); });
        found.push_back(holder != all.end() ? *holder : all.empty() ? no_id : all.front());
    }
    return found;
}

void check_placements(const Records& records, std::span<Placement> placements, Progress& progress) {
    if (placements.empty()) return;
    if (records.trace().traits.shows_encodings) return check_encodings(records.ops(), placements);
    if (!records.trace().traits.describes_ops)
        return check_raw_records(records, placements, progress);
    Checker checker(records, placements);
    run_check(checker, records, placements, progress);
}

}  // namespace cycleprof
