#include "samples/perf/perf.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "samples/perf/collector.h"
#include "samples/perf/tool.h"

namespace cycleprof::perf {
namespace {

using Words = std::vector<std::string>;

/// What the start of a saved text shows, by which perf's lines are told from others.
struct Shape {
    bool has_times = false;
    bool may_have_stacks = true;
    bool lacks_times = false;  ///< It has no line that is plainly a sample.
};

Shape shape_of(std::string_view head) {
    Shape shape{.may_have_stacks = false};
    bool has_samples = false;
    for (const std::string_view text : split(head, '\n')) {
        const std::optional<ScriptLine> line = parse_line(text);
        shape.has_times |= line && line->time != 0;
        shape.may_have_stacks |= parse_frame(text).has_value();
        has_samples |= line && !line->event.empty();
    }
    shape.may_have_stacks |= !has_samples;
    shape.lacks_times = !has_samples && !shape.has_times;
    return shape;
}

/// Feeds the text of `perf script` to a collector.
class ScriptReader {
public:
    ScriptReader(Lines& lines, Collector& collector, Shape shape = {})
        : lines_(lines), collector_(collector), shape_(shape) {}

    /// `stacks_of_samples` is asked at the first sample. It gives the text of a second `perf
    /// script` that has the same samples with their call stacks, or null.
    void read(bool may_have_address, const std::function<Lines*()>& stacks_of_samples) {
        std::string kept;
        Lines* stacks = nullptr;
        while (const std::optional<std::string_view> next = lines_.peek()) {
            kept = *next;
            const u64 number = lines_.number();
            lines_.drop();
            std::optional<ScriptLine> line =
                parse_line(kept, shape_.lacks_times && !kept.starts_with('#'));
            // Among samples with times, "1/9 step: done" is the program's own output.
            if (line && shape_.has_times && line->time == 0 && !line->event.empty() &&
                line->command.empty())
                line.reset();
            if (line && !line->event.empty()) {
                if (collector_.sample_count() == 0) stacks = stacks_of_samples();
                read_sample(*line, may_have_address, stacks);
            } else if (!line && kept.starts_with('#')) {
                collector_.note_header(kept);
            } else if (line ? !collector_.note_record(*line) : !trim(kept).empty()) {
                if (unread_++ == 0) first_unread_ = fmt::format("{}: {}", number, excerpt(kept));
            }
        }
        if (unread_ != 0) {
            collector_.caveats.push_back(
                fmt::format("Lines of perf's text that could not be read: {}. The first is line {}",
                            with_commas(unread_), first_unread_));
        }
    }

private:
    void read_sample(const ScriptLine& line, bool may_have_address, Lines* stacks) {
        stack_.clear();
        skip_source_line(lines_);
        bool has_stack = read_frames(lines_, line.task);
        const Columns columns = parse_columns(line.rest, !has_stack, may_have_address);
        if (stacks != nullptr) {
            while (stacks->peek() && !parse_line(*stacks->peek())) stacks->drop();
            const auto twin = parse_line(stacks->peek().value_or(""));
            if (!twin || twin->task.thread != line.task.thread || twin->time != line.time)
                fail("perf's call stacks do not match its samples. Is the file still growing?");
            stacks->drop();
            has_stack = read_frames(*stacks, line.task);
        }
        if (columns.place || stack_.empty())
            collector_.start_at(
                collector_.site_of_place(line.task, columns.place.value_or(Frame{})), stack_);
        collector_.add_sample(line, columns, stack_, has_stack && !stack_.empty());
    }

    /// `-F +srcline` follows each place with one such as "  foo.c:12" or "  libc.so.6[8f2a0]".
    void skip_source_line(Lines& lines) const {
        const std::string_view line = lines.peek().value_or("");
        if (line.starts_with("  ") && line[2] != ' ' && !parse_line(line, shape_.lacks_times))
            lines.drop();
    }

