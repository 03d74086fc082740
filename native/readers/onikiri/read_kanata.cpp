#include "base/text.h"
#include "readers/kanata/read_log.h"
#include "readers/onikiri/onikiri.h"
#include "readers/onikiri/op_text.h"
#include "readers/onikiri/pipeline.h"

namespace cycleprof::onikiri {
namespace {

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

}  // namespace

bool is_kanata(std::string_view head) {
    if (!kanata::is_log(head)) return false;
    std::optional<bool> has_its_labels;
    bool has_stages = false, has_clock = false, retires_on_the_clock = false;
    for (const std::string_view line : split(head.substr(0, head.rfind('\n')), '\n')) {
        const auto [command, id, type, rest] = kanata::fields_of(line);
        if (command == "L" && type == "0" && !has_its_labels)
            has_its_labels = parse_label(rest, "").has_value();
        has_stages |= command == "S";
        has_clock |= command == "C";
        retires_on_the_clock |= has_clock && command == "R" && rest == "0";
    }
    // Onikiri labels an op as it fetches it. Others have copied its labels, and not its stages.
    return has_its_labels.value_or(!has_stages) &&
           (!retires_on_the_clock || kanata::has_stage(head, "Cm"));
}

TraceInfo read_kanata(TextInput& input, const ReadingHints& /*hints*/, RecordSink& sink,
                      Progress& progress) {
    Pipeline pipeline(sink);
    if (!kanata::has_header(input.head())) pipeline.start_clock();
    return kanata::read_log(input, kanata::Scanner(stage_names), pipeline, sink,
                            "Did the simulator run? It needs SimulationInsns to be set.", progress);
}

}  // namespace cycleprof::onikiri
