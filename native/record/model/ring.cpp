#include "record/model/ring.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

namespace cycleprof {
namespace {

constexpr size_t ring_size = size_t{stream_chunk_count} * stream_chunk_size;
/// It reads this many chunks behind the tool, and so knows when the end is near.
constexpr size_t chunks_held_back = 6;

[[noreturn]] void fail_to_share() {
    fail("Cannot share {} MiB of memory with the recorder: {}. Raise the limit that ulimit shows.",
         ring_size >> 20, system_error_text());
}

}  // namespace

ChunkRing::Pipe ChunkRing::open_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_share();
    return {File(ends[0], "a pipe"), File(ends[1], "a pipe")};
}

ChunkRing::ChunkRing(std::function<bool()> may_go_on)
    : may_go_on_(std::move(may_go_on)),
      memory_(memfd_create("cycleprof", MFD_CLOEXEC), "shared memory"),
      full_(open_pipe()),
      empty_(open_pipe()) {
    if (ftruncate(memory_.descriptor(), ring_size) != 0) fail_to_share();
    void* const mapped = mmap(nullptr, ring_size, PROT_READ, MAP_SHARED, memory_.descriptor(), 0);
    if (mapped == MAP_FAILED) fail_to_share();
    chunks_ = static_cast<char*>(mapped);
}

ChunkRing::~ChunkRing() { munmap(chunks_, ring_size); }

/// By their paths, the tool finds them again after each `exec`, and the program inherits nothing.
Words ChunkRing::options() const {
    const auto option = [](const char* name, const File& file) {
        return fmt::format("--{}=/proc/{}/fd/{}", name, getpid(), file.descriptor());
    };
    return {option("ring", memory_), option("full", full_.to), option("empty", empty_.from)};
}

bool ChunkRing::receive(int patience_ms) {
    pollfd request{.fd = full_.from.descriptor(), .events = POLLIN};
    std::array<u32, 2> note{};
    if (poll(&request, 1, patience_ms) <= 0 ||
        read(request.fd, note.data(), sizeof note) != sizeof note)
        return false;
    const auto [number, size] = note;
    if (number >= stream_chunk_count || size > stream_chunk_size)
        fail_on_bad_stream("a chunk is outside the ring");
    received_.emplace_back(chunks_ + size_t{number} * stream_chunk_size, size);
    is_flushed_ = size == 0;
    return true;
}

std::optional<StreamChunk> ChunkRing::next() {
    constexpr int patience_ms = 20;
    if (std::exchange(has_lent_, false)) std::ignore = write(empty_.to.descriptor(), "", 1);
    if (received_.empty()) is_flushed_ = false;
    while (!is_flushed_ && received_.size() <= chunks_held_back) {
        const bool goes_on = may_go_on_();
        if (!receive(goes_on ? patience_ms : 0) && !goes_on) is_flushed_ = true;
    }
    if (received_.empty()) return std::nullopt;
    const StreamChunk chunk{received_.front(), is_flushed_};
    received_.pop_front();
    has_lent_ = true;
    return chunk;
}

}  // namespace cycleprof
