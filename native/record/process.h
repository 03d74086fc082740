#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace cycleprof {

using Words = std::vector<std::string>;

/// The absolute path of the program that a shell would run for `name`.
std::optional<Path> find_program(const std::string& name);

/// The value of an environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

/// `words` as a shell would have to be given them.
std::string quoted_for_shell(const Words& words);

/// Replaces this process. Returns only if it cannot, with `errno` set.
void become(const Words& words);

struct ProcessEnd {
    int status = 0;  ///< As a shell reports it.
    int signal = 0;

    /// "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
    [[nodiscard]] std::string describe() const;
};

/// A process that outlives neither this object nor the thread that made it. It has our standard
/// input.
class Child {
public:
    struct Options {
        Path folder;                   ///< Its working directory, if not ours.
        const File* output = nullptr;  ///< For its standard output and error, if not ours.
        /// Then it gets no signal from the terminal, and ours reach its descendants too.
        bool has_own_session = false;
    };

    /// The first word is a path.
    Child(const Words& words, const Options& options);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    void send(int signal) const;
    [[nodiscard]] bool has_ended() const;
    /// Kills whatever else is left of its session.
    ProcessEnd wait();

private:
    pid_t id_ = 0;
    bool has_own_session_;
};

/// A private folder for temporary files, removed with all in it.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Path path_;
};

}  // namespace cycleprof
