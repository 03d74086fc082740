#include "record/perf/sampler.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "record/files.h"
#include "record/signals.h"
#include "samples/events.h"
#include "samples/link.h"
#include "samples/perf/tool.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

/// One way to run perf, and what to tell the user of it.
struct Plan {
    Words subcommand;
    Words events;
    std::string description;
};

void check_options(const RecordRequest& request) {
    const MachineChanges& changes = request.changes;
    if (request.simulator || request.log || request.configuration || request.skip ||
        request.warm_up || request.limit || request.skips_check || !request.allocators.empty() ||
        !request.configuration_arguments.empty() || !changes.numbers.empty() ||
        !changes.parameters.empty() || !changes.perfect.empty()) {
        fail(
            "--with perf takes -o, --event, --frequency, --period, --call-graph and --data. The "
            "other options are a simulator's.");
    }
    const Sampling& sampling = request.sampling;
    if (sampling.frequency && sampling.period) fail("Give --frequency or --period, not both.");
    if (sampling.frequency == u64{0} || sampling.period == u64{0})
        fail("A frequency or a period of 0 would sample nothing.");
    if (sampling.events.size() > 1 && std::ranges::count(sampling.events, "memory") != 0)
        fail("--event memory goes with no other event.");
    std::error_code ignored;
    if (sampling.data && fs::exists(*sampling.data, ignored) &&
        !file_starts_with(*sampling.data, "PERFILE2"))
        fail("{} exists and is not a perf.data. Choose another name.", sampling.data->string());
}

/// Asked for cycles that it cannot sample, perf takes the clock and says nothing.
std::optional<std::string> why_no_cycles() {
    perf_event_attr event{};
    event.type = PERF_TYPE_HARDWARE;
    event.size = sizeof event;
    event.config = PERF_COUNT_HW_CPU_CYCLES;
    event.sample_period = 1'000'000;
    event.disabled = event.exclude_kernel = event.exclude_hv = 1;
    const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
    if (descriptor >= 0) {
        close(descriptor);
        return std::nullopt;
    }
    if (errno == EACCES || errno == EPERM) return "this user may not use the hardware counters";
    return errno == EOPNOTSUPP ? "this machine's counters cannot sample"
                               : "this machine has no hardware counters";
}

/// Faults come in bursts, which a rate would mostly miss. So each is taken.
std::string with_period(const std::string& event, const Sampling& sampling) {
    if (unit_of_event(event) != "faults" || event.find_first_of("/,{'") != std::string::npos ||
        sampling.period)
        return event;
    const size_t colon = std::min(event.find(':'), event.size());
    return fmt::format("{}/period=1,name='{}'/{}", event.substr(0, colon), event,
                       event.substr(std::min(colon + 1, event.size())));
}

/// The best first.
std::vector<Plan> plans_for(const Sampling& sampling) {
    const Plan memory{
        {"mem", "record"}, {}, "loads and stores, with their addresses and latencies"};
    const std::optional<std::string> no_cycles = why_no_cycles();
    if (sampling.events == Words{"memory"}) return {memory};
    if (!sampling.events.empty()) {
        Plan asked{{"record"}, {}, fmt::to_string(fmt::join(sampling.events, " and "))};
        for (const std::string& list : sampling.events) {
            const bool is_plain = list.find_first_of("/{") == std::string::npos;
            for (const std::string_view event :
                 is_plain ? split(list, ',') : std::vector<std::string_view>{list}) {
                if (no_cycles && unit_of_event(event) == "cycles")
                    fail("Cannot sample {}: {}. Try --event cpu-clock.", event, *no_cycles);
                asked.events.push_back(with_period(std::string(event), sampling));
            }
        }
        return {asked};
    }
    // To take every fault would slow the very code that is being timed. A prime period does not
    // keep step with a loop over several arrays.
    const std::string faults = "page-faults/period=17,name='page-faults'/";
    const Plan clock{{"record"},
                     {"cpu-clock", faults},
                     fmt::format("cpu-clock, which is time, and page faults: {}",
                                 no_cycles.value_or("perf cannot sample cycles here"))};
    if (no_cycles) return {clock};
    return {memory,
            {{"record"},
             {"cycles", faults},
             "cycles and page faults: perf cannot sample memory accesses here"},
            clock};
}

class Sampler {
public:
    explicit Sampler(const Sampling& sampling) : sampling_(sampling) {
        const std::optional<Path> found = find_program(perf::perf_command());
        if (!found)
            fail("Cannot find {}. Install linux-perf, or set CYCLEPROF_PERF.",
                 perf::perf_command());
        perf_ = *found;
    }

    /// Tries each plan on a program that does nothing, and returns the first that works.
    Plan choose() {
        std::string complaint;
        // A larger buffer loses fewer samples, but not every user may lock that much memory.
        std::vector<Words> extras{{"--mmap-pages=4M"}, {}};
        // Nor may every user ask for the kernel's frames, even where there can be none.
        if (sampling_.call_graph) {
            extras.push_back({"--user-callchains", "--mmap-pages=4M"});
            extras.push_back({"--user-callchains"});
        }
        for (const Plan& plan : plans_for(sampling_)) {
            for (const Words& extra : extras) {
                extra_ = extra;
                const File log = create_file(scratch_.path() / "trial.log");
                const Words trial = command(plan, scratch_.path() / "trial.data",
                                            {"--no-buildid", "--", "/bin/sh", "-c", ":"});
                if (Child(trial, {.output = &log}).wait().status == 0) return plan;
                if (DeferredSignals::last() != 0) throw Cancelled();
                complaint = read_end(log.path(), 1 << 16);
            }
        }
        fail_to_sample(complaint);
    }

