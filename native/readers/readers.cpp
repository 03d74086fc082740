#include "readers/readers.h"

#include "base/error.h"
#include "base/text.h"
#include "readers/kanata/events.h"
#include "readers/onikiri/onikiri.h"

namespace cycleprof {
namespace {

constexpr auto formats = std::to_array<TraceFormat>({
    {"kanata", kanata::has_header, onikiri::read_kanata, "result.xml", onikiri::read_result_xml,
     onikiri::assumed_machine},
});

}  // namespace

const TraceFormat& recognise_format(TextInput& input, Progress& progress) {
    const std::string_view head = input.head(progress);
    if (head.starts_with("\177ELF")) {
        fail("{} is an ELF program, not a trace. Are the two swapped? The program comes first.",
             input.name());
    }
    for (const TraceFormat& format : formats)
        if (format.recognises(head)) return format;
    const std::string_view text = trim(head);
    if (text.empty()) fail("{} is not a trace: it is empty.", input.name());
    fail(
        "{} is not a trace that cycleprof reads: it starts with \"{}\", where Onikiri 2's Kanata "
        "log has \"Kanata 0004\".",
        input.name(), excerpt(text.substr(0, text.find('\n'))));
}

const TraceFormat& format_named(std::string_view name) {
    for (const TraceFormat& format : formats)
        if (format.name == name) return format;
    fail("The index holds a trace of the format \"{}\", which needs a newer cycleprof.",
         excerpt(name));
}

}  // namespace cycleprof
