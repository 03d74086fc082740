#include "record/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "record/background_indexer.h"
#include "record/console.h"
#include "record/exit_status.h"
#include "record/files.h"
#include "record/producer.h"
#include "record/signals.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int patience_ms = 50;
/// gem5 writes its counters when it is interrupted.
constexpr std::chrono::seconds time_to_stop{5};

bool is_there(const Path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

Path find_elf(const std::string& name) {
    Path path = is_there(name) ? Path(name) : find_program(name).value_or(name);
    if (!is_there(path)) fail("There is no program {}. Build it with cycleprof cc.", name);
    if (!file_starts_with(path, "\177ELF"))
        fail("{} is not an ELF program. Build one with cycleprof cc.", name);
    return path;
}

constexpr std::string_view log_heading = "# cycleprof record: ";

/// A name beside `output` that is free, or holds what an earlier failure left.
Path partial_name(const Path& output) {
    std::error_code ignored;
    Path path = fs::is_symlink(output, ignored) ? fs::canonical(output) : output;
    do {
        path.replace_extension(".partial.cpx");
    } while (is_there(path) && !is_index(path));
    return path;
}

class Recorder {
public:
    Recorder(const Producer& producer, const Job& job, const Program& program,
             const RecordListeners& listeners)
        : producer_(producer),
          job_(job),
          program_(program),
          listeners_(listeners),
          console_(job.program_output, job.program_errors, listeners.show_progress) {}

    Recording run() {
        const RecordRequest& request = job_.request;
        result_.index = request.output.value_or(program_.elf().path().filename().string() + ".cpx");
        result_.log = request.log.value_or(result_.index.string() + ".log");
        const Launch launch = producer_.prepare(job_);
        check_output(result_.index);
        const File log = keep_log(result_.log, launch.command, launch.configuration);
        launch_warnings_ = launch.warnings;
        if (request.skip.value_or(0) != 0 && request.warm_up.value_or(0) == 0)
            launch_warnings_.emplace_back(
                "After --skip the caches and the predictor start cold, so this has more misses "
                "than the same part of a whole run. Add --warm-up.");

        IndexRequest indexing{.trace = job_.trace, .program = &program_, .output = result_.index};
        if (!request.allocators.empty()) indexing.allocators = request.allocators;
        BackgroundIndexer indexer(indexing, request.title(),
                                  [this](TraceInfo& trace) { return judge(trace); });
        simulate(launch, log, indexer);
        finish(indexer);
        if (!result_.failure.empty())
            for (const std::string& warning : outcome_.warnings) listeners_.warn(warning);
        return std::move(result_);
    }

private:
    void simulate(const Launch& launch, const File& log, const BackgroundIndexer& indexer) {
        const u64 heading = log.stamp().size;
        Child simulator(launch.command,
                        {.folder = launch.folder, .output = &log, .has_own_session = true});
        std::optional<Clock::time_point> deadline;
        while (!simulator.has_ended() && !indexer.is_done()) {
            if (!deadline && DeferredSignals::last() != 0) {
                simulator.send(SIGINT);
                deadline = Clock::now() + time_to_stop;
            }
            if (deadline && Clock::now() > *deadline) break;
            if (!console_.relay(patience_ms)) show_count(indexer.instructions());
        }
        was_stopped_by_indexer_ = indexer.is_done() && !simulator.has_ended();
        simulator.send(SIGKILL);
        const ProcessEnd ending = simulator.wait();
        while (console_.relay(0)) continue;
        if (was_stopped_by_indexer_) return;
        const bool was_interrupted = DeferredSignals::last() != 0;
        const u64 printed = log.is_regular() ? log.stamp().size - heading : 0;
        outcome_ =
            producer_.conclude(job_, ending, read_end(log.path(), std::min<u64>(printed, 1 << 26)));
        if (was_interrupted) outcome_.failure = "was interrupted.";
    }

    void show_count(u64 instructions) {
        const std::optional<u64>& limit = job_.request.limit;
        const u64 total = limit.value_or(0) + job_.request.warm_up.value_or(0);
        console_.show(
            fmt::format("Simulating: {}{} instructions", with_commas(instructions),
                        limit && instructions <= total ? " of " + with_commas(total) : ""));
    }

    /// On the indexer's thread, when the trace has ended.
    std::optional<Path> judge(TraceInfo& trace) {
        if (outcome_.failure.empty() && outcome_.must_reach_exit && !trace.reaches_exit) {
            outcome_.failure =
                "stopped before the program's exit: the program may have jumped to a bad address.";
        }
        for (const Words* warnings : {&launch_warnings_, &outcome_.warnings})
            trace.caveats.insert(trace.caveats.end(), warnings->begin(), warnings->end());
        if (outcome_.failure.empty()) return std::nullopt;

        trace.caveats.push_back(fmt::format("The recording is not whole. {} {}", producer_.title,
                                            fmt::join(split(outcome_.failure, '\n'), " ")));
        return spare_earlier_index(result_);
    }

    void finish(BackgroundIndexer& indexer) {
        indexer.end_trace();
        unsigned signals = DeferredSignals::count();
        while (!indexer.is_done()) {
            if (!indexer.is_analysing()) signals = DeferredSignals::count();
            if (DeferredSignals::count() != signals) indexer.cancel_analysis();
            console_.show(indexer.progress());
            console_.relay(10);
        }
        console_.finish();
        std::string indexing_error;
        try {
            result_.opened = indexer.take();
        } catch (const Error& error) {
            indexing_error = error.what();
        }
        // The indexer's complaint about an empty trace would only hide the cause.
        if (!indexing_error.empty() && !was_stopped_by_indexer_ && is_empty_run(indexer)) {
            if (outcome_.failure.empty()) outcome_.failure = nothing_simulated(job_.request);
            indexing_error.clear();
        }
        if (!outcome_.failure.empty())
            result_.failure = fmt::format("{} {}", producer_.title, outcome_.failure);
        if (!indexing_error.empty())
            result_.failure += (result_.failure.empty() ? "" : "\n") + indexing_error;
        result_.program_status = outcome_.program_status;
        const Isa* isa = program_.elf().isa();
        if (result_.failure.empty() && outcome_.must_reach_exit && isa != nullptr)
            result_.program_status = exit_status_in(*result_.opened.index, *isa);
    }

    [[nodiscard]] bool is_empty_run(const BackgroundIndexer& indexer) const {
        const RecordRequest& request = job_.request;
        const u64 untimed = request.warm_up ? *request.warm_up + request.skip.value_or(0) : 0;
        return !indexer.is_analysing() && indexer.instructions() <= untimed;
    }

    const Producer& producer_;
    const Job& job_;
    const Program& program_;
    const RecordListeners& listeners_;
    Console console_;
    Words launch_warnings_;
    Outcome outcome_{.failure = "was stopped."};
    Recording result_;
    bool was_stopped_by_indexer_ = false;
};

}  // namespace