    /// perf ends as the program did.
    [[nodiscard]] ProcessEnd run(const Plan& plan, const Words& program) const {
        Words rest{"--quiet", "--"};
        rest.insert(rest.end(), program.begin(), program.end());
        Child perf(command(plan, data(), rest), {});
        for (unsigned signals = 0; !perf.has_ended();) {
            if (std::exchange(signals, DeferredSignals::count()) != DeferredSignals::count())
                perf.send(SIGINT);
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
        return perf.wait();
    }

    [[nodiscard]] Path data() const {
        return sampling_.data ? fs::absolute(*sampling_.data) : scratch_.path() / "perf.data";
    }

private:
    [[nodiscard]] Words command(const Plan& plan, const Path& output, const Words& rest) const {
        Words words{perf_};
        words.insert(words.end(), plan.subcommand.begin(), plan.subcommand.end());
        // The index keeps the names, so perf need not copy the programs into the user's home.
        words.insert(words.end(), {"--output=" + output.string(), "--no-buildid-cache"});
        if (!plan.events.empty()) words.insert(words.end(), {"--data", "--no-bpf-event"});
        for (const std::string& event : plan.events) words.push_back("--event=" + event);
        if (sampling_.frequency) words.push_back(fmt::format("--freq={}", *sampling_.frequency));
        if (sampling_.period) words.push_back(fmt::format("--count={}", *sampling_.period));
        if (sampling_.call_graph) words.push_back("--call-graph=" + *sampling_.call_graph);
        words.insert(words.end(), extra_.begin(), extra_.end());
        words.insert(words.end(), rest.begin(), rest.end());
        return words;
    }

    [[noreturn]] static void fail_to_sample(const std::string& complaint) {
        if (complaint.find("perf_event_paranoid") != std::string::npos) {
            fail(
                "perf may not sample here. As root, run `sysctl kernel.perf_event_paranoid=2`; a "
                "container also needs CAP_PERFMON.");
        }
        std::vector<std::string_view> lines =
            split(std::string_view(complaint).substr(0, complaint.find("Usage:")), '\n');
        std::erase(lines, "");
        fail("perf cannot sample that. It says:\n  {}", fmt::join(lines, "\n  "));
    }

    const Sampling& sampling_;
    ScratchFolder scratch_;
    Path perf_;
    Words extra_;
};

/// What cannot be indexed may have taken long to record.
[[noreturn]] void fail_and_keep(const Error& error, const Path& data, const Path& index) {
    const Path kept = index.string() + ".perf.data";
    std::error_code failure;
    const bool is_empty =
        std::string_view(error.what()).find("has no samples") != std::string::npos;
    if (is_empty) fail("perf took no samples. Run the program for longer, or raise --frequency.");
    fs::copy_file(data, kept, failure);
    fail("{}{}", error.what(), failure ? "" : " perf's own file is kept as " + kept.string() + ".");
}

}  // namespace

Path find_sampler() {
    if (const std::optional<Path> found = find_program(perf::perf_command())) return *found;
    fail("Cannot find {}. Install linux-perf, or set CYCLEPROF_PERF.", perf::perf_command());
}

Recording record_samples(const RecordRequest& request,
                         const std::function<void(const std::string&)>& say, Progress& progress) {
    check_options(request);
    open_standard_streams();
    // As for a simulator, a bare name may be of a program in this folder.
    Words command = request.command;
    if (command[0].find('/') == std::string::npos && find_program("./" + command[0]))
        command[0].insert(0, "./");
    const std::optional<Path> program = find_program(command[0]);
    if (!program) fail("There is no program {} that can be run.", command[0]);
    Recording result{.index = request.output.value_or(program->filename().string() + ".cpx")};
    check_output(result.index);
    if (const std::optional<Path>& data = request.sampling.data;
        data && fs::weakly_canonical(fs::absolute(*data)) ==
                    fs::weakly_canonical(fs::absolute(result.index)))
        fail("{} and the index are one file. Give --data another name.", data->string());
    const IndexWriter is_writable(result.index);

    const DeferredSignals signals;
    Sampler sampler(request.sampling);
    const Plan plan = sampler.choose();
    say(fmt::format("sampling {}.", plan.description));
    const ProcessEnd ending = sampler.run(plan, command);
    if (!file_starts_with(sampler.data(), "PERFILE2"))
        fail("perf {}, and wrote no {}.", ending.describe(), sampler.data().string());
    if (DeferredSignals::last() == 0) result.program_status = ending.status;

    const LiveTrace live{request.title(), [](u64) {}, {}};
    try {
        result.opened =
            open_index({.trace = sampler.data(), .output = result.index, .live = &live}, progress);
    } catch (const Error& error) {
        if (request.sampling.data) throw;
        fail_and_keep(error, sampler.data(), result.index);
    }
    // Of a script, that is its interpreter.
    const Index& index = *result.opened.index;
    const Module& started = index.modules()[main_module];
    const bool is_as_typed = fs::exists(command[0]) && file_starts_with(*program, "\177ELF");
    if (!is_as_typed && started.identity != 0) result.program = started.path;
    return result;
}

}  // namespace cycleprof
