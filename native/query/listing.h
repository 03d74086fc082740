#pragma once

#include <functional>
#include <map>
#include <set>

#include "query/selection.h"

namespace cycleprof {

struct ListedLine {
    enum class State : u8 { no_code, removed, not_run, ran };

    u32 line = 0;
    State state = State::no_code;
    Cost cost;  ///< With the code that is inlined into it.
    u64 executions = 0;
};

struct Listing {
    Coverage coverage;
    Source source;  ///< The line that was asked for.
    std::vector<ListedLine> lines;
};

/// What to list beside one line.
struct ListExtent {
    std::optional<u32> last;      ///< From that line to this one.
    bool whole_function = false;  ///< Else, its function if that is short, or the lines around it.
};

/// The lines to list, as the line table has them: none has run.
std::vector<ListedLine> blank_lines(const Profile& profile, const SourceLine& line,
                                    ListExtent extent);

/// Finds the lines of a listing that an op counts for: its own, and those that it is inlined into.
class LineFinder {
public:
    LineFinder(const Index& index, const SourceLine& line, const std::vector<ListedLine>& lines);

    /// By their positions in the listing, each with its innermost copy that has the op. A recursion
    /// may be inlined into itself, and its line still counts once.
    [[nodiscard]] std::map<u32, u32> lines_of(OpId op) const;

private:
    const Index& index_;
    std::vector<bool> is_listed_file_;
    u32 first_;
    size_t count_;
};

Listing list_source(Selection& selection, const SourceLine& line, ListExtent extent);

struct CodeToList {
    std::vector<CodeSpan> spans;
    std::map<Location, std::string> texts;  ///< Of the instructions there that have been decoded.
    std::set<Location> asked;
};

/// What a disassembly has of an instruction, apart from its place and its figures.
struct InstructionMarks {
    std::optional<std::string> text;
    bool is_asked = false;
    bool is_after_gap = false;  ///< Code is left out before it.
};

/// The instructions to list: those with a text, and those of the ops in the spans that `counts`.
std::map<Location, InstructionMarks> blank_instructions(const Index& index, const CodeToList& code,
                                                        const std::function<bool(OpId)>& counts);

struct Disassembly {
    Coverage coverage;
    std::vector<std::pair<CodeRow, InstructionMarks>> instructions;
};

/// The line of an instruction that the index may not have, outside system headers if it can be.
Source source_at(const Profile& profile, Location pc);

/// A row for each instruction, whether it ran or not.
Disassembly list_instructions(Selection& selection, const CodeToList& code);

std::vector<OpId> ops_in(const Index& index, CodeSpan code);

/// The code of the functions that these ops are in, or, if that is long, the parts around the ops.
std::vector<CodeSpan> code_around(const Profile& profile, const std::vector<OpId>& ops);

/// All compiled parts of these routines, and the parts of others that they are inlined into.
std::vector<CodeSpan> code_of(const Profile& profile, const std::vector<u32>& routines);

}  // namespace cycleprof