    /// False if the sample has no call stack. An empty one is just a blank line.
    bool read_frames(Lines& lines, Task task) {
        bool has_stack = shape_.may_have_stacks && lines.peek() == "";
        // perf gives a frame to each inlined call, with no module. Their own frame follows, unless
        // its symbol has another name.
        std::optional<Frame> inlined;
        std::string name;
        for (; const auto frame = parse_frame(lines.peek().value_or(""));
             lines.drop(), skip_source_line(lines)) {
            has_stack = true;
            if (inlined && inlined->address != frame->address)
                collector_.add_frame(task, *inlined, stack_);
            inlined.reset();
            if (frame->module == "inlined") {
                name = frame->symbol;
                inlined = {frame->address, name, frame->symbol_offset};
            } else {
                collector_.add_frame(task, *frame, stack_);
            }
        }
        if (inlined) collector_.add_frame(task, *inlined, stack_);
        return has_stack;
    }

    Lines& lines_;
    Collector& collector_;
    Shape shape_;
    std::vector<u32> stack_;
    u64 unread_ = 0;
    std::string first_unread_;
};

std::string field_list(const Words& fields) {
    return fmt::format("--fields={}", fmt::join(fields, ","));
}

/// With call stacks, `perf script` leaves out a sample's own place. So a second one lists those.
std::optional<std::string> run_script(const std::string& input, const Words& fields,
                                      Collector& collector, Progress& progress) {
    Tool script({"script", input, "--header", "--ns", "--hide-call-graph", "--show-mmap-events",
                 "--show-task-events", "--show-lost-events", field_list(fields)},
                progress);
    std::optional<Tool> stacks;
    const auto start_stacks = [&]() -> Lines* {
        if (collector.run.unwinding == Unwinding::none) return nullptr;
        Words few = fields;
        for (const char* field : {"addr", "data_src", "weight"}) std::erase(few, field);
        stacks.emplace(Words{"script", input, "--ns", "--no-inline", field_list(few)}, progress);
        return &stacks->lines();
    };
    ScriptReader(script.lines(), collector)
        .read(std::ranges::count(fields, "addr") != 0, start_stacks);
    return script.failure();
}

[[noreturn]] void fail_to_read(const Path& path, const std::string& failure) {
    const auto says = [&](std::string_view words) {
        return failure.find(words) != std::string::npos;
    };
    if (says("rerun with -v") || says("failed to process type")) {
        fail(
            "{} cannot read {}, most likely because a newer perf wrote it. Set CYCLEPROF_PERF to "
            "that perf, or load the text that its `perf script` prints.",
            perf_command(), path.string());
    }
    fail("perf cannot read {}: {}.{}", path.string(), failure,
         says("not owned by") ? " If you trust it, load a copy of your own." : "");
}

/// perf refuses a field that was not recorded, and names it. It alone knows which were: it makes
/// Arm's samples from a trace.
void read_samples(const Path& path, const std::string& input, Collector& collector,
                  Progress& progress) {
    const Words optional{"time", "period", "addr", "data_src", "weight"};
    Words fields{"pid", "tid", "event", "ip", "sym", "symoff", "dso"};
    fields.insert(fields.end(), optional.begin(), optional.end());
    while (const auto failure = run_script(input, fields, collector, progress)) {
        if (collector.sample_count() != 0) {
            collector.caveats.push_back(
                fmt::format("The recording is not whole. perf stopped reading it: {}.", *failure));
            return;
        }
        const std::string refused(between(*failure, "Cannot print '", "'"));
        if (std::ranges::count(optional, refused) == 0 || std::erase(fields, refused) == 0) {
            fail_to_read(path, *failure);
        }
    }
}

/// `perf report --stats` knows of losses that `perf script` does not show, and checks our count.
void read_statistics(Lines& lines, Collector& collector) {
    std::string event;
    u64 lost = 0;
    u64 samples = 0;
    for (; const std::optional<std::string_view> line = lines.peek(); lines.drop()) {
        constexpr std::string_view heading = " stats:";
        if (line->ends_with(heading) && *line != "Aggregated stats:")
            event = line->substr(0, line->size() - heading.size());
        const std::string_view text = trim(*line);
        const u64 count = parse_integer<u64>(trim(between(text, "events:", "("))).value_or(0);
        if (text.starts_with("THROTTLE ") && event.empty() && count != 0) {
            collector.caveats.push_back(fmt::format(
                "The kernel paused sampling {} times because it came too fast, so totals are too "
                "low. Record at a lower frequency.",
                with_commas(count)));
        }
        if (event.empty() || count == 0) continue;
        if (text.starts_with("SAMPLE ")) samples += count;
        if (!text.starts_with("LOST_SAMPLES ")) continue;
        lost += count;
        if (event.starts_with("dummy")) continue;
        collector.event_named(event).lost += count;
        collector.event_named(event).flags |= SampledEvent::knows_losses;
    }
    if (lost != 0) collector.run.lost = lost;
    if (samples > collector.sample_count()) {
        collector.caveats.push_back(
            fmt::format("perf report counts {} samples, but only {} could be read.",
                        with_commas(samples), with_commas(collector.sample_count())));
    }
}

void finish(const std::string& name, Collector& collector) {
    if (collector.sample_count() == 0)
        fail("{} has no samples. Run the program for longer, or sample it more often.", name);
    if (const u64 lost = collector.run.lost; lost != 0) {
        collector.caveats.push_back(fmt::format(
            "perf lost {} samples and kept {}, so totals are too low, and shares may be off. "
            "Sample less often.",
            with_commas(lost), with_commas(collector.sample_count())));
    }
    collector.finish();
}

}  // namespace

bool is_data(std::string_view head) {
    return head.starts_with("PERFILE2") || head.starts_with("2ELIFREP");
}

bool is_script(std::string_view head) {
    if (head.starts_with("# ========") && head.find("\n# captured on") != std::string_view::npos)
        return true;
    // perf's warnings, or the program's output, may come first. Past a few lines, only a time
    // tells a sample from any other text.
    constexpr size_t most_lines = 8;
    std::vector<std::string_view> lines = split(head, '\n');
    lines.resize(std::min(lines.size(), most_lines));
    const auto has_stack = [](std::string_view line, std::string_view next) {
        return parse_line(line, true) && parse_frame(next);
    };
    return std::ranges::any_of(lines, [](std::string_view it) { return !!parse_line(it); }) ||
           std::ranges::adjacent_find(lines, has_stack) != lines.end() || shape_of(head).has_times;
}

Path main_file_of(const Path& path) {
    return file_starts_with(path / "data", "PERFILE2") ? path / "data" : path;
}

void read_data(const Path& path, IndexWriter& writer, Progress& progress) {
    const std::string input = "--input=" + std::filesystem::absolute(path).string();
    Tool statistics({"report", input, "--stats"}, progress);
    Tool build_ids({"buildid-list", input}, progress);
    Collector collector(writer);
    read_samples(path, input, collector, progress);
    read_statistics(statistics.lines(), collector);
    for (Lines& lines = build_ids.lines(); const auto line = lines.peek(); lines.drop()) {
        const std::string_view id = line->substr(0, line->find(' '));
        collector.note_build_id(trim(line->substr(id.size())), id);
    }
    // perf takes its names from the files as they are now, so they prove nothing.
    if (const Words files = collector.files_without_build_id(); !files.empty()) {
        collector.caveats.push_back(fmt::format(
            "The recording has no build ID for {}, so nothing shows that it is the file that ran. "
            "If it was rebuilt since, its names and lines are wrong.",
            some_of(files)));
    }
    finish(path.string(), collector);
}

void read_script(TextInput& input, i64 written_ns, IndexWriter& writer, Progress& progress) {
    Lines lines(input, progress);
    Collector collector(writer);
    collector.run.written_ns = written_ns;
    ScriptReader(lines, collector, shape_of(input.head())).read(true, [] { return nullptr; });
    if (lines.was_cut())
        collector.caveats.emplace_back("The text is cut off. Its last line is left out.");
    finish(input.name(), collector);
}

}  // namespace cycleprof::perf
