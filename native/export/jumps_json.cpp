#include "export/jumps_json.h"

#include "export/json_parts.h"

namespace cycleprof {

std::string to_json(const JumpReport& report, const Index& index) {
    const JsonParts parts(index);
    Json rows = Json::array();
    for (const JumpRow& row : report.rows) {
        Json targets = Json::array();
        for (const JumpRow::Way& way : row.ways)
            targets.push_back(
                joined({describe(way.source),
                        {{"pc", address(way.pc)},
                         {"count", way.count},
                         {"mispredicts", if_known(parts.tells().mispredicts, way.mispredicts)},
                         {"taken", way.is_taken}}}));
        rows.push_back(joined({describe(row.source),
                               {{"pc", address(row.pc)},
                                {"name", row.mnemonic},
                                {"conditional", row.flow == Flow::branch},
                                {"pattern", row.pattern},
                                {"targets", targets}}}));
    }
    return dump_json(Json{{"rows", rows}, {"coverage", parts.write(report.coverage)}});
}

}  // namespace cycleprof
