#include "grammar.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "isa/assembly.h"

namespace cycleprof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OptionGrammar, names, value, help, is_required, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommandGrammar, name, help, footer, operands, options)

namespace {

constexpr auto file_values = std::to_array<std::string_view>({"FILE", "INDEX", "ELF", "PATH"});

const OptionGrammar* option_with_value(const CommandGrammar& command, std::string_view name) {
    for (const OptionGrammar& option : command.options)
        if (!option.value.empty() && std::ranges::count(option.names, name) != 0) return &option;
    return nullptr;
}

std::string offer(std::string_view word, std::string_view meaning, std::string_view start) {
    return word.starts_with(start) ? fmt::format("{}\t{}\n", word, meaning) : "";
}

std::string offer_options(const CommandGrammar& command, std::string_view start) {
    std::string offers = "words\n";
    for (const OptionGrammar& option : command.options)
        for (const std::string& name : option.names) offers += offer(name, option.help, start);
    return offers;
}

std::string offer_values(const OptionGrammar& option, std::string_view start) {
    const std::string_view value = option.value;
    if (value == "DIR") return "folders\n";
    if (std::ranges::count(file_values, value.substr(0, value.find('.'))) != 0) return "files\n";
    std::string offers = "words\n";
    if (const std::vector<std::string_view> choices = split(value, '|'); choices.size() > 1)
        for (const std::string_view choice : choices) offers += offer(choice, "", start);
    return offers;
}

/// `before` is what lies between the command's name and the word that is being typed.
std::string offer_within(const CommandGrammar& command, const std::vector<std::string>& before,
                         std::string_view start) {
    const bool runs_program = !command.operands.empty() && command.operands[0].value == "PROGRAM";
    size_t operands = 0;
    bool has_options = true;
    for (size_t at = 0; at < before.size() && has_options; ++at) {
        if (const OptionGrammar* option = option_with_value(command, before[at])) {
            if (++at == before.size()) return offer_values(*option, start);
        } else if (before[at] == "--") {
            has_options = false;
            operands += before.size() - at - 1;
        } else if (!before[at].starts_with('-')) {
            // GDB's own options follow the operands.
            has_options = command.name != "gdb";
            ++operands;
        }
    }
    // A compiler's arguments are not in the grammar.
    const bool takes_files =
        !command.operands.empty() || is_one_of(command.name, {"cc", "top", "why", "line", "var"});
    if (has_options && (start.starts_with('-') || !takes_files)) {
        const size_t equals = start.find('=');
        const OptionGrammar* option = option_with_value(command, start.substr(0, equals));
        return option != nullptr && equals != std::string_view::npos
                   ? offer_values(*option, start.substr(equals + 1))
                   : offer_options(command, start);
    }
    return runs_program && operands == 0 ? "programs\n" : "files\n";
}

}  // namespace

std::string as_json(const Grammar& grammar) {
    return nlohmann::json{{"program", grammar.program}, {"commands", grammar.commands}}.dump() +
           "\n";
}

std::string completions(const Grammar& grammar, std::vector<std::string> typed) {
    std::string start;
    if (!typed.empty()) {
        start = typed.back();
        typed.pop_back();
    }
    if (typed.empty() && start.starts_with('-')) return offer_options(grammar.program, start);
    std::string offers = "words\n";
    for (const CommandGrammar& command : grammar.commands) {
        if (typed.empty()) {
            offers += offer(command.name, command.help, start);
        } else if (typed.front() == command.name) {
            return offer_within(command, {typed.begin() + 1, typed.end()}, start);
        }
    }
    return offers;
}

}  // namespace cycleprof
