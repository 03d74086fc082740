#pragma once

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

Listing list_source(Selection& selection, const SourceLine& line, ListExtent extent);

struct Disassembly {
    Coverage coverage;
    std::vector<CodeRow> instructions;
};

/// The line of an instruction that the index may not have, outside system headers if it can be.
Source source_at(const Profile& profile, Location pc);

/// A row for each of `pcs`, whether it ran or not.
Disassembly list_instructions(Selection& selection, const std::vector<Address>& pcs);

std::vector<OpId> ops_in(const Index& index, CodeSpan code);

/// The code of the functions that these ops are in, or, if that is long, the parts around the ops.
std::vector<CodeSpan> code_around(const Profile& profile, const std::vector<OpId>& ops);

/// All compiled parts of these routines, and the parts of others that they are inlined into.
std::vector<CodeSpan> code_of(const Profile& profile, const std::vector<u32>& routines);

}  // namespace cycleprof
