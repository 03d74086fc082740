#include "indexer/indexer.h"

#include <malloc.h>

#include "analysis/analyse.h"
#include "base/error.h"
#include "index/access_types.h"
#include "index/record_writer.h"
#include "index/sections.h"
#include "indexer/later_files.h"
#include "indexer/locations.h"
#include "indexer/merge_cores.h"
#include "indexer/origins.h"
#include "indexer/version_1.h"
#include "input/wrong_form.h"
#include "query/digests/digests.h"
#include "readers/readers.h"
#include "samples/link.h"
#include "samples/perf/perf.h"

namespace cycleprof {
namespace {

/// What one stage has freed lies in other threads' arenas, where the next would not reuse it.
void release_freed_memory() { malloc_trim(0); }

namespace fs = std::filesystem;
using Work = OpenedIndex::Work;

bool may_have_had_program(const Records& records) {
    if (!records.file().has(sections::analysis)) return false;
    try {
        AnalysisInfo info;
        from_text(records.file().read_text(sections::analysis), info);
        return info.elf_identity != 0;
    } catch (const DamagedIndex&) {
        return true;
    }
}

/// Tells a live trace's owner how far the reading has come.
class CountingSink final : public RecordSink {
public:
    CountingSink(RecordSink& sink, const LiveTrace& live) : sink_(sink), live_(live) {}

    void define(const StaticOp& op) override {
        is_first_.push_back(op.micro_op == 0);
        sink_.define(op);
    }
    void widen_access(OpId op, u8 size) override { sink_.widen_access(op, size); }
    void add_flushed(const FlushedOp& op) override { sink_.add_flushed(op); }
    void catch_up() override { sink_.catch_up(); }
    void append(const Record& record, const Stages& stages, const Values& values) override {
        sink_.append(record, stages, values);
        if (is_first_[record.op]) live_.on_read(++instructions_);
    }

private:
    RecordSink& sink_;
    const LiveTrace& live_;
    std::vector<bool> is_first_;
    u64 instructions_ = 0;
};

class Opener {
public:
    Opener(const IndexRequest& request, Progress& progress)
        : request_(request),
          progress_(progress),
          given_index_(is_index(request.trace)),
          origins_(request, given_index_, warnings_),
          locations_(request.output ? std::vector{*request.output}
                                    : index_locations(request.trace)) {
        if (given_index_ && !request.output) {
            // An index is brought up to date where it is, and its copy goes elsewhere only if the
            // user has said where indexes go, or its folder is read-only.
            const bool is_redirected =
                locations_.front().parent_path() != request.trace.parent_path();
            if (!is_redirected) locations_.front() = request.trace;
        }
    }

    OpenedIndex open() {
        if (given_index_ && (request_.mapping || !request_.more_traces.empty()))
            fail("{} is an index. A mapping, or other cores' files, go with a trace's text.",
                 request_.trace.string());

        if (request_.live != nullptr && request_.live->read) return finish(build_recording());
        if (given_index_) return finish(open_given_index());
        if (request_.trace != "-" && !is_there(request_.trace)) {
            for (const Path& location : locations_) {
                if (!is_index(location)) continue;
                warnings_.push_back(fmt::format("{} is gone; this is its index, {}.",
                                                request_.trace.string(), location.string()));
                return finish(refresh(read_records(File::open(location))));
            }
        }
        File trace = File::open(perf::main_file_of(request_.trace));
        is_pipe_ = request_.trace == "-" || !trace.is_regular();
        if (is_pipe_ && !request_.output &&
            (request_.trace == "-" || !fs::is_fifo(fs::symlink_status(request_.trace))))
            fail("A trace from a pipe needs a name for its index: cycleprof index - -o NAME.cpx");
        u64 print = is_pipe_ ? 0 : fingerprint(trace);
        for (const Path& more : request_.more_traces)
            print = print * 3 + fingerprint(File::open(more)) * 2;
        if (std::unique_ptr<Index> index = is_pipe_ ? nullptr : open_existing(print))
            return finish(std::move(index));
        return finish(build(std::move(trace), print));
    }

private:
    OpenedIndex finish(std::unique_ptr<Index> index) {
        progress_.clear();
        if (const Path& path = index->records().file().path(); !damaged_.empty()) {
            std::error_code ignored;
            const bool is_copy = !fs::equivalent(damaged_, path, ignored);
            warnings_.push_back(fmt::format("{} was damaged, and is rebuilt{}.", damaged_.string(),
                                            is_copy ? " as " + path.string() : ""));
        }
        if (request_.program == nullptr && !index->records().is_sampled() &&
            index->analysis().elf_identity == 0 && (had_program_ || !damaged_.empty()))
            warnings_.emplace_back(
                "With no ELF given, the new index has no lines, functions or objects. Give the ELF "
                "to have them.");
        return {std::move(index), work_, std::move(warnings_)};
    }

