#include "analysis/program_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/decoding/decoded_check.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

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
    Instruction instruction;
    size_t source_slot = max_sources;  ///< Of the instruction's first source; none if it is zero.
};

class Checker {
public:
    Checker(const Records& records, const ElfFile& elf, const Isa& isa)
        : ops_(records.ops()),
          elf_(elf),
          isa_(isa),
          bits_(isa.pointer_size * 8U),
          is_gapless_(records.trace().skipped.empty()),
          threads_(records.trace().threads.size()) {
        for (const StaticOp& op : ops_) expectations_.push_back(expect(op));
    }

    void check(const Record& record, const Values& values) {
        const StaticOp& op = ops_[record.op];
        Thread& thread = threads_[op.thread];
        if (!thread.mismatch.empty()) return;
        if (!thread.has_started)
            thread.data_is_initial = thread.starts_at_entry = op.pc == elf_.entry();
        thread.has_started = true;
        check_flow(thread, op);
        check_immediate(thread, record, values);
        if (record.is(Record::has_address)) check_data(thread, record, values);
        if (op.op_class == OpClass::system) note_system_call(thread, op, values);
    }

    [[nodiscard]] std::vector<ThreadMatch> matches() const {
        std::vector<ThreadMatch> matches;
        matches.reserve(threads_.size());
        for (const Thread& thread : threads_)
            matches.push_back({thread.mismatch, thread.starts_at_entry});
        return matches;
    }

private:
    struct Thread {
        std::string mismatch;
        bool has_started = false;
        bool starts_at_entry = false;
        bool data_is_initial = false;  ///< Writable data has changed only by the stores seen.
        IntegerMap<u64> written;       ///< A bit for each byte, by 64-byte piece.
        const StaticOp* jumped_from = nullptr;
        Address target;
        bool may_fall_through = false;
    };

    Expectation expect(const StaticOp& op) {
        std::string& mismatch = threads_[op.thread].mismatch;
        if (!mismatch.empty()) return {};
        const std::optional<u32> word = elf_.instruction_at(op.pc);
        const std::optional<Instruction> decoded = word ? isa_.decode(*word, bits_) : std::nullopt;
        if (!word || !same_mnemonic(op, decoded, isa_)) {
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
        const auto* slot = std::find(op.sources.begin(), op.sources.begin() + op.source_count,
                                     decoded->sources[0]);
        if (decoded->sources[0] == no_register) return {*decoded};
        return {*decoded, static_cast<size_t>(slot - op.sources.begin())};
    }

    void differ(Thread& thread, const StaticOp& op, std::string_view what, u64 traced,
                u64 expected) const {
        if (low_bits(traced, bits_) == low_bits(expected, bits_) || !thread.mismatch.empty())
            return;
        thread.mismatch =
            describe_difference(elf_, op, what, low_bits(traced, bits_), low_bits(expected, bits_));
    }

    void check_flow(Thread& thread, const StaticOp& op) const {
        const StaticOp* from = std::exchange(thread.jumped_from, nullptr);
        if (from == nullptr || !is_gapless_) return;
        if (thread.may_fall_through && op.pc == from->pc + instruction_size) return;
        differ(thread, *from, "goes to", op.pc.value, thread.target.value);
    }

    void check_immediate(Thread& thread, const Record& record, const Values& values) const {
        const StaticOp& op = ops_[record.op];
        const auto& [instruction, slot] = expectations_[record.op];
        if (instruction.effect == Effect::none || (slot < max_sources && !values.has_source(slot)))
            return;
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

    void check_data(Thread& thread, const Record& record, const Values& values) const {
        const StaticOp& op = ops_[record.op];
        const Segment* segment = elf_.segment_at(record.address);
        if (segment == nullptr || (segment->writable && !thread.data_is_initial)) return;
        const u64 offset = record.address - segment->range.start;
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
            expectations_[static_cast<size_t>(&op - ops_.data())].instruction;
        const bool names_the_call = instruction.has_implicit_operands && op.source_count > 0 &&
                                    op.sources[0] == isa_.system_call_number;
        if (!names_the_call) return;
        const SystemCall* call = find_system_call(isa_, values.sources[0]);
        thread.data_is_initial &= call != nullptr && (call->kind == SystemCall::Kind::silent ||
                                                      call->kind == SystemCall::Kind::move_break);
    }

    std::span<const StaticOp> ops_;
    const ElfFile& elf_;
    const Isa& isa_;
    unsigned bits_;
    bool is_gapless_;
    std::vector<Thread> threads_;
    std::vector<Expectation> expectations_;
};

[[noreturn]] void refuse(const ElfFile& elf, std::string_view reason) {
    fail(
        "{} does not match the trace: {}. Was it rebuilt after the simulation? Use the ELF that "
        "ran, or simulate again.",
        elf.path().string(), reason);
}

}  // namespace

std::string describe_difference(const ElfFile& elf, const StaticOp& op, std::string_view what,
                                u64 traced, u64 expected) {
    const NamedRange* function = elf.function_at(op.pc);
    return fmt::format("the {} at {:#x}{} {} {:#x} in the trace, and {:#x} by the ELF",
                       excerpt(op.mnemonic()), op.pc.value,
                       function == nullptr ? "" : " in " + excerpt(demangle(function->name)), what,
                       traced, expected);
}

std::vector<ThreadMatch> check_program(const Records& records, const ElfFile& elf,
                                       std::string_view simulated_isa, Progress& progress) {
    const Isa* isa = elf.isa();
    const bool is_raw = records.trace().needs_decoding;
    if (isa == nullptr || (is_raw ? isa->describe == nullptr : isa->decode == nullptr)) {
        refuse(elf, is_raw ? "it is not a RISC-V, x86-64 or Arm program"
                           : "it is not a RISC-V or Alpha program");
    }
    const std::vector<std::string_view> simulated = split(simulated_isa, ' ');
    if (!simulated_isa.empty() && std::ranges::count(simulated, isa->name) == 0)
        refuse(elf, fmt::format("it is for {}, and {} was simulated", isa->name,
                                fmt::join(simulated, " or ")));

    std::vector<ThreadMatch> threads;
    if (is_raw) {
        threads = check_raw_records(records, elf, progress);
    } else {
        Checker checker(records, elf, *isa);
        threads = run_check(checker, records, progress);
    }
    for (size_t thread = 0; thread < threads.size(); ++thread)
        if (std::ranges::count(records.ops(), thread, &StaticOp::thread) == 0)
            threads[thread].mismatch = "its thread retires nothing";
    if (std::ranges::none_of(threads, [](const ThreadMatch& it) { return it.mismatch.empty(); }))
        refuse(elf, threads.front().mismatch +
                        (records.trace().skipped.empty()
                             ? ""
                             : ". Or the trace is at fault: it has lines that could not be read"));
    return threads;
}

}  // namespace cycleprof
