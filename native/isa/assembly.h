// Instructions as text, from Capstone or from a trace.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/static_op.h"

namespace cycleprof {

enum class Dialect : u8 { intel, a64, a32, thumb };

struct Assembly {
    std::string mnemonic;
    std::string operands;
    u8 length = 0;
};

/// The instruction that `code` starts with; nothing if Capstone does not know it.
std::optional<Assembly> disassemble(Dialect dialect, std::string_view code, Address pc);

/// Splits at the commas that are outside all brackets, and trims the parts.
std::vector<std::string_view> split_operands(std::string_view text);

/// The operands within the brackets or braces that `operand` starts with.
std::vector<std::string_view> inner_operands(std::string_view operand);

/// Reads "12", "#-0x10" and the like.
std::optional<i64> parse_immediate(std::string_view text);

/// The N of "xN" or "vN.4s", if it is below `count`.
std::optional<u8> register_number(std::string_view name, unsigned count);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
bool starts_with_one_of(std::string_view word, std::initializer_list<std::string_view> prefixes);

/// Reads Arm's "lsl #3" or "sxtw #2" into `formula`. False for a modifier that it cannot express.
bool read_modifier(std::string_view text, Formula& formula);

}  // namespace cycleprof
