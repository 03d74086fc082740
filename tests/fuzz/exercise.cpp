#include "exercise.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "base/checksum.h"
#include "base/error.h"
#include "indexer/indexer.h"
#include "readers/machine_file.h"
#include "replay/server.h"
#include "stream/read_stream.h"

namespace cycleprof::fuzz {
namespace {

constexpr std::array known_programs{"onikiri/sort-O2/sort",    "onikiri/control-O2/control",
                                    "onikiri/heap-alpha/heap", "onikiri/moved/moved",
                                    "onikiri/input/input",     "gem5/calls-armv7-end/calls",
                                    "commits/spike/heap",      "commits/ibex/heap"};
constexpr std::array side_files{"result.xml", "config.ini", "stats.txt", "core.map"};

const Program* program_named(std::string_view name) {
    static std::map<std::string, Program, std::less<>> programs;
    if (std::ranges::count(known_programs, name) == 0) return nullptr;
    return &programs.try_emplace(std::string(name), Path(CYCLEPROF_TEST_DATA) / name).first->second;
}

Path saved(const Path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

void replay(const Index& index, const Program& program, std::string_view packets) {
    // The server takes the end of its input for Ctrl-C, so some filler comes before that.
    constexpr size_t filler = 1 << 15;
    const File input(memfd_create("packets", MFD_CLOEXEC), "packets");
    const File output(memfd_create("replies", MFD_CLOEXEC), "replies");
    input.write_at(0, packets);
    input.write_at(packets.size() + filler, "+");
    PacketChannel channel(input.descriptor(), output.descriptor());
    serve_replay(index, program, channel);
}

void use(const Index& index, const Program* program, Depth depth) {
    ask_questions(Profile(index, std::span(&program, program == nullptr ? 0 : 1)), depth);
    if (program == nullptr || !index.analysis().replay) return;
    replay(index, *program,
           "$vRun;#00$g#00$vCont;s#00$Z4,0,ffffffff#00$vCont;c#00$z4,0,ffffffff#00$vCont;c#00$g#00"
           "$m10000,100#00$bs#00$qfThreadInfo#00$bc#00");
}

void index_and_use(const IndexRequest& request, Depth depth) {
    Progress progress;
    try {
        use(*open_index(request, progress).index, request.program, depth);
    } catch (const DamagedIndex& error) {
        throw std::logic_error(fmt::format("We wrote a bad index: {}", error.what()));
    }
}

void read_stream(std::string_view bytes, std::string_view manner, const Path& scratch,
                 Depth depth) {
    struct OneChunk : ChunkSource {
        std::optional<StreamChunk> chunk;
        std::optional<StreamChunk> next() override { return std::exchange(chunk, std::nullopt); }
    } source;
    source.chunk = {bytes};
    StreamPlan plan{.machine = load_machine("gem5")};
    if (manner == "skip") plan.schedule = {.skip = 150, .warm_up = 20};
    if (manner.starts_with("func ")) plan.function = manner.substr(5);
    const auto read = [&](RecordSink& sink) {
        const TraceInfo trace = StreamReader(source).read(plan, sink).trace;
        if (trace.windows.empty()) fail("Nothing was timed.");
        return trace;
    };
    const LiveTrace live{.name = "stream",
                         .other_output = [](TraceInfo&) { return std::nullopt; },
                         .read = read,
                         .machine = plan.machine};
    index_and_use({.output = scratch / "index", .live = &live}, depth);
}

void read_trace(std::string_view text, const Program* program, const Path& scratch, Depth depth) {
    IndexRequest request{.program = program, .output = scratch / "index"};
    for (const std::string_view name : side_files) {
        const std::string mark = fmt::format("--8<-- {}\n", name);
        const size_t at = text.find(mark);
        if (at == std::string_view::npos) continue;
        const std::string_view rest = text.substr(at + mark.size());
        const Path path = saved(scratch / name, rest.substr(0, rest.find("--8<--")));
        if (name == "core.map") request.mapping = path;
    }
    // That is perf's to read.
    if (text.starts_with("PERFILE2")) fail("No perf.data.");
    request.trace = saved(scratch / "trace", text.substr(0, text.find("--8<--")));
    index_and_use(request, depth);
}

/// An extent comes after all that it refers to, apart from the header's.
std::string with_checksums(std::string bytes) {
    const auto fill = [&](size_t at) {
        Extent extent;
        std::memcpy(&extent, &bytes[at], sizeof extent);
        char* const field = &bytes[at + offsetof(Extent, checksum)];
        if (std::string_view(field, sizeof(u64)) != checksum_mark || extent.offset > bytes.size())
            return;
        extent.checksum = checksum(std::string_view(bytes).substr(extent.offset, extent.size));
        std::memcpy(field, &extent.checksum, sizeof(u64));
    };
    for (size_t at = sizeof(Header); at + sizeof(Extent) <= bytes.size(); at += 8) fill(at);
    if (bytes.size() >= sizeof(Header)) fill(offsetof(Header, sections));
    return bytes;
}

void read_index(std::string_view bytes, const Program* program, const Path& scratch, Depth depth) {
    Progress progress;
    const Path path = saved(scratch / "index", with_checksums(std::string(bytes)));
    use(*open_index({.trace = path, .program = program}, progress).index, program, depth);
}

void serve_packets(std::string_view packets, const Program* program, const Path& scratch) {
    static std::map<const Program*, std::unique_ptr<Index>> indexes;
    if (program == nullptr) fail("A replay needs its program.");
    std::unique_ptr<Index>& index = indexes[program];
    if (!index) {
        Progress progress;
        const Path trace = program->elf().path().parent_path() / "vis.c0.log.xz";
        index =
            open_index({.trace = trace, .program = program, .output = scratch / "index"}, progress)
                .index;
    }
    replay(*index, *program, packets);
}

}  // namespace

bool exercise(std::string_view input, const Path& scratch, Depth depth) {
    const std::string_view name = input.substr(0, input.find('\n'));
    const std::string_view body = input.substr(std::min(name.size() + 1, input.size()));
    try {
        const Program* program = program_named(name);
        if (body.starts_with(index_magic)) {
            read_index(body, program, scratch, depth);
        } else if (starts_a_program({body})) {
            read_stream(body, name, scratch, depth);
        } else if (body.starts_with('$')) {
            serve_packets(body, program, scratch);
        } else {
            read_trace(body, program, scratch, depth);
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace cycleprof::fuzz
