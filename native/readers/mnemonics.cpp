#include "readers/mnemonics.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/text.h"
#include "isa/assembly.h"
#include "isa/riscv.h"

namespace cycleprof {
namespace {

/// "c_ldsp" is "ld", and "amoswap_w_aq[l]" is "amoswap.w".
std::optional<MnemonicTraits> riscv_traits(std::string name) {
    std::ranges::replace(name, '_', '.');
    name.erase(std::min(name.find('['), name.size()));
    if (name.starts_with("c.")) name.erase(0, 2);
    for (const std::string_view suffix : {"sp", ".aqrl", ".rl", ".aq"})
        if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
    return find_riscv_mnemonic(name);
}

std::string mnemonic_of(std::string_view text) {
    text = trim(text);
    std::string name(text.substr(0, text.find_first_of(" \t")));
    for (char& letter : name)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return name;
}

Flow flow_of(std::string_view name, std::string_view operands) {
    if (name.starts_with("c_") || name.starts_with("c.")) name.remove_prefix(2);
    if (is_one_of(name, {"ecall", "svc", "syscall"})) return Flow::system_call;
    const std::string_view stem = name.substr(0, name.find('.'));
    const bool is_no_branch =
        starts_with_one_of(stem, {"bic", "bif", "bit", "bf", "bs", "bti", "bk", "brk", "bcl", "bca",
                                  "bext", "binv", "brev"});
    if (is_one_of(name, {"ret", "mret", "sret"})) return Flow::ret;
    if (is_one_of(stem, {"bl", "blr", "blx", "call"})) return Flow::call;
    // RISC-V's calls and returns are jumps, told by their link register.
    const bool links = starts_with_one_of(operands, {"ra,", "x1,"}) ||
                       operands.find(',') == std::string_view::npos;
    if (is_one_of(name, {"jal", "jalr"}) && links) return Flow::call;
    if (is_one_of(name, {"jr", "jalr", "bx"}) &&
        (is_one_of(operands, {"ra", "lr"}) || operands.ends_with("(ra)") ||
         operands.find(", ra,") != std::string_view::npos))
        return Flow::ret;
    if (is_one_of(stem, {"j", "jr", "jal", "jalr", "tail", "br", "bx", "tbb", "tbh"}) ||
        (operands.starts_with("pc,") && !name.starts_with("st")))
        return Flow::jump;
    if ((stem.starts_with('b') && !is_no_branch) || is_one_of(stem, {"cbz", "cbnz", "tbz", "tbnz"}))
        return Flow::branch;
    return Flow::next;
}

}  // namespace

bool is_riscv_disassembly(std::string_view text) {
    std::string name = mnemonic_of(text);
    if (riscv_traits(name)) return true;
    std::ranges::replace(name, '_', '.');
    if (name.starts_with("c.")) name.erase(0, 2);
    // The assembler's own names, none of which is an access.
    return starts_with_one_of(name, {"csr", "fence", "sfence.", "addi4spn", "addi16sp"}) ||
           is_one_of(name, {"li",     "mv",    "nop",    "not",    "neg",    "negw",  "sext.w",
                            "zext.b", "seqz",  "snez",   "sltz",   "sgtz",   "beqz",  "bnez",
                            "blez",   "bgez",  "bltz",   "bgtz",   "bgt",    "ble",   "bgtu",
                            "bleu",   "j",     "jr",     "ret",    "mret",   "sret",  "wfi",
                            "fmv.s",  "fmv.d", "fabs.s", "fabs.d", "fneg.s", "fneg.d"});
}

StaticOp op_from_disassembly(std::string_view text) {
    std::string name = mnemonic_of(text);
    const std::string_view operands = trim(trim(text).substr(name.size()));
    StaticOp op{.flow = flow_of(name, operands), .is_raw = true};
    if (const std::optional<MnemonicTraits> traits = riscv_traits(name)) {
        op.access = traits->access;
        op.access_size = traits->access_size;
        op.flops = traits->flops;
        std::ranges::replace(name, '_', '.');
    } else if (starts_with_one_of(name, {"ld", "vl", "mem_neon_uopld"})) {
        op.access = Access::load;
    } else if (starts_with_one_of(name, {"st", "vst", "vse", "mem_neon_uopst"}) &&
               !name.starts_with("vset") && !name.starts_with("vsel")) {
        op.access = Access::store;
    } else {
        op.flops_vary =
            starts_with_one_of(name, {"f", "v"}) &&
            !starts_with_one_of(name, {"fence", "fmov", "fmv", "fcvt", "vset", "vmv"}) &&
            (name[0] == 'f' || name[1] == 'f' || operands.find('(') == std::string::npos);
    }
    op.set_mnemonic(name);
    op.op_class = op.access == Access::store     ? OpClass::store
                  : op.access != Access::none    ? OpClass::load
                  : op.flow == Flow::system_call ? OpClass::system
                  : op.flow != Flow::next        ? OpClass::branch
                                                 : OpClass::other;
    return op;
}

}  // namespace cycleprof
