#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace cycleprof {

/// A failure that the user can act on. Its text is one line: the cause, and what to do next.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An index whose bytes contradict themselves. It can be rebuilt if its trace still exists.
class DamagedIndex : public Error {
public:
    using Error::Error;
};

/// The user interrupted long work.
class Cancelled : public Error {
public:
    Cancelled() : Error("Interrupted.") {}
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// The system's words for the current `errno`.
std::string system_error_text();

}  // namespace cycleprof
