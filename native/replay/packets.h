#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// The framing of GDB's remote protocol, over a pipe that loses nothing.
class PacketChannel {
public:
    static constexpr size_t largest_packet = 0x20000;

    PacketChannel(int input, int output) : input_(input), output_(output) {}

    /// Waits for the next packet; nothing when GDB has gone.
    std::optional<std::string> receive();
    void send(std::string_view packet) const;
    void stop_acknowledging() { acknowledges_ = false; }

    /// Whether GDB has sent Ctrl-C, or has gone. Does not wait.
    bool is_interrupted();

private:
    bool read_more();
    void write_all(std::string_view bytes) const;

    int input_;
    int output_;
    std::string unread_;
    bool acknowledges_ = true;
};

std::string to_hex(std::span<const u8> bytes);
std::string to_hex(std::string_view text);
/// Stops at the first pair that is not hexadecimal.
std::string from_hex(std::string_view hex);

}  // namespace cycleprof
