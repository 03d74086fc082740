#include "isa/assembly.h"

#include <capstone/capstone.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

class Engine {
public:
    explicit Engine(Dialect dialect) {
        const cs_arch architecture = dialect == Dialect::intel ? CS_ARCH_X86
                                     : dialect == Dialect::a64 ? CS_ARCH_ARM64
                                                               : CS_ARCH_ARM;
        const cs_mode mode = dialect == Dialect::intel   ? CS_MODE_64
                             : dialect == Dialect::thumb ? CS_MODE_THUMB
                                                         : CS_MODE_ARM;
        if (const cs_err error = cs_open(architecture, mode, &handle_); error != CS_ERR_OK)
            fail("Capstone cannot decode this instruction set: {}.", cs_strerror(error));
    }
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine() { cs_close(&handle_); }

    [[nodiscard]] std::optional<Assembly> read(std::string_view code, Address pc) const {
        cs_insn* found = nullptr;
        if (cs_disasm(handle_, reinterpret_cast<const u8*>(code.data()), code.size(), pc.value, 1,
                      &found) == 0)
            return std::nullopt;
        Assembly assembly{found->mnemonic, found->op_str, static_cast<u8>(found->size)};
        cs_free(found, 1);
        return assembly;
    }

private:
    csh handle_ = 0;
};

}  // namespace

std::optional<Assembly> disassemble(Dialect dialect, std::string_view code, Address pc) {
    constexpr size_t longest_instruction = 15;
    return Engine(dialect).read(code.substr(0, longest_instruction), pc);
}

std::vector<std::string_view> split_operands(std::string_view text) {
    std::vector<std::string_view> parts;
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at <= text.size(); ++at) {
        const char letter = at < text.size() ? text[at] : ',';
        if (letter == '[' || letter == '{' || letter == '(') ++depth;
        if (letter == ']' || letter == '}' || letter == ')') --depth;
        if (letter != ',' || (depth > 0 && at < text.size())) continue;
        if (const std::string_view part = trim(text.substr(start, at - start)); !part.empty())
            parts.push_back(part);
        start = at + 1;
    }
    return parts;
}

std::vector<std::string_view> inner_operands(std::string_view operand) {
    if (operand.empty()) return {};
    return split_operands(operand.substr(1, operand.find_first_of("]}") - 1));
}

std::optional<i64> parse_immediate(std::string_view text) {
    if (text.starts_with('#')) text.remove_prefix(1);
    const bool is_negative = text.starts_with('-');
    if (is_negative) text.remove_prefix(1);
    const auto size =
        text.starts_with("0x") ? parse_integer<u64>(text.substr(2), 16) : parse_integer<u64>(text);
    if (!size) return std::nullopt;
    return static_cast<i64>(is_negative ? 0 - *size : *size);
}

std::optional<u8> register_number(std::string_view name, unsigned count) {
    if (name.empty()) return std::nullopt;
    const auto number = parse_integer<u8>(name.substr(1, name.find_first_of(".[!") - 1));
    return number && *number < count ? number : std::nullopt;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool starts_with_one_of(std::string_view word, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view it) { return word.starts_with(it); });
}

bool read_modifier(std::string_view text, Formula& formula) {
    const size_t blank = std::min(text.find(' '), text.size());
    const std::string_view kind = text.substr(0, blank);
    const auto amount = blank == text.size() ? 0 : parse_immediate(text.substr(blank + 1));
    if (!amount || *amount < 0 || *amount >= formula.bits) return false;
    formula.shift_amount = static_cast<u8>(*amount);
    if (kind.size() == 4 && kind.substr(1, 2) == "xt") {
        const size_t width = std::string_view("bhwx").find(kind[3]);
        if (width == std::string_view::npos) return false;
        formula.extend_bits = static_cast<u8>(8U << width);
        formula.extends_sign = kind[0] == 's';
        return true;
    }
    if (kind == "lsr") formula.shift = Operation::shift_right;
    if (kind == "asr") formula.shift = Operation::shift_right_signed;
    return is_one_of(kind, {"lsl", "lsr", "asr"});
}

}  // namespace cycleprof
