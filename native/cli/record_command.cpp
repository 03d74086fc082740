#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "query/summary.h"
#include "record/compiler.h"
#include "record/installation.h"
#include "record/model/model_recorder.h"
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
    if (!recording.log.empty())
        fmt::print(stderr, "The simulator's log is {}.\n", recording.log.string());
}

void report_success(const RecordRequest& request, const Recording& recording) {
    print_warnings(recording.opened.warnings);
    print_warnings(warnings_about(*recording.opened.index));
    if (recording.program_status.value_or(0) != 0) {
        print_warnings({fmt::format("{} exited with status {}.", request.command.front(),
                                    *recording.program_status)});
    }
    Words opening{"cycleprof", "gdb", recording.index};
    if (request.producer != model_name)
        opening.insert(opening.end() - 1, recording.program.value_or(request.command.front()));
    fmt::print(stderr, "{}: {}\nOpen it with: {}\n", recording.index.string(),
               describe(*recording.opened.index), quoted_for_shell(opening));
}

void print_note(const std::string& text) { fmt::print(stderr, "cycleprof: {}\n", text); }

int run_sampler(const RecordRequest& request) {
    Progress progress = terminal_progress();
    const Recording recording = record_samples(request, print_note, progress);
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
    const bool is_model = request.producer == model_name;
    if (!is_model && (request.machine || request.function || request.is_whole))
        fail("--machine, --func and --whole go with the model, and not with --with {}.",
             excerpt(request.producer));
    if (!is_model && tool_named(request.producer).producer == nullptr) return run_sampler(request);
    const RecordListeners listeners{
        .show_progress = terminal_listener(),
        .warn = [](const std::string& warning) { print_warnings({warning}); },
        .note = print_note};
    const Recording recording = is_model ? record_on_model(request, listeners)
                                         : record(request, installed("runtime"), listeners);
    if (recording.failure.empty()) {
        report_success(request, recording);
    } else {
        report_failure(recording);
    }
    DeferredSignals::obey();
    return recording.failure.empty() || is_model
               ? recording.program_status.value_or(recording.failure.empty() ? 0 : 1)
               : 1;
}

}  // namespace cycleprof
