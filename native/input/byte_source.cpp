#include "input/byte_source.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace cycleprof {

size_t FileSource::read(std::span<char> into) {
    if (peeked_.empty()) return read_file(into);
    const size_t count = peeked_.copy(into.data(), into.size());
    peeked_.erase(0, count);
    return count;
}

std::string_view FileSource::peek(size_t count) {
    for (char byte = 0; peeked_.size() < count && read_file({&byte, 1}) == 1;) peeked_ += byte;
    return peeked_;
}

size_t FileSource::read_file(std::span<char> into) {
    constexpr int patience_ms = 50;
    while (!abandoned_) {
        pollfd request{.fd = file_.descriptor(), .events = POLLIN, .revents = 0};
        if (!regular_ && poll(&request, 1, patience_ms) <= 0) continue;
        const ssize_t count = ::read(file_.descriptor(), into.data(), into.size());
        if (count >= 0) {
            position_ += static_cast<u64>(count);
            return static_cast<size_t>(count);
        }
        if (errno != EINTR && errno != EAGAIN)
            fail("Cannot read {}: {}.", name(), system_error_text());
    }
    throw Cancelled();
}

}  // namespace cycleprof
