#include "replay/packets.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <numeric>

#include "base/text.h"

namespace cycleprof {

bool PacketChannel::read_more() {
    std::array<char, 4096> buffer{};
    ssize_t count = 0;
    do count = read(input_, buffer.data(), buffer.size());
    while (count < 0 && errno == EINTR);
    if (count > 0) unread_.append(buffer.data(), static_cast<size_t>(count));
    return count > 0;
}

std::optional<std::string> PacketChannel::receive() {
    while (true) {
        unread_.erase(0, unread_.find('$'));
        const size_t end = unread_.find('#');
        if (end != std::string::npos && end + 3 <= unread_.size()) {
            std::string packet = unread_.substr(1, end - 1);
            unread_.erase(0, end + 3);
            if (acknowledges_) write_all("+");
            return packet;
        }
        if (unread_.size() > 2 * largest_packet || !read_more()) return std::nullopt;
    }
}

void PacketChannel::send(std::string_view packet) const {
    const unsigned sum = std::accumulate(
        packet.begin(), packet.end(), 0U,
        [](unsigned total, char letter) { return total + static_cast<u8>(letter); });
    write_all(fmt::format("${}#{:02x}", packet, sum % 256));
}

void PacketChannel::write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = write(output_, bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return;  // GDB has gone, which the next read finds.
        bytes.remove_prefix(static_cast<size_t>(count));
    }
}

bool PacketChannel::is_interrupted() {
    pollfd request{.fd = input_, .events = POLLIN, .revents = 0};
    if (poll(&request, 1, 0) > 0 && !read_more()) return true;
    return std::erase(unread_, '\x03') != 0;
}

std::string to_hex(std::span<const u8> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string to_hex(std::string_view text) {
    return to_hex(std::span(reinterpret_cast<const u8*>(text.data()), text.size()));
}

std::string from_hex(std::string_view hex) {
    std::string bytes;
    for (; hex.size() >= 2; hex.remove_prefix(2)) {
        const std::optional<u8> byte = parse_integer<u8>(hex.substr(0, 2), 16);
        if (!byte) break;
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

}  // namespace cycleprof
