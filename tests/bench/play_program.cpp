// play_program ELF runs a freestanding RV64I program up to its first system call, and writes the
// log that Onikiri would for a core that runs one instruction at a time. It is a thousand times
// quicker than a simulator, for traces of shapes that no short run has.
#include <fmt/compile.h>
#include <fmt/format.h>

#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "isa/riscv.h"
#include "program/elf_file.h"

namespace cycleprof {
namespace {

using Operation = u64 (*)(u64, u64);

i64 as_signed(u64 value) { return static_cast<i64>(value); }
u64 as_word(u64 value) { return static_cast<u64>(sign_extend(low_bits(value, 32), 32)); }
u64 as_bit(bool is_set) { return is_set ? 1 : 0; }

/// Of an instruction with two sources. A branch's result is whether it is taken.
Operation operation_named(std::string_view name) {
    static const std::map<std::string_view, Operation> operations{
        {"add", [](u64 a, u64 b) { return a + b; }},
        {"addw", [](u64 a, u64 b) { return as_word(a + b); }},
        {"sub", [](u64 a, u64 b) { return a - b; }},
        {"subw", [](u64 a, u64 b) { return as_word(a - b); }},
        {"mul", [](u64 a, u64 b) { return a * b; }},
        {"and", [](u64 a, u64 b) { return a & b; }},
        {"or", [](u64 a, u64 b) { return a | b; }},
        {"xor", [](u64 a, u64 b) { return a ^ b; }},
        {"sltu", [](u64 a, u64 b) { return as_bit(a < b); }},
        {"beq", [](u64 a, u64 b) { return as_bit(a == b); }},
        {"bne", [](u64 a, u64 b) { return as_bit(a != b); }},
        {"blt", [](u64 a, u64 b) { return as_bit(as_signed(a) < as_signed(b)); }},
        {"bge", [](u64 a, u64 b) { return as_bit(as_signed(a) >= as_signed(b)); }},
        {"bltu", [](u64 a, u64 b) { return as_bit(a < b); }},
        {"bgeu", [](u64 a, u64 b) { return as_bit(a >= b); }}};
    const auto found = operations.find(name);
    return found == operations.end() ? nullptr : found->second;
}

struct Op {
    Instruction instruction;
    MnemonicTraits traits;
    Operation operation;
    std::string_view op_class;
    std::vector<Register> sources;  ///< In Onikiri's order.
    std::string label;
};

Op describe(const ElfFile& elf, Address pc) {
    const Instruction instruction = riscv64.decode(elf.instruction_at(pc).value(), 64).value();
    Op op{instruction, find_riscv_mnemonic(instruction.mnemonic).value(),
          operation_named(instruction.mnemonic), "iALU"};
    const bool has_result = instruction.result != no_register;
    if (op.traits.access != Access::none) op.op_class = has_result ? "iLD" : "iST";
    if (op.traits.flow == Flow::branch) op.op_class = "iBC";
    if (op.traits.flow == Flow::jump)
        op.op_class = has_result ? "CALL" : instruction.sources[0] == 1 ? "RET" : "iJUMP";
    op.sources = {instruction.sources[0], instruction.sources[1]};
    if (op.traits.access == Access::store) std::swap(op.sources[0], op.sources[1]);
    std::erase(op.sources, no_register);
    op.label = fmt::format(
        "{:x} {}{}({}{})", pc.value, has_result ? fmt::format("r{} = ", instruction.result) : "",
        instruction.mnemonic, op.sources.empty() ? "" : "r", fmt::join(op.sources, ", r"));
    return op;
}

class Player {
public:
    explicit Player(const ElfFile& elf) : elf_(elf), pc_(elf.entry()) {
        registers_[riscv64.stack_pointer] = u64{0x7fff} << 32;
    }

    void play() {
        fmt::print("Kanata\t0004\nC=\t0\n");
        for (u64 id = 0;; ++id) {
            auto found = ops_.find(pc_.value);
            if (found == ops_.end()) found = ops_.emplace(pc_.value, describe(elf_, pc_)).first;
            if (found->second.instruction.has_implicit_operands) return flush();
            step(id, found->second);
            if (text_.size() >= size_t{1} << 16) flush();
        }
    }

private:
    static constexpr u64 line_size = 64;
    using Line = std::array<char, line_size>;

