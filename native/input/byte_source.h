#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "base/file.h"

namespace cycleprof {

/// A stream of bytes. One thread at a time may read it.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    /// Gives at least one byte, or 0 at the end.
    virtual size_t read(std::span<char> into) = 0;

    /// After the end: whether the stream stopped where its own format says that more must follow.
    [[nodiscard]] virtual bool was_cut_short() const { return false; }
};

/// The bytes of a file or pipe, as they are.
class FileSource final : public ByteSource {
public:
    explicit FileSource(File file) : file_(std::move(file)), regular_(file_.is_regular()) {}

    size_t read(std::span<char> into) override;

    /// The first `count` bytes, or all if there are fewer. `read` gives them again.
    std::string_view peek(size_t count);

    [[nodiscard]] std::string name() const { return file_.path().string(); }
    /// 0 for a pipe.
    [[nodiscard]] u64 size() const { return regular_ ? file_.stamp().size : 0; }
    /// Any thread may ask.
    [[nodiscard]] u64 position() const { return position_; }
    /// Makes a `read` that waits on a silent pipe throw `Cancelled`. Any thread may call it.
    void abandon() { abandoned_ = true; }

private:
    size_t read_file(std::span<char> into);

    File file_;
    bool regular_;
    std::string peeked_;
    std::atomic<u64> position_ = 0;
    std::atomic<bool> abandoned_ = false;
};

}  // namespace cycleprof
