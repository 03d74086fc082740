#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "../commands.h"
#include "base/error.h"
#include "record/files.h"
#include "record/signals.h"
#include "table.h"

namespace cycleprof {

int run_study(const StudyRequest& request, bool only_lists) {
    std::vector<Axis> axes = axes_of(request);
    std::vector<StudyJob> jobs = plan_jobs(request, axes);
    if (only_lists) {
        for (const StudyJob& job : jobs) fmt::print("{}\n", quoted_for_shell(job.command));
        return 0;
    }
    std::error_code error;
    std::filesystem::create_directories(request.folder, error);
    if (error) fail("Cannot make the folder {}: {}.", request.folder.string(), error.message());
    const File lock = create_file(request.folder / ".lock");
    if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail("Another study is running in {}.", request.folder.string());
    // Jobs that run side by side cannot share an input.
    dup2(File::open("/dev/null").descriptor(), STDIN_FILENO);
    if (!run_jobs(request, jobs)) {
        fmt::print(stderr, "cycleprof: stopped. The same command goes on from here.\n");
        DeferredSignals::obey();
        return 1;
    }

    const StudyTable table = tabulate(std::move(axes), jobs);
    for (const auto& [name, write] :
         {std::pair("study.csv", &write_table), std::pair("study.html", &write_page)}) {
        Output output(request.folder / name);
        write(table, output);
        output.finish();
    }
    fmt::print("{}", as_text(table));
    std::fflush(stdout);
    fmt::print(stderr, "The table is in {}, and the curves are in {}.\n",
               (request.folder / "study.csv").string(), (request.folder / "study.html").string());
    const auto has_failed = [](const StudyJob& job) { return !job.failure.empty(); };
    const auto first = std::ranges::find_if(jobs, has_failed);
    if (first == jobs.end()) return 0;
    fmt::print(
        stderr,
        "cycleprof: {} of {} jobs failed, and the same command tries them again. The first: {}.\n",
        std::ranges::count_if(jobs, has_failed), jobs.size(), first->failure);
    return 1;
}

}  // namespace cycleprof
