#include "base/text.h"
#include "input/parallel_scan.h"
#include "readers/bad_line.h"
#include "readers/commits/commits.h"
#include "readers/commits/grammar.h"
#include "readers/line_problems.h"

namespace cycleprof::commits {
namespace {

using Verdict = Grammar::Verdict;

struct NoSink final : RecordSink {
    void define(const StaticOp& /*op*/) override {}
    void add_flushed(const FlushedOp& /*op*/) override {}
    void append(const Record& /*record*/, const Stages& /*stages*/,
                const Values& /*values*/) override {}
};

/// The first that finds an instruction. Null if none does.
std::unique_ptr<Grammar> grammar_of(std::string_view head) {
    const std::vector<std::string_view> lines = split(head, '\n');
    const auto make = std::to_array<std::unique_ptr<Grammar> (*)()>(
        {spike_grammar, cva6_grammar, ibex_grammar, [] { return tarmac_grammar(0); }});
    for (const auto make_grammar : make) {
        const std::unique_ptr<Grammar> grammar = make_grammar();
        NoSink sink;
        LogFollower follower(grammar->habits, sink);
        for (const std::string_view line : lines) {
            if (!trim(line).empty()) grammar->read(trim(line), follower);
            if (follower.open() != nullptr) return make_grammar();
        }
    }
    const bool is_spikes_disassembly = head.find("core   0: 0x") != std::string_view::npos;
    return is_spikes_disassembly ? spike_grammar() : nullptr;
}

}  // namespace

bool is_log(std::string_view head) { return grammar_of(head) != nullptr; }

TraceInfo read_log(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                   Progress& progress) {
    const std::unique_ptr<Grammar> grammar =
        hints.mapping ? mapped_grammar(*hints.mapping) : grammar_of(input.head());
    TraceInfo info;
    LineProblems problems(input.name(), info);
    LogFollower follower(grammar->habits, sink);
    u64 unused = 0;
    const auto consume = [&](size_t /*slot*/, const TextChunk& chunk) {
        const std::string_view text = chunk.text();
        u64 lines = 0;
        for (size_t start = 0, end = 0; start < text.size(); start = end + 1, ++lines) {
            end = text.find('\n', start);
            const std::string_view line = trim(text.substr(start, end - start));
            if (line.empty()) continue;
            // It may have lost digits.
            if (chunk.ends_mid_line() && end + 1 == text.size())
                info.cut = "it ends in the middle of a line";
            if (!info.cut.empty()) break;
            try {
                switch (grammar->read(line, follower)) {
                    case Verdict::used: break;
                    case Verdict::unused: ++unused; break;
                    case Verdict::foreign:
                        problems.skip("that are no part of the log", chunk, start);
                        break;
                    case Verdict::unreadable:
                        problems.skip("with unreadable fields", chunk, start);
                        break;
                }
            } catch (const BadLine& error) {
                problems.refuse(error, chunk, start);
            }
        }
        problems.end_chunk(lines);
    };
    scan_in_parallel(input,
                     {.scan = [](size_t, const TextChunk&) {},
                      .consume = consume,
                      .catch_up = [&] { sink.catch_up(); }},
                     progress);
    if (input.was_cut_short()) info.cut = "its compressed data stops short";
    // Its results may be on the lines that are missing.
    if (!info.cut.empty() && grammar->habits.omits_unchanged_results) follower.drop();
    try {
        follower.end();
    } catch (const BadLine& error) {
        fail("{}: {}.", input.name(), error.what());
    }
    if (follower.instructions() == 0) problems.refuse_as_empty(grammar->advice());
    if (unused != 0) info.unused_lines["about no retired instruction's own effects"] = unused;
    follower.finish(info);
    return info;
}

}  // namespace cycleprof::commits
