#include <unistd.h>

#include <csignal>

#include "commands.h"
#include "query/profile.h"
#include "replay/server.h"

namespace cycleprof {

void run_serve(const Path& elf, const Path& trace) {
    // Ctrl-C is for GDB, which passes it on as a packet. When GDB goes, our input ends.
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
    const Program program(elf);
    Progress unseen;
    const OpenedIndex opened = open_index({.trace = trace, .program = &program}, unseen);
    require_full_trace(*opened.index, "The replay");
    PacketChannel channel(STDIN_FILENO, STDOUT_FILENO);
    serve_replay(*opened.index, program, channel);
}

}  // namespace cycleprof
