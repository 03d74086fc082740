#include "input/text_input.h"

#include <future>

#include "base/error.h"
#include "base/text.h"
#include "base/worker.h"
#include "input/decompress.h"

namespace cycleprof {

std::string_view TextInput::head(Progress& progress) {
    // A simulator can take long to write its first line, and the wait must stay interruptible.
    std::packaged_task<void()> first_read([this] {
        decompressor_ = open_decompressor(file_);
        carried_.resize(TextChunk::capacity);
        carried_.resize(fill(carried_));
    });
    std::future<void> done = first_read.get_future();
    const std::jthread worker = start_worker([&] { first_read(); });
    try {
        while (done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
            show_progress(progress);
    } catch (...) {
        abandon();
        throw;
    }
    done.get();
    if (carried_.starts_with("\xef\xbb\xbf")) carried_.erase(0, 3);
    return carried_;
}

size_t TextInput::fill(std::span<char> into) {
    size_t filled = 0;
    while (filled < into.size() && !ended_) {
        const std::span<char> rest = into.subspan(filled);
        const size_t count = decompressor_ ? decompressor_->read(rest) : file_.read(rest);
        ended_ = count == 0;
        filled += count;
    }
    return filled;
}

bool TextInput::read(TextChunk& chunk) {
    const std::span<char> space(chunk.bytes_.data() + TextChunk::padding, TextChunk::capacity);
    size_t size = carried_.copy(space.data(), space.size());
    size += fill(space.subspan(size));
    carried_.clear();
    if (size == 0) return false;

    const std::string_view text(space.data(), size);
    chunk.ends_mid_line_ = ended_ && text.back() != '\n';
    if (chunk.ends_mid_line_) {
        chunk.bytes_[TextChunk::padding + size++] = '\n';
    } else if (!ended_) {
        const size_t last_newline = text.rfind('\n');
        if (last_newline == std::string_view::npos) {
            fail(
                "{} has a line longer than {} KiB, which is our limit. It starts with \"{}\". Is "
                "the file damaged, or is other output mixed in?",
                name(), TextChunk::capacity / 1024, excerpt(text));
        }
        size = last_newline + 1;
        carried_ = text.substr(size);
    }
    chunk.size_ = size;
    return true;
}

void TextInput::show_progress(Progress& progress) const {
    progress.update("Reading the trace", file_.position(), file_.size());
}

}  // namespace cycleprof
