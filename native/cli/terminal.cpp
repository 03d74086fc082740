#include "terminal.h"

#include <fmt/core.h>
#include <unistd.h>

namespace cycleprof {

Progress::Listener terminal_listener() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return [](const std::string& line) { fmt::print(stderr, "\r{:<60}\r", line); };
}

void print_warnings(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

}  // namespace cycleprof
