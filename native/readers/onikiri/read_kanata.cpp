#include <algorithm>

#include "base/error.h"
#include "input/parallel_scan.h"
#include "readers/onikiri/onikiri.h"
#include "readers/onikiri/pipeline.h"

namespace cycleprof::onikiri {
namespace {

using kanata::Event;
using kanata::Stage;

constexpr auto stage_names = std::to_array<kanata::StageName>({
    {"Rn", Stage::rename},      {"D", Stage::dispatch},          {"Slc", Stage::select},
    {"X", Stage::execute},      {"Wb", Stage::complete},         {"f", Stage::committable},
    {"Cm", Stage::commit},      {"rsc", Stage::replay},          {"Xlm", Stage::load_found_late},
    {"Xbm", Stage::mispredict}, {"Xam", Stage::order_violation}, {"F", Stage::ignored},
    {"Sr", Stage::ignored},     {"Sw", Stage::ignored},          {"rs", Stage::ignored},
    {"Wku", Stage::ignored},    {"Wat", Stage::ignored},         {"I", Stage::ignored},
    {"Xlu", Stage::ignored},
});

/// Hands events to the pipeline, and puts line numbers on what goes wrong.
class Reader {
public:
    Reader(std::string name, RecordSink& sink) : name_(std::move(name)), pipeline_(sink) {}

    void consume(const TextChunk& chunk, const kanata::ScannedChunk& scanned) {
        std::span<const Event> events = scanned.events;
        if (chunk.ends_mid_line()) drop_cut_line(chunk, events);
        try {
            while (const char* problem = pipeline_.take(events, chunk)) {
                TraceInfo::SkippedLines& skipped = info_.skipped[problem];
                if (skipped.count++ == 0) skipped.first_line = line_of(events.front(), chunk);
                events = events.subspan(1);
            }
        } catch (const BadLine& error) {
            const std::string_view text = error.what();
            fail("{}:{}: {}{}", name_, line_of(events.front(), chunk), text,
                 text.ends_with('?') ? "" : ".");
        }
        lines_before_ += scanned.lines;
    }

    TraceInfo finish(bool compressed_data_cut) {
        if (compressed_data_cut) info_.cut = "its compressed data stops short";
        if (pipeline_.timed_records() == 0) {
            fail("{}: no instruction retires in this trace. {}", name_,
                 info_.cut.empty() ? "Did the simulator run? It needs SimulationInsns to be set."
                                   : "It is cut off too early.");
        }
        pipeline_.finish(info_);
        return info_;
    }

private:
    /// A last line with no newline may have lost digits. Only `R` shows by itself that it is whole.
    void drop_cut_line(const TextChunk& chunk, std::span<const Event>& events) {
        info_.cut = "it ends in the middle of a line";
        const std::string_view text = chunk.text();
        const size_t last_line = text.substr(0, text.size() - 1).rfind('\n') + 1;
        if (events.empty() || events.back().offset < last_line) return;
        const Event& last = events.back();
        const bool is_whole = last.kind == Event::Kind::retire || last.kind == Event::Kind::flush ||
                              (last.kind == Event::Kind::stage && last.stage == Stage::commit);
        if (!is_whole) events = events.first(events.size() - 1);
    }

    [[nodiscard]] u64 line_of(const Event& event, const TextChunk& chunk) const {
        const auto newlines = std::ranges::count(chunk.text().substr(0, event.offset), '\n');
        return lines_before_ + static_cast<u64>(newlines) + 1;
    }

    std::string name_;
    Pipeline pipeline_;
    TraceInfo info_;
    u64 lines_before_ = 0;
};

}  // namespace

TraceInfo read_kanata(TextInput& input, RecordSink& sink, Progress& progress) {
    const kanata::Scanner scanner(stage_names);
    std::array<kanata::ScannedChunk, most_workers> scanned;
    Reader reader(input.name(), sink);
    scan_in_parallel(
        input,
        {.scan = [&](size_t slot, const TextChunk& chunk) { scanner.scan(chunk, scanned[slot]); },
         .consume = [&](size_t slot,
                        const TextChunk& chunk) { reader.consume(chunk, scanned[slot]); }},
        progress);
    return reader.finish(input.was_cut_short());
}

}  // namespace cycleprof::onikiri
