// Lines of text, from a file or from a perf that we run.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "input/text_input.h"

namespace cycleprof::perf {

class Lines {
public:
    /// `input.head` has been called.
    Lines(TextInput& input, Progress& progress) : input_(input), progress_(progress) {}

    /// The next line without its end, until `peek` is called after a `drop`. Nothing at the end.
    std::optional<std::string_view> peek();
    void drop();

    [[nodiscard]] u64 number() const { return number_; }
    /// The text ended within a line, which is left out.
    [[nodiscard]] bool was_cut() const { return was_cut_ || input_.was_cut_short(); }

private:
    TextInput& input_;
    Progress& progress_;
    TextChunk chunk_;
    std::string_view rest_;
    u64 number_ = 1;
    bool was_cut_ = false;
};

/// `$CYCLEPROF_PERF`, or else "perf".
std::string perf_command();

/// A running perf. It changes no signal's handler, since it may be started inside GDB.
class Tool {
public:
    Tool(std::vector<std::string> arguments, Progress& progress);
    Tool(const Tool&) = delete;
    Tool& operator=(const Tool&) = delete;
    ~Tool();

    /// Its output. The first call waits for some.
    Lines& lines();
    /// Call it when the output has ended. Nothing if it succeeded, else its last words.
    std::optional<std::string> failure();

private:
    File start(std::vector<std::string> words);

    Progress& progress_;
    pid_t id_ = 0;
    File errors_;
    TextInput output_;
    std::optional<Lines> lines_;
};

}  // namespace cycleprof::perf