    std::unique_ptr<Index> open_given_index() {
        File given = File::open(request_.trace);
        const u64 print = fingerprint(given);
        std::error_code ignored;
        if (request_.output && !fs::equivalent(*request_.output, request_.trace, ignored)) {
            const std::unique_ptr<Records> records = read_records(std::move(given));
            return is_up_to_date(*records) && converted_ ? publish_converted()
                                                         : analyse_again(*records);
        }
        std::unique_ptr<Records> records;
        if (!version_1::is_format_of(IndexFile(given.duplicate()))) {
            records = std::make_unique<Records>(given.duplicate());
            if (std::unique_ptr<Index> index = reuse(records)) return index;
        } else if (!is_writable(request_.trace) && locations_.front() == request_.trace) {
            locations_.erase(locations_.begin());
            if (locations_.empty()) locations_.emplace_back(request_.trace.string() + ".cpx");
        }
        copy_of_ = print;
        if (std::unique_ptr<Index> copy = open_existing(print)) return copy;
        return records ? analyse_again(*records) : refresh(read_records(std::move(given)));
    }

    /// An index of an older format is converted into a file with no name, which replaces it only
    /// once it is whole.
    std::unique_ptr<Records> read_records(File file) {
        const IndexFile old(file.duplicate());
        converted_.reset();
        if (!version_1::is_format_of(old)) return std::make_unique<Records>(std::move(file));
        converted_path_ = destination();
        IndexWriter& writer = converted_.emplace(converted_path_);
        write_origin(for_copy(origin_of(old), converted_path_), writer);
        version_1::convert(old, writer, progress_);
        if (const Records records(writer.seal()); !is_analysed(records)) {
            if (old.has(version_1::analysis_section)) damaged_ = old.path();
        } else if (!records.is_sampled()) {
            digest(writer);
        }
        return std::make_unique<Records>(writer.seal());
    }

    std::unique_ptr<Index> publish_converted() {
        work_ = Work::analysed;
        return publish(*converted_, converted_path_);
    }

    /// The copy of a given index is known by that index's fingerprint, and not by its trace's.
    [[nodiscard]] Origin for_copy(Origin origin, const Path& path) const {
        if (copy_of_ && path != request_.trace) origin.trace_fingerprint = *copy_of_;
        return origin;
    }

    /// Null if no location has a sound index of this very file.
    std::unique_ptr<Index> open_existing(u64 print) {
        for (const Path& location : locations_) {
            if (!is_index(location)) continue;
            try {
                File file = File::open(location);
                const Origin origin = origin_of(IndexFile(file.duplicate()));
                const bool is_read_alike =
                    !request_.mapping ||
                    content_checksum(*request_.mapping) == origin.mapping_checksum;
                if (origin.trace_fingerprint == print && is_read_alike)
                    return refresh(read_records(std::move(file)));
            } catch (const DamagedIndex&) {
                damaged_ = location;
            }
        }
        return nullptr;
    }

