#include "readers/readers.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "input/wrong_form.h"
#include "readers/commits/commits.h"
#include "readers/gem5/gem5.h"
#include "readers/kanata/events.h"
#include "readers/mapped/mapped.h"
#include "readers/onikiri/onikiri.h"

namespace cycleprof {
namespace {

Machine no_machine() { return {}; }
Traits no_traits() { return {}; }
Traits gem5_traits() { return {.hides_missed_fetches = true, .hides_placement = true}; }

Traits commit_traits() { return {.describes_ops = true, .shows_encodings = true}; }
Traits recorder_traits() {
    return {.describes_ops = true, .is_modelled = true, .is_complete = true};
}
bool is_no_text(std::string_view /*head*/) { return false; }

Machine refuse_machine(const Path& path, const TraceInfo* /*trace*/, MachineFiles& /*files*/) {
    fail(
        "{} is of no use here: cycleprof reads no description of this trace's core. Give its cache "
        "with --set.",
        path.string());
}

constexpr auto formats = std::to_array<TraceFormat>({
    {"onikiri-kanata", onikiri::is_kanata, onikiri::read_kanata, "result.xml", "",
     onikiri::read_result_xml, onikiri::assumed_machine, onikiri::traits},
    {"kanata", kanata::is_log, mapped::read_kanata, "", "", refuse_machine, no_machine, no_traits},
    {"onikiri-dump", onikiri::is_dump, onikiri::read_dump, "result.xml", "",
     onikiri::read_result_xml, onikiri::assumed_machine, onikiri::traits},
    {"gem5", gem5::is_trace, gem5::read_trace, "config.ini", "stats.txt", gem5::read_config,
     no_machine, gem5_traits},
    {"commit-log", commits::is_log, commits::read_log, "", "", refuse_machine, no_machine,
     commit_traits},
    {recorder_format, is_no_text, nullptr, "", "", refuse_machine, no_machine, recorder_traits},
});
constexpr const TraceFormat& mapped_kanata = formats[1];
constexpr const TraceFormat& commit_log = formats[4];

}  // namespace

Traits TraceFormat::traits() const {
    Traits all = producers_traits();
    all.reader = name;
    all.machine_file = machine_file;
    return all;
}

TraceInfo read_as(const TraceFormat& format, TextInput& input, const ReadingHints& hints,
                  RecordSink& sink, Progress& progress) {
    TraceInfo info = format.read(input, hints, sink, progress);
    const bool lacks_times = std::exchange(info.traits, format.traits()).is_modelled;
    info.traits.is_modelled = lacks_times;
    if (info.windows.empty()) info.windows = {{info.first_cycle, info.last_cycle}};
    return info;
}

bool is_trace(std::string_view head) {
    return std::ranges::any_of(formats, [&](const TraceFormat& it) { return it.recognises(head); });
}

const TraceFormat& recognise_format(const TextInput& input, const std::optional<Path>& mapping) {
    const std::string_view head = input.head();
    if (head.starts_with("\177ELF")) {
        fail("{} is an ELF program, not a trace. Are the two swapped? The program comes first.",
             input.name());
    }
    if (const std::string_view form = wrong_form(head); !form.empty())
        fail("{} {}.", input.name(), form);
    if (mapping && commits::is_mapping(*mapping)) return commit_log;
    if (mapping && !mapped_kanata.recognises(head))
        fail("{} is not a Kanata log. The mapping file of a commit log has an isa and an encoding.",
             input.name());
    if (mapping) return mapped_kanata;
    for (const TraceFormat& format : formats)
        if (format.recognises(head)) return format;
    const std::string_view text = trim(head);
    if (text.empty()) fail("{} is not a trace: it is empty.", input.name());
    fail(
        "{} is not a trace that cycleprof reads: it starts with \"{}\", and its first {} KiB show "
        "no Kanata log (\"Kanata 0004\"), debug output of gem5's, O3PipeView log, dump of Onikiri "
        "2's, commit log of Spike, CVA6 or Ibex, Tarmac, perf.data or output of perf script. "
        "Another commit log needs a mapping file, with --map.",
        input.name(), excerpt(text.substr(0, text.find('\n'))), TextChunk::capacity / 1024);
}

const TraceFormat& format_named(std::string_view reader) {
    for (const TraceFormat& format : formats)
        if (format.name == reader) return format;
    fail("The index holds a trace of the format \"{}\", which needs a newer cycleprof.",
         excerpt(reader));
}

}  // namespace cycleprof
