// How a program is started under our Valgrind tool.
#pragma once

#include "record/process.h"

namespace cycleprof {

/// Valgrind runs this program with it as the first argument, when the recorded one calls `exec`.
inline constexpr std::string_view tool_option = "--tool=cycleprof";

/// Fails with the reason if it was not built.
Path find_valgrind_tool();

/// Why the tool cannot run that file, as a sentence with the cure. Empty if it can.
std::string why_not_recordable(const Path& program);

/// Also puts into the environment what the tool needs there.
Words command_under_tool(const Words& ring_options, const Path& log, const Words& program);

/// For an `exec`: `arguments` start with `tool_option`. Fails if it cannot.
[[noreturn]] void become_valgrind_tool(Words arguments);

}  // namespace cycleprof