void open_standard_streams() {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
        if (fcntl(number, F_GETFD) < 0 && open("/dev/null", O_RDWR) != number)
            fail("Cannot open /dev/null: {}.", system_error_text());
    }
}

void check_output(const Path& path) {
    std::error_code ignored;
    const bool is_empty = fs::is_regular_file(path, ignored) && fs::is_empty(path, ignored);
    if (is_there(path) && !is_index(path) && !is_empty)
        fail("{} exists and is not an index. Remove it, or choose another name with -o.",
             path.string());
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), ignored);
}

std::optional<Path> spare_earlier_index(Recording& recording) {
    if (!is_index(recording.index)) return std::nullopt;
    recording.spared = recording.index;
    return recording.index = partial_name(recording.index);
}

File keep_log(const Path& path, const Words& command, std::string_view text) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored) &&
        !file_starts_with(path, log_heading))
        fail("{} exists and is not a log of ours. Choose another name with --log.", path.string());
    File log = create_file(path);
    if (log.is_regular())
        log.write_at(0, fmt::format("{}{}\n{}\n", log_heading, quoted_for_shell(command), text));
    return log;
}

void check_simulation_options(const RecordRequest& request) {
    if (request.limit == u64{0}) fail("--limit 0 would record nothing. Leave it out for no limit.");
    if (request.sampling != Sampling{})
        fail("--event, --frequency, --period, --call-graph and --data go with --with perf.");
}

Recording record(const RecordRequest& request, const Path& runtime,
                 const RecordListeners& listeners) {
    const Producer& producer = *tool_named(request.producer).producer;
    check_simulation_options(request);
    open_standard_streams();
    const Program program(find_elf(request.command.front()));
    const Executable executable(program.elf());
    if (!request.skips_check) producer.check(executable);
    const Path simulator = find_simulator(producer, request.simulator);
    const DeferredSignals signals;
    const ScratchFolder scratch;
    const Job job{.request = request,
                  .program = executable,
                  .simulator = simulator,
                  .runtime = runtime,
                  .scratch = scratch.path(),
                  .trace = scratch.path() / producer.trace_file,
                  .program_output = scratch.path() / "stdout",
                  .program_errors = scratch.path() / "stderr"};
    return Recorder(producer, job, program, listeners).run();
}

}  // namespace cycleprof
