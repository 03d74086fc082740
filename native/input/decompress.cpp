#include "input/decompress.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <vector>

#include "base/error.h"

namespace cycleprof {
namespace {

/// The input buffering and end-of-stream rules that the three formats share.
class Decompressor : public ByteSource {
public:
    Decompressor(FileSource& file, const char* format) : file_(file), format_(format) {}

    size_t read(std::span<char> into) final {
        while (true) {
            if (pending_.empty() && !file_ended_) {
                pending_ = {buffer_.data(), file_.read(buffer_)};
                file_ended_ = pending_.empty();
            }
            if (file_ended_ && between_members_) return 0;
            const Step step = decode(pending_, into);
            pending_ = pending_.subspan(step.consumed);
            between_members_ = step.member_ended;
            if (step.produced != 0 || file_ended_) return step.produced;
        }
    }

    [[nodiscard]] bool was_cut_short() const final { return !between_members_; }

protected:
    struct Step {
        size_t consumed;
        size_t produced;
        bool member_ended;
    };

    /// `from` is empty only when the file has ended.
    virtual Step decode(std::span<char> from, std::span<char> into) = 0;

    [[noreturn]] void fail_as_corrupt() const {
        fail("{}: the {} data is corrupt before byte {}. Copy or record the trace again.",
             file_.name(), format_, file_.position());
    }

    static u8* as_octets(std::span<char> bytes) { return reinterpret_cast<u8*>(bytes.data()); }

private:
    FileSource& file_;
    const char* format_;
    std::vector<char> buffer_ = std::vector<char>(size_t{256} * 1024);
    std::span<char> pending_;
    bool file_ended_ = false;
    bool between_members_ = false;
};

class Gzip final : public Decompressor {
public:
    explicit Gzip(FileSource& file) : Decompressor(file, "gzip") { isal_inflate_init(&state_); }

private:
    Step decode(std::span<char> from, std::span<char> into) override {
        if (state_.block_state == ISAL_BLOCK_FINISH) {
            // Like gzip, allow the zeros that pad a file to a block's size.
            if (from.front() == '\0') return {1, 0, true};
            isal_inflate_reset(&state_);
        }
        state_.crc_flag = ISAL_GZIP;
        state_.next_in = as_octets(from);
        state_.avail_in = static_cast<u32>(from.size());
        state_.next_out = as_octets(into);
        state_.avail_out = static_cast<u32>(into.size());
        if (isal_inflate(&state_) < 0) fail_as_corrupt();
        return {from.size() - state_.avail_in, into.size() - state_.avail_out,
                state_.block_state == ISAL_BLOCK_FINISH};
    }

    inflate_state state_{};
};

class Zstd final : public Decompressor {
public:
    explicit Zstd(FileSource& file) : Decompressor(file, "zstd") {
        if (!context_) throw std::bad_alloc();
        // `zstd --long=31` suits traces, and its output needs the larger window to be allowed.
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
    }

private:
    Step decode(std::span<char> from, std::span<char> into) override {
        ZSTD_inBuffer input{from.data(), from.size(), 0};
        ZSTD_outBuffer output{into.data(), into.size(), 0};
        const size_t wanted = ZSTD_decompressStream(context_.get(), &output, &input);
        if (ZSTD_isError(wanted) != 0) fail_as_corrupt();
        return {input.pos, output.pos, wanted == 0};
    }

    std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Xz final : public Decompressor {
public:
    explicit Xz(FileSource& file) : Decompressor(file, "xz") {
        if (lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK)
            throw std::bad_alloc();
    }
    ~Xz() override { lzma_end(&stream_); }

private:
    Step decode(std::span<char> from, std::span<char> into) override {
        stream_.next_in = as_octets(from);
        stream_.avail_in = from.size();
        stream_.next_out = as_octets(into);
        stream_.avail_out = into.size();
        const lzma_ret status = lzma_code(&stream_, from.empty() ? LZMA_FINISH : LZMA_RUN);
        if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
            fail_as_corrupt();
        return {from.size() - stream_.avail_in, into.size() - stream_.avail_out,
                status == LZMA_STREAM_END};
    }

    lzma_stream stream_{};
};

}  // namespace

std::unique_ptr<ByteSource> open_decompressor(FileSource& file) {
    const std::string_view start = file.peek(5);
    if (start.starts_with("\x1f\x8b")) return std::make_unique<Gzip>(file);
    // pzstd opens its output with a skippable frame.
    if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
        return std::make_unique<Zstd>(file);
    if (start.starts_with("\xfd\x37\x7a\x58\x5a")) return std::make_unique<Xz>(file);
    return nullptr;
}

}  // namespace cycleprof
