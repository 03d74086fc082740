// What the fuzzer does with an input. The unit tests do the same with each of its findings.
#pragma once

#include <string_view>

#include "base/file.h"
#include "questions.h"

namespace cycleprof::fuzz {

/// An input's first line names an ELF of tests/data, or none. The rest is one of these:
///
/// - A trace, and after each line "--8<-- NAME" a file that lies beside it.
/// - An index, with `checksum_mark` wherever a right checksum is wanted.
/// - Packets of GDB's remote protocol, the first of which starts the line.
/// - A chunk of the recorder's stream. The first line then says how it is timed: "func NAME",
///   "skip", or else whole.
///
/// It may be refused. Any exception that escapes is a defect. `scratch` is an empty folder.
/// Returns whether it was accepted.
bool exercise(std::string_view input, const Path& scratch, Depth depth = Depth::report);

inline constexpr std::string_view checksum_mark = "CHECKSUM";

}  // namespace cycleprof::fuzz
