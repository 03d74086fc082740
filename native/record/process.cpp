#include "record/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

bool is_runnable(const Path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::vector<char*> pointers_to(const Words& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

/// Runs between fork and exec, where nothing may allocate. Returns only if it fails.
void start(char* const* words, const Child::Options& options, pid_t parent) {
    if (options.has_own_session) setsid();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return;
    std::signal(SIGPIPE, SIG_DFL);
    if (options.output != nullptr && (dup2(options.output->descriptor(), STDOUT_FILENO) < 0 ||
                                      dup2(options.output->descriptor(), STDERR_FILENO) < 0))
        return;
    if (options.folder.empty() || chdir(options.folder.c_str()) == 0) execv(words[0], words);
}

}  // namespace

std::optional<std::string> environment(const char* name) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

std::optional<Path> find_program(const std::string& name) {
    if (name.find('/') != std::string::npos)
        return is_runnable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
    const std::string folders = environment("PATH").value_or("/usr/bin:/bin");
    for (const std::string_view folder : split(folders, ':'))
        if (is_runnable(Path(folder) / name)) return fs::absolute(Path(folder) / name);
    return std::nullopt;
}

std::string quoted_for_shell(const Words& words) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<u8>(letter)) != 0 ||
               std::strchr("+,-./:=@_", letter) != nullptr;
    };
    std::string line;
    for (const std::string& word : words) {
        const char* quote = !word.empty() && std::ranges::all_of(word, is_plain) ? "" : "'";
        line += line.empty() ? quote : std::string(" ") + quote;
        for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
        line += quote;
    }
    return line;
}

void become(const Words& words) {
    const std::vector<char*> pointers = pointers_to(words);
    execvp(pointers.front(), pointers.data());
}

std::string ProcessEnd::describe() const {
    if (signal == 0) return fmt::format("exited with status {}", status);
    return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

Child::Child(const Words& words, const Options& options)
    : has_own_session_(options.has_own_session) {
    const std::vector<char*> pointers = pointers_to(words);
    const pid_t parent = getpid();
    // A parent that ignores this signal would leave us nothing to wait for.
    std::signal(SIGCHLD, SIG_DFL);
    std::array<int, 2> report{};
    id_ = pipe2(report.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (id_ < 0) fail("Cannot start {}: {}.", words.front(), system_error_text());
    int error = 0;
    if (id_ == 0) {
        start(pointers.data(), options, parent);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    close(report[1]);
    while (read(report[0], &error, sizeof error) < 0 && errno == EINTR) continue;
    close(report[0]);
    if (error == 0) return;
    wait();
    fail("Cannot run {}: {}.", words.front(), std::strerror(error));
}

Child::~Child() {
    if (id_ == 0) return;
    send(SIGKILL);
    wait();
}

void Child::send(int signal) const {
    if (id_ != 0) kill(has_own_session_ ? -id_ : id_, signal);
}

bool Child::has_ended() const {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid != 0;
}

ProcessEnd Child::wait() {
    siginfo_t info{};
    // Until it is reaped, its number can go to no other process.
    while (waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    send(SIGKILL);
    waitpid(std::exchange(id_, 0), nullptr, 0);
    if (info.si_code == CLD_EXITED) return {.status = info.si_status};
    return {.status = 128 + info.si_status, .signal = info.si_status};
}

ScratchFolder::ScratchFolder() {
    const Path parent = environment("TMPDIR").value_or("/tmp");
    std::string name = (parent / "cycleprof-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
        fail("Cannot make a folder in {}: {}. Set TMPDIR to another place.", parent.string(),
             system_error_text());
    }
    path_ = fs::canonical(name);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace cycleprof
