#include "record/model/model_recorder.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include <fmt/format.h>
#include "base/error.h"
#include "base/text.h"
#include "isa/x86_decoder.h"
#include "readers/machine_file.h"
#include "record/files.h"
#include "record/model/launch.h"
#include "record/model/ring.h"
#include "record/producer.h"
#include "record/signals.h"
#include "stream/read_stream.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

using End = StreamOutcome::End;

/// The program has become another, and its index is to be thrown away.
struct Replaced {};

StreamPlan plan_for(const RecordRequest& request) {
    if (request.simulator || request.configuration || !request.configuration_arguments.empty())
        fail(
            "--simulator, --config and --config-arg go with --with onikiri or --with gem5. The "
            "model's machine is given with --machine.");
    check_simulation_options(request);
    StreamPlan plan{
        .machine = load_machine(request.machine.value_or("host")),
        .schedule = {request.skip.value_or(0), request.warm_up.value_or(0), request.is_whole},
        .limit = request.limit,
        .function = request.function.value_or(""),
        .allocators = request.allocators};
    apply_settings(plan.machine, request.model_settings);
    require_whole(plan.machine);
    plan.machine.source = Path(plan.machine.source).filename();
    plan.machine.counters.clear();
    plan.machine.processors.clear();
    plan.machine.isa = "x86-64";
    return plan;
}

/// As for a simulator, a bare name may be of a program in this folder.
Words command_of(const RecordRequest& request) {
    Words command = request.command;
    std::string& name = command.front();
    if ((name.find('/') == std::string::npos && find_program("./" + name)) || name.starts_with('-'))
        name.insert(0, "./");
    const std::optional<Path> program = find_program(name);
    std::error_code ignored;
    if (!program && std::filesystem::is_regular_file(name, ignored))
        fail(
            "{} may not be run. If it is a program, chmod +x it; if it is a source, compile it "
            "first, with -g.",
            name);
    if (!program) fail("There is no program {} that can be run.", name);
    const Path as_typed = name.find('/') == std::string::npos ? *program : Path(name);
    if (const std::string why = why_not_recordable(as_typed); !why.empty() && !request.skips_check)
        fail("{}", why);
    return command;
}

class ModelRecorder {
public:
    ModelRecorder(const RecordRequest& request, const RecordListeners& listeners)
        : request_(request),
          listeners_(listeners),
          plan_(plan_for(request)),
          command_(command_of(request)),
          name_(Path(command_.front()).filename()),
          result_{.index = request.output.value_or(name_ + ".cpx")},
          log_(memfd_create("log", MFD_CLOEXEC), "Valgrind's log"),
          ring_([this] { return is_running(); }),
          reader_(ring_) {}

    Recording run() {
        check_output(result_.index);
        const IndexWriter is_writable(result_.index);
        room_at_start_ = room();
        plan_.must_stop = [this] { return must_stop(); };
        program_.emplace(command_under_tool(ring_.options(), log_path(), command_),
                         Child::Options{});

        const LiveTrace live{.name = request_.title(),
                             .other_output = [this](TraceInfo&) { return other_output(); },
                             .read = [this](RecordSink& sink) { return read(sink); },
                             .machine = plan_.machine};
        IndexRequest indexing{.output = result_.index, .live = &live};
        if (!request_.allocators.empty()) indexing.allocators = request_.allocators;
        Progress progress([this](const std::string& line) {
            if (!line.empty() && DeferredSignals::count() != signals_) throw Cancelled();
            if (listeners_.show_progress) listeners_.show_progress(line);
        });
        while (!result_.opened.index) {
            try {
                result_.opened = open_index(indexing, progress);
            } catch (const Replaced&) {
                continue;
            }
        }
        if (DeferredSignals::last() != ending_.signal) DeferredSignals::forget();
        return std::move(result_);
    }

private:
    [[nodiscard]] Path log_path() const {
        return fmt::format("/proc/{}/fd/{}", getpid(), log_.descriptor());
    }

    [[nodiscard]] u64 room() const {
        std::error_code ignored;
        return std::filesystem::space(std::filesystem::absolute(result_.index).parent_path(),
                                      ignored)
            .available;
    }

    /// The terminal sends its signals to the program too.
    bool is_running() {
        if (program_->has_ended()) return false;
        if (std::exchange(signals_, DeferredSignals::count()) != DeferredSignals::count() &&
            !DeferredSignals::is_from_terminal())
            program_->send(DeferredSignals::last());
        return true;
    }

    bool must_stop() {
        // The analysis will take up to as much again as the records have.
        constexpr u64 spare = 16 << 20;
        const u64 left = room();
        is_disk_full_ = left < spare + room_at_start_ - std::min(left, room_at_start_);
        if (is_disk_full_ || is_running()) return is_disk_full_;
        if (!std::exchange(has_ended_, true)) signals_ = DeferredSignals::count();
        if (listeners_.show_progress) listeners_.show_progress("Timing the rest of the run");
        return DeferredSignals::count() != signals_;
    }