    Origin wanted_origin(const Records& records) {
        if (records.is_sampled()) {
            refuse_trace_options();
            return origins_.with_files(records.origin());
        }
        Origin origin = records.origin();
        if (origin.program_address && request_.program != nullptr && is_analysed(records)) {
            // The address that the index remembers is no other program's.
            AnalysisInfo info;
            from_text(records.file().read_text(sections::analysis), info);
            if (info.elf_identity != 0 && info.elf_identity != request_.program->elf().identity())
                origin.program_address.reset();
        }
        return origins_.wanted(origin, format_named(records.trace().traits.reader),
                               &records.trace());
    }

    bool is_up_to_date(const Records& records) {
        if (!is_analysed(records) || !(records.is_sampled() || has_digests(records)) ||
            !same_choices(records.origin(), wanted_origin(records)))
            return false;
        AnalysisInfo info;
        from_text(records.file().read_text(sections::analysis), info);
        if (request_.program == nullptr) return true;
        u64 others = 0;
        for (const GivenFile& other : request_.other_files)
            others += other.program->elf().identity();
        // Version 1 looked for no libraries. Its analysis stays if an ELF that it had is not given.
        const bool lacks_types =
            !records.is_sampled() && !records.file().has(sections::access_types);
        const bool can_do_better =
            (info.is_migrated || lacks_types) && (others != 0 || info.other_identities == 0);
        return request_.program->elf().identity() == info.elf_identity &&
               (others == 0 || others == info.other_identities) && !can_do_better &&
               !has_new_debug_files(info, records, request_.checks_whole) &&
               !has_new_libraries(info, records, *request_.program);
    }

    /// Takes `records`, unless what is derived from them is stale or damaged.
    std::unique_ptr<Index> reuse(std::unique_ptr<Records>& records) {
        File spare = records->file().reopen();
        try {
            if (!is_up_to_date(*records)) return nullptr;
            if (request_.checks_whole) records->file().check_whole();
            return std::make_unique<Index>(std::move(records));
        } catch (const DamagedIndex&) {
            damaged_ = spare.path();
            records = std::make_unique<Records>(std::move(spare));
            return nullptr;
        }
    }

    std::unique_ptr<Index> refresh(std::unique_ptr<Records> records) {
        if (converted_)
            return is_up_to_date(*records) ? publish_converted() : analyse_again(*records);
        if (std::unique_ptr<Index> index = reuse(records)) return index;
        return analyse_again(*records);
    }

    /// Those of the request; or else, beside its program, those that the index was made with.
    std::vector<GivenFile> files_for(const Origin& origin) {
        if (request_.program == nullptr) return {};
        std::vector<GivenFile> files{{request_.program, origin.program_address}};
        files.insert(files.end(), request_.other_files.begin(), request_.other_files.end());
        if (!request_.other_files.empty()) return files;
        for (const NamedElf& named : origin.other_elves) {
            try {
                files.push_back({&remembered_.open(named.path), named.address, true});
            } catch (const Error& error) {
                warnings_.push_back(fmt::format(
                    "An ELF that the index was made with is left out. {}", error.what()));
            }
        }
        return files;
    }

    std::unique_ptr<Index> analyse_again(const Records& records) {
        const Path path = destination();
        Origin origin = for_copy(wanted_origin(records), path);
        if (origin.machine_files.description.empty())
            origin.machine_files = records.machine_files();
        IndexWriter writer(path);
        if (records.is_sampled()) {
            SampleTables(records.file()).copy_to(writer);
            work_ = Work::analysed;
            return link(origin, writer, path);
        }
        had_program_ = may_have_had_program(records);
        records.copy_to(writer);
        write_origin(origin, writer);
        analyse(Records(writer.seal()), origin, files_for(origin), writer, progress_);
        digest(writer);
        work_ = Work::analysed;
        return publish(writer, path);
    }

