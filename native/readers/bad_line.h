#pragma once

#include "base/error.h"

namespace cycleprof {

/// A complaint about the line being read. The reader's main loop adds the file and line number.
class BadLine : public Error {
public:
    using Error::Error;
};

template <typename... Args>
[[noreturn]] void reject_line(fmt::format_string<Args...> format, Args&&... args) {
    throw BadLine(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace cycleprof
