#include <fmt/core.h>

#include "base/text.h"
#include "commands.h"
#include "installation.h"
#include "query/summary.h"
#include "record/compiler.h"
#include "record/perf/sampler.h"
#include "record/producer.h"
#include "record/recorder.h"
#include "record/signals.h"
#include "terminal.h"

namespace cycleprof {
namespace {

void report_failure(const Recording& recording) {
    const char* start = "cycleprof: ";
    for (const std::string_view line : split(recording.failure, '\n'))
        fmt::print(stderr, "{}{}\n", std::exchange(start, "  "), line);
    if (recording.opened.index) {
        fmt::print(stderr, "The run up to there is kept in {}: {}.\n", recording.index.string(),
                   describe(*recording.opened.index));
    }
    if (recording.spared)
        fmt::print(stderr, "{} still holds the earlier run.\n", recording.spared->string());
    fmt::print(stderr, "The simulator's log is {}.\n", recording.log.string());
}

void report_success(const RecordRequest& request, const Recording& recording) {
    print_warnings(recording.opened.warnings);
    print_warnings(warnings_about(*recording.opened.index));
    if (recording.program_status.value_or(0) != 0) {
        print_warnings({fmt::format("{} exited with status {}.", request.command.front(),
                                    *recording.program_status)});
    }
    fmt::print(
        stderr, "{}: {}\nOpen it with: {}\n", recording.index.string(),
        describe(*recording.opened.index),
        quoted_for_shell({"cycleprof", "gdb", recording.program.value_or(request.command.front()),
                          recording.index}));
}

int run_sampler(const RecordRequest& request) {
    Progress progress = terminal_progress();
    const Recording recording = record_samples(
        request, [](const std::string& text) { fmt::print(stderr, "cycleprof: {}\n", text); },
        progress);
    report_success(request, recording);
    DeferredSignals::obey();
    return recording.program_status.value_or(0);
}

}  // namespace

int run_cc(const std::vector<std::string>& arguments) {
    const int status = compile(arguments, installed("runtime"));
    DeferredSignals::obey();
    return status;
}

int run_record(const RecordRequest& request) {
    if (tool_named(request.producer).producer == nullptr) return run_sampler(request);
    const Recording recording =
        record(request, installed("runtime"),
               {.show_progress = terminal_listener(),
                .warn = [](const std::string& warning) { print_warnings({warning}); }});
    if (recording.failure.empty()) {
        report_success(request, recording);
    } else {
        report_failure(recording);
    }
    DeferredSignals::obey();
    return recording.failure.empty() ? recording.program_status.value_or(0) : 1;
}

}  // namespace cycleprof
