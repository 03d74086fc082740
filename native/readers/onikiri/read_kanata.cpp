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
    if (!kanata::has_header(head)) return false;
    for (const std::string_view line : split(head.substr(0, head.rfind('\n')), '\n')) {
        const std::vector<std::string_view> fields = split(line, '\t');
        if (fields.size() >= 4 && fields[0] == "L" && trim(fields[2]) == "0")
            return parse_label(trim(fields[3]), "").has_value();
    }
    // Onikiri labels an op as it fetches it.
    return head.find("\nS\t") == std::string_view::npos;
}

TraceInfo read_kanata(TextInput& input, const ReadingHints& /*hints*/, RecordSink& sink,
                      Progress& progress) {
    Pipeline pipeline(sink);
    return kanata::read_log(input, kanata::Scanner(stage_names), pipeline, sink,
                            "Did the simulator run? It needs SimulationInsns to be set.", progress);
}

}  // namespace cycleprof::onikiri