    TraceInfo read(RecordSink& sink) {
        StreamOutcome outcome = reader_.read(plan_, sink);
        const auto& loadings = outcome.trace.loadings;
        const auto program = std::ranges::find(loadings, Module::Kind::program,
                                               [](const Loading& it) { return it.module.kind; });
        const std::string name = program == loadings.end() ? name_ : program->module.name;
        if (outcome.end == End::replaced) {
            earlier_programs_.push_back(name);
            earlier_instructions_ += outcome.instructions;
            throw Replaced{};
        }
        if (outcome.end == End::limit || outcome.end == End::stopped) program_->send(SIGKILL);
        // The tool may still be waiting for room, in which to say that it has ended.
        while (ring_.next()) continue;
        ending_ = program_->wait();
        signals_ = DeferredSignals::count();
        if (listeners_.show_progress) listeners_.show_progress("");
        if (request_.log) keep_log(*request_.log, command_, read_end(log_path(), 1 << 26));

        refuse_what_failed(outcome, name);
        refuse_what_is_empty(outcome, name);
        conclude(outcome, name);
        return outcome.trace;
    }

    void refuse_what_failed(const StreamOutcome& outcome, const std::string& name) const {
        if (!outcome.last_exec.empty() && outcome.end == End::cut) {
            const std::string why = why_not_recordable(outcome.last_exec);
            if (!why.empty())
                fail("{} went on as another program, which ran unrecorded. {}", name, why);
        }
        const std::string log = read_end(log_path(), 1 << 16);
        if (ending_.signal == SIGILL && outcome.end == End::signal) {
            const std::optional<X86Instruction> it = decode_x86(outcome.last_code, {});
            if (it && !it->mnemonic.starts_with("ud"))
                fail(
                    "Valgrind cannot run the {} instruction {}, which {} has. Build that without "
                    "it, as with -march=x86-64-v3 in place of -march=native.",
                    it->extension.starts_with("AVX512") ? "AVX-512" : it->extension, it->mnemonic,
                    outcome.last_place);
        }
        const bool was_killed = ending_.signal != 0 && outcome.has_started;
        if (outcome.end == End::cut && !was_killed)
            fail("Valgrind {} before {} did. {}", ending_.describe(), name,
                 log.empty() ? "Try --with perf."
                             : "It said: " +
                                   fmt::to_string(fmt::join(split(last_lines(log, 3), '\n'), " ")));
    }

    void refuse_what_is_empty(const StreamOutcome& outcome, const std::string& name) const {
        if (!outcome.trace.windows.empty()) return;
        if (is_disk_full_)
            fail("The disk of {} is nearly full. Make room, or name another place with -o.",
                 result_.index.string());
        if (ending_.signal != 0)
            fail("{} {} before any of it was timed.", name, ending_.describe());
        const std::string children =
            outcome.forks == 0 ? "" : " Its child processes are not recorded.";
        if (request_.function && !outcome.has_function)
            fail(
                "Neither {} nor its libraries have a function {}. One that is inlined has no calls "
                "to time: mark it __attribute__((noinline)).{}",
                name, excerpt(*request_.function), children);
        if (request_.function)
            fail(
                "{} made no call of {}{}. If it is inlined there, mark it "
                "__attribute__((noinline)).{}",
                name, excerpt(*request_.function),
                request_.skip || request_.warm_up ? " after the skip and the warm-up" : "",
                children);
        fail("{} ended after {} instructions, within --skip and --warm-up.", name,
             with_commas(outcome.instructions));
    }

    void conclude(StreamOutcome& outcome, const std::string& name) {
        std::vector<std::string>& caveats = outcome.trace.caveats;
        if (outcome.forks != 0)
            caveats.push_back(fmt::format(
                "{} forked {} that ran on unrecorded. To record a program that a script starts, "
                "start it with exec.",
                name, outcome.forks == 1 ? "a child" : with_commas(outcome.forks) + " children"));
        if (!earlier_programs_.empty()) {
            const std::string note = fmt::format(
                "The index is of {} alone. The {} instructions of {} before its exec are left out.",
                name, with_commas(earlier_instructions_), fmt::join(earlier_programs_, " and "));
            earlier_instructions_ > outcome.instructions ? caveats.push_back(note)
                                                         : listeners_.note(note);
        }
        if (outcome.end == End::limit)
            caveats.push_back(fmt::format("{} was stopped at the limit of {} instructions.", name,
                                          with_commas(*request_.limit)));
        if (outcome.end == End::stopped) {
            result_.failure = is_disk_full_ ? "The recording was stopped before it would fill the "
                                              "disk. Make room, or name another place with -o."
                                            : "The recording was interrupted.";
        } else if (outcome.end != End::limit) {
            result_.program_status = ending_.status;
            outcome.trace.fatal_signal = ending_.signal;
            if (ending_.signal != 0)
                result_.failure =
                    fmt::format("{} {}{}.", name, ending_.describe(),
                                outcome.last_place.empty() ? "" : ", at " + outcome.last_place);
        }
        if (!result_.failure.empty()) caveats.push_back("The run is not whole. " + result_.failure);
    }

    std::optional<Path> other_output() {
        return result_.failure.empty() ? std::nullopt : spare_earlier_index(result_);
    }

    const RecordRequest& request_;
    const RecordListeners& listeners_;
    StreamPlan plan_;
    Words command_;
    std::string name_;
    Recording result_;
    File log_;
    ChunkRing ring_;
    StreamReader reader_;
    std::optional<Child> program_;
    ProcessEnd ending_;
    unsigned signals_ = 0;  ///< Those that have been dealt with.
    bool has_ended_ = false;
    u64 room_at_start_ = 0;
    bool is_disk_full_ = false;
    Words earlier_programs_;
    u64 earlier_instructions_ = 0;
};

}  // namespace

Recording record_on_model(const RecordRequest& request, const RecordListeners& listeners) {
    find_valgrind_tool();
    open_standard_streams();
    const DeferredSignals signals;
    return ModelRecorder(request, listeners).run();
}

}  // namespace cycleprof
