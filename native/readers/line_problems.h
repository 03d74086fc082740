#pragma once

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "input/text_input.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// Puts line numbers on the lines that a reader skips or refuses. Lines are given by any offset
/// within them, in the chunk that is being consumed.
class LineProblems {
public:
    LineProblems(std::string file, TraceInfo& info) : file_(std::move(file)), info_(info) {}

    void skip(const char* problem, const TextChunk& chunk, size_t offset) {
        TraceInfo::SkippedLines& skipped = info_.skipped[problem];
        if (skipped.count++ != 0) return;
        skipped.first_line = line_of(chunk, offset);
        // A line of the program's own output is no clue to the trace's dialect.
        const bool is_foreign = std::string_view(problem).starts_with("that are no");
        if (!first_.empty() && (is_foreign || !first_is_foreign_)) return;
        const std::string_view text = chunk.text();
        const size_t start = text.substr(0, offset).rfind('\n') + 1;
        first_is_foreign_ = is_foreign;
        first_ =
            fmt::format("{}:{}: \"{}\" is the first of the lines {}", file_, skipped.first_line,
                        excerpt(text.substr(start, text.find('\n', start) - start)), problem);
    }

    [[noreturn]] void refuse(const Error& error, const TextChunk& chunk, size_t offset) const {
        const std::string_view text = error.what();
        fail("{}:{}: {}{}{}", file_, line_of(chunk, offset), text, text.ends_with('?') ? "" : ".",
             first_.empty() ? "" : fmt::format(" A skipped line may be the cause: {}.", first_));
    }

    /// For a trace in which no instruction could be read.
    [[noreturn]] void refuse_as_empty(std::string_view advice) const {
        if (!first_.empty() && !first_is_foreign_)
            fail("{}, and no instruction can be read.", first_);
        fail("{}: no instruction retires in this trace. {}", file_,
             info_.cut.empty() ? advice : "It is cut off too early.");
    }

    void end_chunk(u64 lines) { lines_before_ += lines; }

private:
    [[nodiscard]] u64 line_of(const TextChunk& chunk, size_t offset) const {
        return lines_before_ +
               static_cast<u64>(std::ranges::count(chunk.text().substr(0, offset), '\n')) + 1;
    }

    std::string file_;
    TraceInfo& info_;
    u64 lines_before_ = 0;
    std::string first_;
    bool first_is_foreign_ = false;
};

}  // namespace cycleprof
