#pragma once

#include "query/selection.h"

namespace cycleprof {

/// The line `line` of the one source file that answers to `file`; `near` is a PC whose unit
/// settles which, if several do.
SourceLine find_line(const Profile& profile, std::string_view file, u32 line,
                     std::optional<Address> near);

/// The line that holds `pc`, outside system headers if it is inlined from one.
SourceLine line_at(const Profile& profile, Location pc);

/// Whether a place, or one that it is inlined into, is a copy of `line`; and if so, which.
u32 copy_of_line(const Index& index, const SourceLine& line, u32 place);

/// Those of every copy of the line. Fails, with the nearest lines that have some, if it has no
/// code.
std::vector<OpId> ops_of_line(const Profile& profile, const SourceLine& line);

LineReport report_line(Selection& selection, const SourceLine& line);

/// The same, for an instruction that has no line.
LineReport report_instruction(Selection& selection, Location pc);

}  // namespace cycleprof
