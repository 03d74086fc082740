// A trace of x86 describes its micro-ops itself, so only an instruction's outline is decoded.
#include "isa/x86_64.h"

#include <elf.h>

#include <fmt/format.h>
#include "base/text.h"
#include "isa/assembly.h"
#include "isa/system_calls.h"

namespace cycleprof {
namespace {

std::optional<Decoded> describe(std::string_view code, Address pc, bool /*is_thumb*/) {
    const std::optional<Assembly> assembly = disassemble(Dialect::intel, code, pc);
    if (!assembly) return std::nullopt;
    // Prefixes such as "rep" and "notrack" come first.
    const std::string_view name =
        std::string_view(assembly->mnemonic).substr(assembly->mnemonic.rfind(' ') + 1);
    const std::vector<std::string_view> operands = split_operands(assembly->operands);
    const std::optional<i64> number =
        operands.empty() ? std::nullopt : parse_immediate(operands.back());
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.set_mnemonic(name);
    op.length = assembly->length;
    // These two are the common ones that gem5 runs with no micro-ops.
    op.clobbered = name == "syscall" ? 0x805
                   : name == "cpuid" ? 0xf
                                     : ~(u64{1} << x86_64.stack_pointer);
    op.flow = name == "call"                            ? Flow::call
              : name == "ret"                           ? Flow::ret
              : name == "jmp"                           ? Flow::jump
              : name == "syscall"                       ? Flow::system_call
              : starts_with_one_of(name, {"j", "loop"}) ? Flow::branch
                                                        : Flow::next;
    if (number && op.flow != Flow::next && op.flow != Flow::ret)
        decoded.target = Address{static_cast<u64>(*number)};
    if (is_one_of(name, {"mov", "movabs", "add", "sub", "cmp", "and", "or", "xor", "test"}))
        decoded.immediate = number;
    return decoded;
}

constexpr std::array<Register, 16> in_gdbs_order{0, 3, 2,  1,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};

/// After rip come the flags and segments, the x87 stack, its control words, the xmm registers,
/// their control word, and the upper halves of the ymm registers.
size_t gdb_register_size(u64 number, u8 /*pointer_size*/) {
    return number <= 16                  ? 8
           : number < 24                 ? 4
           : number < 32                 ? 10
           : number < 40 || number == 56 ? 4
                                         : 16;
}

std::string gdb_features(u8 /*pointer_size*/) {
    std::string text;
    const auto add = [&](std::string_view names, unsigned bits, std::string_view type) {
        for (const std::string_view name : split(names, ' '))
            text += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", name, bits, type);
    };
    text += R"(<feature name="org.gnu.gdb.i386.core">)";
    add("rax rbx rcx rdx rsi rdi", 64, "int64");
    add("rbp rsp", 64, "data_ptr");
    add("r8 r9 r10 r11 r12 r13 r14 r15", 64, "int64");
    add("rip", 64, "code_ptr");
    add("eflags cs ss ds es fs gs", 32, "int32");
    add("st0 st1 st2 st3 st4 st5 st6 st7", 80, "i387_ext");
    add("fctrl fstat ftag fiseg fioff foseg fooff fop", 32, "int32");
    text += R"(</feature><feature name="org.gnu.gdb.i386.sse">)";
    constexpr auto views =
        std::to_array<std::tuple<int, const char*, const char*>>({{4, "ieee_single", "float"},
                                                                  {2, "ieee_double", "double"},
                                                                  {16, "int8", "int8"},
                                                                  {8, "int16", "int16"},
                                                                  {4, "int32", "int32"},
                                                                  {2, "int64", "int64"}});
    std::string fields;
    for (const auto& [count, element, name] : views) {
        text +=
            fmt::format(R"(<vector id="v{0}_{2}" type="{1}" count="{0}"/>)", count, element, name);
        fields += fmt::format(R"(<field name="v{0}_{1}" type="v{0}_{1}"/>)", count, name);
    }
    text += R"(<union id="vec128">)" + fields + R"(<field name="uint128" type="uint128"/></union>)";
    for (int number = 0; number < 16; ++number) add(fmt::format("xmm{}", number), 128, "vec128");
    add("mxcsr", 32, "int32");
    text += R"(</feature><feature name="org.gnu.gdb.i386.avx">)";
    for (int number = 0; number < 16; ++number) add(fmt::format("ymm{}h", number), 128, "uint128");
    return text + "</feature>";
}

}  // namespace

constexpr Isa x86_64{.name = "x86-64",
                     .elf_machine = EM_X86_64,
                     .pointer_size = 8,
                     .stack_pointer = 7,
                     .frame_pointer = 6,
                     .return_value = 0,
                     .arguments = {5, 4, 1, 2, 8, 9},
                     .system_call_number = 0,
                     .system_calls = linux_calls::x86_64,
                     .gdb = {.architecture = "i386:x86-64",
                             .count = 73,
                             .pc = 16,
                             .zero = no_register,
                             .first_float = 40,
                             .float_count = 16,
                             .features = gdb_features,
                             .size_of = gdb_register_size,
                             .integers = in_gdbs_order,
                             .first_upper_lanes = 57},
                     .describe = describe,
                     .return_address_size = 8,
                     .system_arguments = std::array<Register, 6>{5, 4, 1, 10, 8, 9}};

}  // namespace cycleprof
