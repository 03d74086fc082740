#include "query/names.h"
#include "program/elf_file.h"

namespace cycleprof {
namespace {

/// Whether `name` goes on from here with the symbol of an operator, such as the < of operator<.
bool follows_operator(std::string_view before) {
    return before.ends_with("operator") || before.ends_with("operator<");
}

}  // namespace

std::string without_template_arguments(std::string_view name) {
    std::string plain;
    int depth = 0;
    for (const char letter : name) {
        depth += letter == '<' && (depth > 0 || !follows_operator(plain)) ? 1 : 0;
        if (depth == 0) plain += letter;
        depth -= letter == '>' && depth > 0 ? 1 : 0;
    }
    return plain;
}

std::string plain_function_name(std::string_view name) {
    const size_t last = name.rfind(')');
    if (last == std::string_view::npos) return std::string(name.substr(0, name.find('.', 1)));
    size_t end = last;
    for (int depth = 1; depth > 0 && end > 0;) {
        --end;
        depth += name[end] == ')' ? 1 : name[end] == '(' ? -1 : 0;
    }
    if (end == 0 || name.substr(0, end).ends_with("operator")) return std::string(name);
    name = name.substr(0, end);
    // Only a template's symbol has a return type.
    if (!name.ends_with('>') || name.find("operator") != std::string_view::npos)
        return std::string(name);
    int depth = 0;
    for (size_t at = name.size(); at-- > 0;) {
        depth += name[at] == '>' || name[at] == ')'   ? 1
                 : name[at] == '<' || name[at] == '(' ? -1
                                                      : 0;
        if (depth == 0 && name[at] == ' ') return std::string(name.substr(at + 1));
    }
    return std::string(name);
}

bool symbol_answers_to(const std::string& symbol, std::string_view name) {
    const std::string bare = symbol.substr(0, symbol.find('@'));
    if (bare == name) return true;
    if (bare.find(".cold") != std::string::npos) return false;
    const std::string signature = demangle(bare);
    std::string plain = plain_function_name(signature);
    constexpr size_t rust_hash = 19;
    constexpr std::string_view in_module = "_MOD_";
    if (plain.size() > rust_hash && plain.compare(plain.size() - rust_hash, 3, "::h") == 0)
        plain.resize(plain.size() - rust_hash);
    if (const size_t at = plain.find(in_module); plain.starts_with("__") && at != std::string::npos)
        plain = plain.replace(at, in_module.size(), "::").substr(2);
    return signature == name || answers_to(plain, name) || plain == std::string(name) + '_';
}

bool answers_to(const std::string& qualified, std::string_view name) {
    const std::string last_part = "::" + std::string(name);
    const auto ends_in_it = [&](const std::string& full) {
        return full == name || full.ends_with(last_part);
    };
    return ends_in_it(qualified) || ends_in_it(without_template_arguments(qualified));
}

}  // namespace cycleprof
