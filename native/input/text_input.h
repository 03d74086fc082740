#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "input/byte_source.h"

namespace cycleprof {

/// A run of whole lines, each with its newline. `padding` readable bytes come before and after
/// the text, so a scanner may load a whole vector at any position in it.
class TextChunk {
public:
    static constexpr size_t capacity = size_t{256} * 1024;
    static constexpr size_t padding = 128;

    [[nodiscard]] std::string_view text() const { return {bytes_.data() + padding, size_}; }
    /// The input ended inside the last line, whose newline was added.
    [[nodiscard]] bool ends_mid_line() const { return ends_mid_line_; }

private:
    friend class TextInput;

    std::vector<char> bytes_ = std::vector<char>(padding + capacity + padding);
    size_t size_ = 0;
    bool ends_mid_line_ = false;
};

/// The text of a plain or compressed file or pipe, in chunks of whole lines.
/// A line must fit in a chunk. One thread at a time may read.
class TextInput {
public:
    explicit TextInput(File file) : file_(std::move(file)) {}

    /// A chunk's worth of the text's start, less any byte-order mark, to tell the format by. Call
    /// it first.
    std::string_view head(Progress& progress);

    /// The same again, until the first `read`.
    [[nodiscard]] std::string_view head() const { return carried_; }

    /// Fills `chunk`; false at the end.
    bool read(TextChunk& chunk);

    [[nodiscard]] std::string name() const { return file_.name(); }
    [[nodiscard]] bool was_cut_short() const {
        return decompressor_ && decompressor_->was_cut_short();
    }
    void show_progress(Progress& progress) const;
    /// Ends a `read` that waits in another thread.
    void abandon() { file_.abandon(); }

private:
    size_t fill(std::span<char> into);

    FileSource file_;
    std::unique_ptr<ByteSource> decompressor_;
    std::string carried_;
    bool ended_ = false;
};

}  // namespace cycleprof
