// Trace-event JSON. Its microsecond stands for a cycle, so that times read as the trace's cycles.
#include "export/formats/formats.h"
#include "export/json.h"
#include "query/figures.h"
#include "query/summary.h"
#include "query/views/call_graph.h"
#include "query/views/phases.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

constexpr size_t counter_samples = 2000;

/// The viewers keep nanoseconds. Rounding each instant once keeps the calls nested.
i64 thousandths(u64 ticks) {
    return static_cast<i64>(ticks / ticks_per_cycle * 1000 +
                            ticks % ticks_per_cycle * 1000 / ticks_per_cycle);
}

std::string decimal(i64 parts) {
    return fmt::format("{}{}.{:03}", parts < 0 ? "-" : "", std::abs(parts) / 1000,
                       std::abs(parts) % 1000);
}

/// The viewers take thread 0 for a kernel's idle task.
size_t track_of(size_t thread) { return thread + 1; }

void write_names(const Selection& selection, Output& output) {
    const Index& index = selection.index();
    const std::string& elf = index.analysis().elf_name;
    output.print(R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                 json_string((elf.empty() ? index.records().origin().trace_name : elf) +
                             (index.trace().traits.is_modelled
                                  ? " (1 us is 1 cycle, " + basis_of(index) + ")"
                                  : " (1 us is 1 cycle)")));
    for (size_t at = 0; at < index.trace().threads.size(); ++at) {
        if (!selection.has_thread(at)) continue;
        const ThreadInfo& thread = index.trace().threads[at];
        output.write(",\n");
        output.print(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                     track_of(at),
                     json_string(fmt::format("thread {}{}{}", thread.id,
                                             thread.name.empty() ? "" : " ", thread.name)));
    }
}

void write_calls(const Selection& selection, u64 least_cycles, Output& output) {
    const Index& index = selection.index();
    const i64 origin = index.trace().first_cycle.value * 1000;
    IntegerMap<std::string> names;
    const auto write = [&](const CallSpan& call) {
        const auto [name, added] = names.try_emplace(pair_key(call.routine, call.entry));
        if (added) name.value() = json_string(name_of_call(index, call.routine, call.entry));
        output.write(",\n");
        output.print(R"({{"ph":"X","pid":1,"tid":{},"ts":{},"dur":{},"name":{},)"
                     R"("args":{{"instructions":{}{}}}}})",
                     track_of(call.thread), decimal(origin + thousandths(call.start)),
                     decimal(thousandths(call.end) - thousandths(call.start)), name->second,
                     call.instructions, call.is_partial ? R"(,"partial":true)" : "");
    };
    // Of events that start together, a viewer takes the first in the file for the outermost.
    std::vector<std::vector<CallSpan>> held(index.trace().threads.size());
    list_call_spans(selection, [&](const CallSpan& call) {
        if ((call.end - call.start) / ticks_per_cycle < least_cycles) return;
        std::vector<CallSpan>& calls = held[call.thread];
        calls.push_back(call);
        if (call.starts_with_caller) return;
        for (; !calls.empty() && calls.back().start == call.start; calls.pop_back())
            write(calls.back());
    });
}

void write_counters(const Selection& selection, Output& output) {
    const auto [first, last] = selection.window();
    constexpr u64 shortest_part = 32;
    const Phases phases = sum_phases(
        selection, std::min(counter_samples, static_cast<u64>(last - first) / shortest_part + 1));
    for (const Figure* figure : known_figures(selection.index(), Figure::timeline)) {
        const std::string name =
            json_string(fmt::format("{} per cycle", figure->title(selection.index())));
        // A last sample ends the last part.
        for (size_t part = 0; part <= phases.parts.size(); ++part) {
            const u64 start = phases.cycles.start_of(part);
            const u64 count = part < phases.parts.size() ? figure->of(phases.parts[part]) : 0;
            const u64 length = phases.cycles.start_of(part + 1) - start;
            output.write(",\n");
            output.print(
                R"({{"ph":"C","pid":1,"ts":{},"name":{},"args":{{"value":{:.6g}}}}})",
                first.value + static_cast<i64>(start), name,
                static_cast<double>(count) / static_cast<double>(length * figure->scale()));
        }
    }
}

}  // namespace

void write_perfetto(Selection& selection, const ExportChoices& choices, Output& output) {
    output.write("{\"traceEvents\":[\n");
    write_names(selection, output);
    write_calls(selection, choices.least_cycles, output);
    write_counters(selection, output);
    output.write("\n]}\n");
}

}  // namespace cycleprof
