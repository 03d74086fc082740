#pragma once

#include "export/output.h"
#include "jobs.h"

namespace cycleprof {

/// The figures of a study's jobs, a row for each.
struct StudyTable {
    struct Column {
        std::string key;
        std::string heading;
        int decimals = 0;
    };
    struct Row {
        const StudyJob* job;
        std::string basis;                           ///< "measured", "modelled on zen4", "failed".
        std::vector<std::optional<double>> figures;  ///< By column; nothing if unknown.
    };

    static const std::vector<Column>& columns();

    std::vector<Axis> axes;
    std::vector<Row> rows;
};

/// A job whose index cannot be read gets a failure.
StudyTable tabulate(std::vector<Axis> axes, std::vector<StudyJob>& jobs);

std::string as_text(const StudyTable& table);
void write_table(const StudyTable& table, Output& output);
/// One page that needs no other file, with a chart of each figure against each axis that varies.
void write_page(const StudyTable& table, Output& output);

}  // namespace cycleprof
