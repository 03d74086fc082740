#pragma once

#include <string>
#include <vector>

namespace cycleprof {

// The command line as the parser knows it. The man page and the shells' completion come from this,
// so they cannot fall behind it.

struct OptionGrammar {
    std::vector<std::string> names;  ///< With their dashes; none for an operand.
    std::string value;               ///< "FILE", or choices as "a|b". Empty for a flag.
    std::string help;
    bool is_required = false;
    bool repeats = false;  ///< Of an operand.
};

struct CommandGrammar {
    std::string name, help, footer;
    std::vector<OptionGrammar> operands, options;
};

struct Grammar {
    CommandGrammar program;
    std::vector<CommandGrammar> commands;
};

std::string as_json(const Grammar& grammar);

/// What the last of `typed`, which may be empty, could become. The first line is "files", "folders"
/// or "programs" for the shell to look those up. Or it is "words", and each further line has a
/// word, a tab and its meaning.
std::string completions(const Grammar& grammar, std::vector<std::string> typed);

}  // namespace cycleprof