    std::unique_ptr<Index> build(File trace, u64 print) {
        const LiveTrace* live = request_.live;
        if (live != nullptr) live->on_read(0);
        TextInput input(std::move(trace));
        const std::string_view head = input.head(progress_);
        if (perf::is_data(head) ||
            (!is_trace(head) && wrong_form(head).empty() && perf::is_script(head)))
            return build_samples(input, print);
        const TraceFormat& format = recognise_format(input, request_.mapping);
        Origin origin{.trace_name = is_pipe_ ? "a pipe" : request_.trace.filename().string(),
                      .trace_fingerprint = print,
                      .machine = format.assumed_machine()};
        if (live != nullptr) origin.trace_name = live->name;
        if (request_.mapping) origin.mapping_checksum = content_checksum(*request_.mapping);
        const ReadingHints hints{origins_.early_machine(origin, format, is_pipe_),
                                 request_.mapping};
        const Path path = destination();
        IndexWriter writer(path);
        RecordWriter sink(writer);
        std::optional<CountingSink> counted;
        RecordSink* first_sink = &sink;
        if (live != nullptr) first_sink = &counted.emplace(sink, *live);
        TraceInfo info = request_.more_traces.empty()
                             ? read_as(format, input, hints, *first_sink, progress_)
                             : read_cores(input, request_.more_traces, format, hints, path,
                                          *first_sink, progress_);
        return complete(std::move(origin), format, info, sink, writer, path);
    }

    std::unique_ptr<Index> build_recording() {
        is_pipe_ = true;
        const Path path = destination();
        IndexWriter writer(path);
        RecordWriter sink(writer);
        TraceInfo info = request_.live->read(sink);
        if (const std::optional<Origin>& origin = request_.live->origin)
            return complete(*origin, format_named(info.traits.reader), info, sink, writer, path);
        const TraceFormat& format = format_named(recorder_format);
        info.traits = format.traits();
        info.format = format.name;
        info.producer = "cycleprof's recorder";
        return complete({.trace_name = request_.live->name, .machine = request_.live->machine},
                        format, info, sink, writer, path);
    }

    /// Once all records have been read.
    std::unique_ptr<Index> complete(Origin origin, const TraceFormat& format, TraceInfo& info,
                                    RecordWriter& sink, IndexWriter& writer, Path path) {
        if (request_.live != nullptr) path = request_.live->other_output(info).value_or(path);
        writer.write(sections::trace, to_text(info));
        sink.finish();
        bool is_sealed = false;
        const auto keep_records = [&](std::string_view problem) {
            // After the first seal, nothing more need be written to a disk that may be full.
            if (!is_sealed) {
                write_origin(origin, writer);
                writer.seal();
            }
            fail("{} The trace is not lost: give {} in its place.", problem,
                 rescue(writer, path).string());
        };
        try {
            origin = origins_.wanted(origin, format, &info);
            adopt_address_spaces(origin.machine, info);
            writer.write(sections::trace, to_text(info));
            write_origin(origin, writer);
            File sealed = writer.seal();
            is_sealed = true;
            release_freed_memory();
            analyse(Records(std::move(sealed)), origin, files_for(origin), writer, progress_);
            digest(writer);
        } catch (const Error& error) {
            if (is_pipe_) keep_records(error.what());
            throw;
        } catch (const std::bad_alloc&) {
            if (is_pipe_) keep_records("Out of memory.");
            throw;
        }
        work_ = Work::built;
        return publish(writer, path);
    }

    void refuse_trace_options() const {
        if (request_.program_address ||
            std::ranges::any_of(request_.other_files,
                                [](const GivenFile& it) { return it.address.has_value(); }))
            fail(
                "{} holds perf's samples, which say where each file was. Name an ELF with no "
                "@ADDRESS.",
                request_.trace.string());
        if (request_.machine_file || request_.model || request_.settings || request_.mapping ||
            !request_.more_traces.empty()) {
            fail(
                "{} holds perf's samples. A machine's description, cache settings, a mapping and "
                "other cores' files go with a simulator's trace.",
                request_.trace.string());
        }
    }

