#include "jobs.h"

#include <fmt/format.h>

#include <list>
#include <thread>

#include "base/checksum.h"
#include "base/error.h"
#include "base/text.h"
#include "export/output.h"
#include "indexer/origins.h"
#include "record/files.h"
#include "record/signals.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

/// Changes with the contents of any file that a word names, but for one that the program may write.
u64 mark_of(const Words& options, const Words& program) {
    std::string all = quoted_for_shell(options) + " -- " + quoted_for_shell(program);
    std::error_code ignored;
    Words files = options;
    files.push_back(fs::exists(program[0], ignored)
                        ? program[0]
                        : find_program(program[0]).value_or("").string());
    for (const std::string& word : files)
        if (fs::is_regular_file(word, ignored)) all += std::to_string(content_checksum(word));
    return checksum(all);
}

/// It is written last, so a job that was killed or that failed is run again.
Path done_mark(const StudyJob& job) { return Path(job.index).replace_extension(".done"); }

class Running {
public:
    Running(StudyJob& job, const Words& words)
        : job_(job),
          log_(create_file(job.log())),
          child_(words, {.output = &log_, .has_own_session = true}) {}

    void interrupt() const { child_.send(SIGINT); }

    /// Null while it runs.
    const StudyJob* finish() {
        if (!child_.has_ended()) return nullptr;
        const ProcessEnd ending = child_.wait();
        if (ending.status == 0 && DeferredSignals::last() == 0) {
            write_file(done_mark(job_), quoted_for_shell(job_.command) + "\n");
        } else {
            job_.failure = fmt::format("{}; see {}", ending.describe(), job_.log().string());
        }
        return &job_;
    }

private:
    StudyJob& job_;
    File log_;
    Child child_;
};

}  // namespace

std::vector<Axis> axes_of(const StudyRequest& request) {
    std::vector<Axis> axes;
    for (const std::string& setting : request.settings) {
        const size_t equals = setting.find('=');
        if (equals == std::string::npos || equals + 1 == setting.size())
            fail("--set takes KEY=VALUE,VALUE,..., such as l1d.size=8KiB,16KiB, not \"{}\".",
                 excerpt(setting));
        const std::string key = setting.substr(0, equals);
        if (std::ranges::count(axes, key, &Axis::key) != 0)
            fail("{} is set twice. Give all its values at once, with commas.", excerpt(key));
        Axis& axis = axes.emplace_back(Axis{key, {}});
        for (const std::string_view value :
             split(std::string_view(setting).substr(equals + 1), ','))
            if (!value.empty() && std::ranges::count(axis.values, value) == 0)
                axis.values.emplace_back(value);
    }
    return axes;
}

std::vector<StudyJob> plan_jobs(const StudyRequest& request, const std::vector<Axis>& axes) {
    constexpr size_t most_jobs = 100'000;
    std::vector<Words> points{{}};
    for (const Axis& axis : axes) {
        if (points.size() * axis.values.size() * request.programs.size() > most_jobs)
            fail("That is more than {} jobs.", with_commas(most_jobs));
        for (const Words& point : std::exchange(points, {}))
            for (const std::string& value : axis.values)
                points.emplace_back(point).push_back(value);
    }
    std::vector<StudyJob> jobs;
    for (const Words& program : request.programs) {
        for (const Words& point : points) {
            Words options = request.record_options;
            for (size_t at = 0; at < axes.size(); ++at)
                options.insert(options.end(), {"--set", axes[at].key + "=" + point[at]});
            const std::string name = fmt::format(
                "{}-{:016x}.cpx", Path(program[0]).filename().string(), mark_of(options, program));
            StudyJob job{quoted_for_shell(program),
                         point,
                         {fs::canonical("/proc/self/exe"), "record"},
                         request.folder / name};
            if (std::ranges::count(jobs, job.index, &StudyJob::index) != 0) continue;
            job.command.insert(job.command.end(), options.begin(), options.end());
            job.command.insert(job.command.end(), {"-o", job.index, "--"});
            job.command.insert(job.command.end(), program.begin(), program.end());
            jobs.push_back(std::move(job));
        }
    }
    return jobs;
}

bool run_jobs(const StudyRequest& request, std::vector<StudyJob>& jobs) {
    Words launcher = request.launcher;
    if (!launcher.empty()) {
        const std::optional<Path> found = find_program(launcher[0]);
        if (!found) fail("Cannot find the launcher {}.", launcher[0]);
        launcher[0] = *found;
    }
    // A recording keeps two cores busy. A scheduler has a queue of its own.
    const size_t most = request.parallel_jobs != 0 ? request.parallel_jobs
                        : launcher.empty() ? std::max(std::thread::hardware_concurrency() / 2, 2U)
                                           : 64;
    std::list<StudyJob*> waiting;
    for (StudyJob& job : jobs)
        if (!fs::exists(done_mark(job)) || !fs::exists(job.index)) waiting.push_back(&job);
    size_t done = jobs.size() - waiting.size();
    if (done != 0) fmt::print(stderr, "{} of {} jobs are done already.\n", done, jobs.size());

    const DeferredSignals signals;
    std::list<Running> running;
    for (unsigned seen = 0; !running.empty() || !waiting.empty();) {
        if (std::exchange(seen, DeferredSignals::count()) != DeferredSignals::count()) {
            waiting.clear();
            for (const Running& it : running) it.interrupt();
        }
        for (; running.size() < most && !waiting.empty(); waiting.pop_front()) {
            Words words = launcher;
            words.insert(words.end(), waiting.front()->command.begin(),
                         waiting.front()->command.end());
            running.emplace_back(*waiting.front(), words);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        running.remove_if([&](Running& it) {
            const StudyJob* job = it.finish();
            if (job != nullptr)
                fmt::print(
                    stderr, "[{}/{}] {}\n", ++done, jobs.size(),
                    on_one_line(fmt::format("{} {}{}{}", job->program, fmt::join(job->values, " "),
                                            job->failure.empty() ? "" : ": ", job->failure)));
            return job != nullptr;
        });
    }
    return DeferredSignals::last() == 0;
}

}  // namespace cycleprof
