#pragma once

#include <algorithm>

#include "base/text.h"
#include "input/parallel_scan.h"
#include "readers/bad_line.h"
#include "readers/kanata/events.h"
#include "readers/line_problems.h"
#include "trace/record.h"

namespace cycleprof::kanata {

/// A last line with no newline may have lost digits. Only `R` shows by itself that it is whole.
inline void drop_cut_line(const TextChunk& chunk, const ScannedChunk& scanned,
                          std::span<const Event>& events) {
    const std::string_view text = chunk.text();
    const size_t last_line = text.substr(0, text.size() - 1).rfind('\n') + 1;
    while (!events.empty() && scanned.line_of(events.back()) >= last_line) {
        const Event& last = events.back();
        if (scanned.text.empty() &&
            (last.kind == Event::Kind::retire || last.kind == Event::Kind::flush ||
             (last.kind == Event::Kind::stage && last.stage == Stage::commit)))
            return;
        events = events.first(events.size() - 1);
    }
}

/// Takes the events that `scanner` finds in `input` through `follower` into `sink`, and puts line
/// numbers on what goes wrong. `advice` is for a log in which nothing retires.
template <typename AnyScanner, typename Follower>
TraceInfo read_log(TextInput& input, const AnyScanner& scanner, Follower& follower,
                   RecordSink& sink, std::string_view advice, Progress& progress) {
    TraceInfo info;
    LineProblems problems(input.name(), info);
    const bool lacks_header = is_log(input.head()) && !has_header(input.head());
    bool has_retire_lines = false;
    std::array<ScannedChunk, most_workers> slots;
    const auto consume = [&](size_t slot, const TextChunk& chunk) {
        const ScannedChunk& scanned = slots[slot];
        std::span<const Event> events = scanned.events;
        has_retire_lines =
            has_retire_lines || std::ranges::count(events, Event::Kind::retire, &Event::kind) != 0;
        if (chunk.ends_mid_line()) {
            info.cut = "it ends in the middle of a line";
            drop_cut_line(chunk, scanned, events);
        }
        try {
            while (const char* problem =
                       follower.take(events, scanned.text.empty() ? chunk.text() : scanned.text)) {
                problems.skip(problem, chunk, scanned.line_of(events.front()));
                events = events.subspan(1);
            }
        } catch (const BadLine& error) {
            problems.refuse(error, chunk, scanned.line_of(events.front()));
        }
        problems.end_chunk(scanned.lines);
    };
    scan_in_parallel(
        input,
        {.scan = [&](size_t slot, const TextChunk& chunk) { scanner.scan(chunk, slots[slot]); },
         .consume = consume,
         .catch_up = [&] { sink.catch_up(); }},
        progress);
    if (input.was_cut_short()) info.cut = "its compressed data stops short";
    if (follower.timed_records() == 0) {
        const std::string missing = fmt::format(
            "It begins {} ops, and has no line that retires one. A Kanata log needs an R line for "
            "each.",
            with_commas(follower.begun()));
        problems.refuse_as_empty(follower.begun() > 1 && !has_retire_lines ? missing : advice);
    }
    if (lacks_header) {
        info.starts_late = true;
        info.caveats.emplace_back(
            "The log has no header, so it is taken for the later part of one. Its cycles count "
            "from its own start.");
    }
    try {
        follower.finish(info);
    } catch (const BadLine& error) {
        fail("{}: {}.", input.name(), error.what());
    }
    return info;
}

}  // namespace cycleprof::kanata