    void flush() {
        fmt::print("{}", std::string_view(text_.data(), text_.size()));
        text_.clear();
    }

    char* bytes_at(u64 address) {
        const auto [line, added] = memory_.try_emplace(address / line_size);
        for (u64 at = 0; added && at < line_size; at += 8)
            elf_.bytes_at({address / line_size * line_size + at}).copy(&line.value()[at], 8);
        return &line.value()[address % line_size];
    }

    /// Returns the result, and moves the PC.
    u64 execute(const Op& op) {
        const Instruction& it = op.instruction;
        const u64 first = registers_[it.sources[0]];
        const u64 second = registers_[it.sources[1]];
        const auto immediate = static_cast<u64>(it.immediate);
        const Address pc = std::exchange(pc_, pc_ + 4);
        u64 loaded = 0;
        switch (it.effect) {
            case Effect::access:
                if (op.traits.access == Access::store)
                    std::memcpy(bytes_at(first + immediate), &second, op.traits.access_size);
                std::memcpy(&loaded, bytes_at(first + immediate), op.traits.access_size);
                return it.mnemonic.ends_with('u')
                           ? loaded
                           : static_cast<u64>(sign_extend(loaded, op.traits.access_size * 8U));
            case Effect::branch:
                if (op.operation(first, second) != 0) pc_ = pc + immediate;
                return 0;
            case Effect::jump: return std::exchange(pc_, pc + immediate).value;
            case Effect::jump_register: return std::exchange(pc_, {first + immediate}).value;
            case Effect::none:
                if (op.operation == nullptr) fail("Cannot run {}.", op.label);
                return op.operation(first, second);
            default: return evaluate(it, pc, first).value();
        }
    }

    u64 latency_of(const Op& op, u64 address) {
        if (op.traits.access == Access::none) return 1;
        const u64 line = address / line_size;
        const bool hits = std::exchange(cache_[line % cache_.size()], line) == line;
        return hits || op.traits.access == Access::store ? 3 : 100;
    }

    void step(u64 id, const Op& op) {
        const Instruction& it = op.instruction;
        const u64 address = registers_[it.sources[0]] + static_cast<u64>(it.immediate);
        const u64 result = execute(op);
        const fmt::format_int digits(id);
        const std::string_view name(digits.data(), digits.size());
        const fmt::appender out(text_);
        fmt::format_to(out,
                       FMT_COMPILE("I\t{0}\t0\t0\nL\t{0}\t0\t{1}\nS\t{0}\t0\tRn\nS\t{0}\t0\tD\n"
                                   "S\t{0}\t0\tSlc\nS\t{0}\t0\tX\nC\t{2}\nS\t{0}\t0\tWb\n"
                                   "S\t{0}\t0\tCm\nL\t{0}\t1\t"),
                       name, op.label, latency_of(op, address));
        if (it.result != no_register) fmt::format_to(out, FMT_COMPILE("p1:{:#x} = "), result);
        fmt::format_to(out, FMT_COMPILE("{}( "), op.op_class);
        for (const Register& source : op.sources)
            fmt::format_to(out, FMT_COMPILE("{}p2:{:#x}"), &source == op.sources.data() ? "" : ", ",
                           registers_[source]);
        text_.append(std::string_view(" )"));
        if (op.traits.access != Access::none)
            fmt::format_to(out, FMT_COMPILE(" [addr: {:#x}]"), address);
        fmt::format_to(out, FMT_COMPILE("\nR\t{}\t0\t0\n"), name);
        if (it.result != no_register) registers_[it.result] = result;
    }

    const ElfFile& elf_;
    Address pc_;
    std::array<u64, register_count> registers_{};
    IntegerMap<Line> memory_;
    IntegerMap<Op> ops_;
    std::array<u64, 512> cache_{};
    fmt::memory_buffer text_;
};

}  // namespace
}  // namespace cycleprof

int main(int count, char** arguments) {
    try {
        if (count != 2) throw std::invalid_argument("usage: play_program ELF");
        cycleprof::Player(cycleprof::ElfFile(arguments[1])).play();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
