#include "record/console.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "record/files.h"
#include "record/signals.h"

namespace cycleprof {
namespace {

/// If nobody reads it any more, as after `| head`, the recording goes on.
void write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        pollfd room{.fd = descriptor, .events = POLLOUT, .revents = 0};
        if (poll(&room, 1, 100) <= 0) {
            if (DeferredSignals::last() != 0) return;
            continue;
        }
        const ssize_t count = write(descriptor, bytes.data(), std::min<size_t>(bytes.size(), 4096));
        if (count < 0 && errno != EINTR && errno != EAGAIN) return;
        if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    }
}

}  // namespace

Console::Console(const Path& output, const Path& errors, Progress::Listener show_progress)
    : output_(create_pipe(output)),
      errors_(create_pipe(errors)),
      show_progress_(std::move(show_progress)) {}

bool Console::relay(int patience_ms) {
    std::array<pollfd, 2> pipes{{{.fd = output_.descriptor(), .events = POLLIN, .revents = 0},
                                 {.fd = errors_.descriptor(), .events = POLLIN, .revents = 0}}};
    if (poll(pipes.data(), pipes.size(), patience_ms) == 0) return false;
    const bool had_output = relay_from(output_, STDOUT_FILENO);
    return relay_from(errors_, STDERR_FILENO) || had_output;
}

bool Console::relay_from(const File& pipe, int to) {
    std::array<char, 1 << 16> bytes;
    const ssize_t count = read(pipe.descriptor(), bytes.data(), bytes.size());
    if (count <= 0) return false;
    const std::string_view text(bytes.data(), static_cast<size_t>(count));
    if (to == STDERR_FILENO || isatty(to) != 0) {
        show("");
        is_mid_line_ = text.back() != '\n';
    }
    write_all(to, text);
    return true;
}

void Console::show(const std::string& line) {
    if (!show_progress_ || is_mid_line_ || line == shown_) return;
    shown_ = line;
    show_progress_(line);
}

void Console::finish() {
    show("");
    if (is_mid_line_) write_all(STDERR_FILENO, "\n");
    is_mid_line_ = false;
}

}  // namespace cycleprof
