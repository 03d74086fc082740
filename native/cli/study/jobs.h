#pragma once

#include "record/process.h"

namespace cycleprof {

struct StudyRequest {
    std::vector<Words> programs;  ///< Each with its arguments.
    Words settings;               ///< Each is KEY=VALUE,VALUE,...
    Words record_options;         ///< For every job.
    Words launcher;
    Path folder = "study";
    unsigned parallel_jobs = 0;  ///< 0 for as many as suit this machine.
};

/// A key of `--set`, and the values that it takes in turn.
struct Axis {
    std::string key;
    Words values;
};

/// One recording of a study.
struct StudyJob {
    std::string program;  ///< With its arguments.
    Words values;         ///< By axis.
    Words command;
    Path index;  ///< Its name stands for the program's file and all options, so it is never stale.
    std::string failure;

    [[nodiscard]] Path log() const { return Path(index).replace_extension(".out"); }
};

std::vector<Axis> axes_of(const StudyRequest& request);

/// For each program, each combination of the axes' values. The last axis changes fastest.
std::vector<StudyJob> plan_jobs(const StudyRequest& request, const std::vector<Axis>& axes);

/// Runs those that have not succeeded before, and notes each failure in its job. Returns false if
/// a signal has stopped it.
bool run_jobs(const StudyRequest& request, std::vector<StudyJob>& jobs);

}  // namespace cycleprof
