#include "readers/onikiri/op_text.h"

#include <algorithm>

#include "isa/isa.h"
#include "readers/cursor.h"

namespace cycleprof::onikiri {
namespace {

struct ClassName {
    std::string_view name;
    OpClass op_class;
    Flow flow = Flow::next;
};

constexpr auto class_names = std::to_array<ClassName>({
    {"CALL", OpClass::jump, Flow::call},
    {"CALL_JUMP", OpClass::jump, Flow::call},
    {"RET", OpClass::jump, Flow::ret},
    {"RETC", OpClass::branch, Flow::branch},
    {"iBC", OpClass::branch, Flow::branch},
    {"fBC", OpClass::float_branch, Flow::branch},
    {"iBU", OpClass::jump, Flow::jump},
    {"iJUMP", OpClass::jump, Flow::jump},
    {"iLD", OpClass::load},
    {"iST", OpClass::store},
    {"fLD", OpClass::float_load},
    {"fST", OpClass::float_store},
    {"iIMM", OpClass::integer},
    {"iMOV", OpClass::integer},
    {"iALU", OpClass::integer},
    {"iBYTE", OpClass::integer},
    {"iSFT", OpClass::shift},
    {"iMUL", OpClass::multiply},
    {"iDIV", OpClass::divide},
    {"fMOV", OpClass::float_move},
    {"fNEG", OpClass::float_move},
    {"fADD", OpClass::float_add},
    {"fMUL", OpClass::float_multiply},
    {"fDIV", OpClass::float_divide},
    {"fCONV", OpClass::float_convert},
    {"fELEM", OpClass::float_root},
    {"ifCONV", OpClass::transfer},
    {"syscall", OpClass::system},
    {"syscall_branch", OpClass::system},
    {"ADDR", OpClass::address},
    {"iNOP", OpClass::nop},
    {"fNOP", OpClass::nop},
});

ClassName find_class(std::string_view name) {
    const auto* found = std::ranges::find(class_names, name, &ClassName::name);
    return found == class_names.end() ? ClassName{name, OpClass::other} : *found;
}

bool starts_item(const LineCursor& cursor, char prefix) {
    const std::string_view rest = cursor.rest();
    return rest.size() > 1 && rest[0] == prefix && rest[1] >= '0' && rest[1] <= '9';
}

/// Reads "r1".
bool read_item(LineCursor& cursor, Register& name) {
    u64 number = 0;
    const bool is_read = cursor.take("r") && cursor.number(number) && number < register_count;
    name = static_cast<Register>(number);
    return is_read;
}

/// Reads "p1:0x5".
bool read_item(LineCursor& cursor, u64& value) {
    cursor.until(':');
    return cursor.take(":0x") && cursor.number<16>(value);
}

/// Reads items with ", " between them. There may be none.
template <typename Item, size_t most>
bool read_list(LineCursor& cursor, std::array<Item, most>& items, u8& count) {
    constexpr char prefix = std::is_same_v<Item, Register> ? 'r' : 'p';
    if (!starts_item(cursor, prefix)) return true;
    do {
        if (count == most || !starts_item(cursor, prefix) || !read_item(cursor, items[count]))
            return false;
        ++count;
    } while (cursor.take(", "));
    return true;
}

/// Reads "X = ", "(X, Y) = " or nothing.
template <typename Item, size_t size>
bool read_results(LineCursor& cursor, std::array<Item, size>& items, u8& count) {
    const bool several = cursor.take("(");
    if (!read_list(cursor, items, count) || (several && !cursor.take(")"))) return false;
    return count == 0 || (count <= max_results && (cursor.take(" = ") || cursor.take("= ")));
}

/// The instruction set manual's name for what Onikiri prints.
std::string_view standard_mnemonic(std::string_view printed) {
    printed = printed.substr(0, printed.find('/'));  // A rounding or trapping mode.
    if (printed == "mv") return "addi";
    if (printed == "j") return "jal";
    if (printed == "mulhus") return "mulhsu";
    return printed;
}

/// The class of an op whose detail is missing, as far as its label tells.
std::string_view guess_class(const StaticOp& op, const MnemonicTraits& traits) {
    const std::string_view name = op.mnemonic();
    if (traits.access == Access::load)
        return op.result_count != 0 && op.results[0] >= first_float_register ? "fLD" : "iLD";
    if (traits.access == Access::store)
        return op.source_count > 1 && op.sources[0] >= first_float_register ? "fST" : "iST";
    if (traits.flow == Flow::branch) return "iBC";
    if (traits.flow == Flow::jump)
        return name == "br" ? "iBU" : op.result_count != 0 ? "CALL" : "iJUMP";
    if (name == "ecall" || name == "callsys" || name.starts_with("csr") ||
        traits.access == Access::atomic)
        return "syscall";
    if (name.ends_with("nop")) return "iNOP";
    return op.result_count != 0 && op.results[0] >= first_float_register ? "fADD"
           : name.starts_with("div") || name.starts_with("rem")          ? "iDIV"
                                                                         : "iALU";
}

Access access_of(OpClass op_class, const MnemonicTraits& traits) {
    if (op_class == OpClass::load || op_class == OpClass::float_load) return Access::load;
    if (op_class == OpClass::store || op_class == OpClass::float_store) return Access::store;
    return traits.access == Access::atomic ? Access::atomic : Access::none;
}

}  // namespace

[[gnu::flatten]] std::optional<Detail> parse_detail(std::string_view text) {
    LineCursor cursor(text);
    Detail detail;
    if (!read_results(cursor, detail.values.results, detail.result_count)) return std::nullopt;
    detail.op_class = cursor.until('(');
    if (!cursor.take("( ") || !read_list(cursor, detail.values.sources, detail.source_count) ||
        !cursor.take(" )"))
        return std::nullopt;
    if (cursor.take(" [addr: 0x")) {
        Address address;
        if (!cursor.number<16>(address.value) || !cursor.take("]")) return std::nullopt;
        if (address.value != ~u64{0}) detail.address = address;
    }
    detail.values.known = static_cast<u8>(((1U << detail.result_count) - 1) |
                                          ((1U << detail.source_count) - 1) << max_results);
    return cursor.at_end() ? std::optional(detail) : std::nullopt;
}

std::optional<StaticOp> parse_label(std::string_view label, std::string_view op_class) {
    LineCursor cursor(label);
    StaticOp op;
    if (!cursor.number<16>(op.pc.value) || !cursor.take(" ") ||
        !read_results(cursor, op.results, op.result_count))
        return std::nullopt;
    const std::string_view mnemonic = standard_mnemonic(cursor.until('('));
    if (!cursor.take("(") || !read_list(cursor, op.sources, op.source_count) || !cursor.take(")"))
        return std::nullopt;
    mnemonic.copy(op.mnemonic_letters.data(), op.mnemonic_letters.size());

    const MnemonicTraits traits = find_mnemonic(mnemonic).value_or(MnemonicTraits{});
    const ClassName kind = find_class(op_class.empty() ? guess_class(op, traits) : op_class);
    const bool calls_system =
        op_class == "syscall_branch" && (mnemonic == "ecall" || mnemonic == "callsys");
    op.op_class = kind.op_class;
    op.flow = calls_system ? Flow::system_call : kind.flow;
    op.access = access_of(kind.op_class, traits);
    op.access_size = op.access == Access::none ? 0 : traits.access_size;
    op.flops = traits.flops;
    return op;
}

u8 scratch_values(const StaticOp& op) {
    // The micro-ops of `ecall` chain through a7, and on RV32 leave a host pointer in it.
    if (op.mnemonic() != "ecall") return 0;
    const u8 result = op.flow == Flow::system_call ? 0 : Values::result_bit(0);
    return result | (op.micro_op == 0 ? 0 : Values::source_bit(0));
}

OpClass op_class_named(std::string_view name) { return find_class(name).op_class; }

}  // namespace cycleprof::onikiri