    std::unique_ptr<Index> build_samples(TextInput& input, u64 print) {
        refuse_trace_options();
        Origin origin{.trace_name = is_pipe_ ? "a pipe" : request_.trace.filename().string(),
                      .trace_fingerprint = print};
        if (request_.live != nullptr) origin.trace_name = request_.live->name;
        const Path path = destination();
        IndexWriter writer(path);
        if (!perf::is_data(input.head())) {
            const i64 written = is_pipe_ ? 0 : File::open(request_.trace).stamp().modified_ns;
            perf::read_script(input, written, writer, progress_);
        } else if (!is_pipe_ && file_starts_with(perf::main_file_of(request_.trace),
                                                 input.head().substr(0, 8))) {
            perf::read_data(request_.trace, writer, progress_);
        } else {
            fail("{} is a perf.data, which perf reads only from a plain file. Save it as one.",
                 input.name());
        }
        work_ = Work::built;
        return link(origins_.with_files(origin), writer, path);
    }

    /// Samples have this in place of the analysis.
    std::unique_ptr<Index> link(const Origin& origin, IndexWriter& writer, const Path& path) {
        write_origin(origin, writer);
        const IndexFile file(writer.seal());
        const SampleTables tables(file);
        std::vector<const Program*> others;
        others.reserve(request_.other_files.size());
        for (const GivenFile& other : request_.other_files) others.push_back(other.program);
        try {
            link_samples(tables, request_.program, others, origin.sysroot, writer, progress_);
        } catch (const Error& error) {
            if (!is_pipe_) throw;
            link_samples(tables, nullptr, {}, origin.sysroot, writer, progress_);
            writer.seal();
            fail("{} The samples are not lost: they are in {}.", error.what(),
                 rescue(writer, path).string());
        }
        return publish(writer, path);
    }

    /// Keeps the records of a pipe, which cannot be read again, under a name that is free.
    static Path rescue(IndexWriter& writer, const Path& wanted) {
        Path path = wanted;
        for (int number = 2; is_there(path); ++number)
            path = Path(wanted).replace_extension(fmt::format(".{}.cpx", number));
        writer.publish(path);
        return path;
    }

    [[nodiscard]] Path destination() const {
        return replaceable(request_.output ? *request_.output : first_writable(locations_));
    }

    void digest(IndexWriter& writer) {
        release_freed_memory();
        write_digests(Index(std::make_unique<Records>(writer.seal())), writer, progress_);
    }

    static std::unique_ptr<Index> publish(IndexWriter& writer, const Path& path) {
        File file = writer.seal();
        writer.publish(path);
        return std::make_unique<Index>(std::make_unique<Records>(std::move(file)));
    }

    const IndexRequest& request_;
    Progress& progress_;
    bool given_index_;
    std::vector<std::string> warnings_;
    OriginChooser origins_;
    std::vector<Path> locations_;
    bool is_pipe_ = false;
    std::optional<u64> copy_of_;  ///< The fingerprint of a given index that we may have to copy.
    std::optional<IndexWriter> converted_;
    Path converted_path_;
    ModuleMap remembered_;  ///< Only keeps the files that it opens.
    Path damaged_;
    bool had_program_ = false;  ///< The index that was analysed again.
    Work work_ = Work::reused;
};

}  // namespace

std::optional<Path> recorded_program(const Path& index) {
    try {
        if (!is_index(index)) return std::nullopt;
        const IndexFile file(File::open(index));
        if (!file.has(sections::trace)) return std::nullopt;
        TraceInfo trace;
        from_text(file.read_text(sections::trace), trace);
        for (const Loading& loading : trace.loadings)
            if (const Module& it = loading.module; it.kind == Module::Kind::program)
                return ModuleMap().open_if_it_is(it, it.path) == nullptr ? Path() : Path(it.path);
        return std::nullopt;
    } catch (const DamagedIndex&) {
        return std::nullopt;  // Opening it will tell.
    }
}

void add_recorded_program(const Path& index, std::vector<std::string>& elves) {
    if (const auto program = elves.empty() ? recorded_program(index) : std::nullopt;
        program && !program->empty())
        elves.push_back(*program);
}

OpenedIndex open_index(const IndexRequest& request, Progress& progress) {
    try {
        return Opener(request, progress).open();
    } catch (...) {
        progress.clear();
        throw;
    }
}

}  // namespace cycleprof
