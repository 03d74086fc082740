#include "samples/perf/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof::perf {

std::optional<std::string_view> Lines::peek() {
    while (rest_.empty()) {
        input_.show_progress(progress_);
        if (!input_.read(chunk_)) return std::nullopt;
        rest_ = chunk_.text();
        if (!chunk_.ends_mid_line()) continue;
        was_cut_ = true;
        rest_.remove_suffix(1);
        rest_ = rest_.substr(0, rest_.rfind('\n') + 1);
    }
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

void Lines::drop() {
    rest_.remove_prefix(rest_.find('\n') + 1);
    ++number_;
}

std::string perf_command() {
    const char* named = std::getenv("CYCLEPROF_PERF");
    return named == nullptr || *named == '\0' ? "perf" : named;
}

Tool::Tool(std::vector<std::string> arguments, Progress& progress)
    : progress_(progress),
      errors_(memfd_create("perf", MFD_CLOEXEC), "perf's messages"),
      output_(start(std::move(arguments))) {}

File Tool::start(std::vector<std::string> words) {
    words.insert(words.begin(), perf_command());
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& it) { return it.data(); });
    std::array<int, 2> ends{};
    if (errors_.descriptor() < 0 || pipe2(ends.data(), O_CLOEXEC) != 0)
        fail("Cannot start perf: {}.", system_error_text());
    File output(ends[0], "perf's output");
    const File its_end(ends[1], "");
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);  // If this is refused, it is only slower.

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors_.descriptor(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // On Ctrl-C, perf would end its output as if it were whole. So it is out of the terminal's
    // reach, and ends with its pipe.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error =
        posix_spawnp(&id_, pointers.front(), &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        fail("Cannot run {}, which reads perf.data: {}. Install linux-perf, or set CYCLEPROF_PERF.",
             words.front(), std::strerror(error));
    }
    return output;
}

Tool::~Tool() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

Lines& Tool::lines() {
    if (lines_) return *lines_;
    output_.head(progress_);
    return lines_.emplace(output_, progress_);
}

std::optional<std::string> Tool::failure() {
    constexpr u64 most_bytes = 400;
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    if (status == 0) return std::nullopt;
    if (WIFSIGNALED(status)) return fmt::format("it was killed by signal {}", WTERMSIG(status));
    const u64 size = errors_.stamp().size;
    std::string words(std::min(size, most_bytes), '\0');
    words.resize(errors_.read_at(size - words.size(), words));
    std::ranges::replace_if(
        words, [](char letter) { return static_cast<u8>(letter) < ' '; }, ' ');
    words.erase(words.find_last_not_of(". ") + 1);
    return words.empty() ? fmt::format("it exited with status {}", WEXITSTATUS(status)) : words;
}

}  // namespace cycleprof::perf
