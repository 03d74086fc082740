#include "export/sample_json.h"

#include <algorithm>
#include <cmath>

#include "export/json_parts.h"

namespace cycleprof {
namespace {

constexpr std::array unwinding_names{"", "unstated", "frame pointers", "dwarf", "branch records"};

template <typename T>
Json known_if(bool is_known, const T& value) {
    return is_known ? Json(value) : Json();
}

Json describe(const EventRow& event) {
    Json json;
    json["event"] = event.name;
    json["unit"] = event.unit;
    json["samples"] = event.facts.samples;
    json["value"] = event.facts.value;
    json["lost"] = known_if(event.facts.is(SampledEvent::knows_losses), event.facts.lost);
    json["has_addresses"] = event.facts.is(SampledEvent::has_addresses);
    json["has_kernel"] = !event.facts.is(SampledEvent::excludes_kernel);
    return json;
}

/// Writes the figures of one event.
class SampleWriter {
public:
    explicit SampleWriter(const SampleCoverage& coverage) : coverage_(coverage) {}

    /// What a trace's cost has is there too, and null: a count of samples is no count of loads.
    [[nodiscard]] Json write(const Tally& tally) const {
        const EventRow& event = coverage_.event;
        Json json = brief(tally);
        const bool has_sources = event.facts.is(SampledEvent::has_sources);
        json["load_samples"] = known_if(has_sources, tally.loads);
        json["store_samples"] = known_if(has_sources, tally.stores);
        json["miss_samples"] = known_if(has_sources, tally.misses);
        json["total_latency"] = known_if(tally.timed != 0, tally.latency);
        json["mean_latency"] = ratio(tally.latency, tally.timed);
        for (const char* key : {"loads", "stores", "load_misses", "line_fills", "stall_cycles",
                                "mispredicts", "flops"})
            json[key] = nullptr;
        for (const Figure& figure : all_figures())
            if (figure.group == Figure::Group::causes)
                json["causes"][std::string(figure.key)] = nullptr;
        return json;
    }

    [[nodiscard]] Json brief(const Tally& tally) const {
        Json json;
        json["samples"] = tally.samples;
        json["value"] = tally.value;
        json["unit"] = coverage_.event.unit;
        for (const char* key : {"cycles", "instructions"})
            json[key] = known_if(coverage_.event.unit == key, tally.value);
        return json;
    }

    static Json names_of(const SampleRow& row) {
        Json json = describe(row.source);
        const auto add = [&](const char* key, const auto& value) {
            if (value) json[key] = *value;
        };
        add("name", row.name);
        add("symbol", row.symbol);
        add("module", row.module);
        add("type", row.type);
        add("state", row.state);
        add("size", row.size);
        add("offset", row.offset);
        add("id", row.id);
        add("process", row.process);
        add("in_program", row.is_own);
        if (row.marks) json.update(describe(*row.marks));
        if (row.whole_module != nullptr) {
            json.update(describe(*row.whole_module));
            json["bias"] = nullptr;  // Each process has its own.
        }
        if (row.kind) json["kind"] = name_in(kind_names, *row.kind);
        if (row.pc) json["pc"] = address(row.pc);
        if (row.address) json["address"] = address(row.address);
        return json;
    }

    [[nodiscard]] Json write(const SampleRow& row) const {
        Json json = names_of(row);
        json.update(write(row.tally));
        json["inclusive"] = row.inclusive ? write(*row.inclusive) : Json();
        return json;
    }

    [[nodiscard]] Json write(const SampleEntry& entry) const {
        const Sample& sample = entry.sample;
        const DataSource source(sample.source);
        Json json = names_of(entry.place);
        json.erase("id");
        json["thread"] = entry.place.id;
        json["time_ns"] = sample.time;
        json["value"] = sample.period;
        for (const char* key : {"cycle", "stall_cycles", "caused_cycles"}) json[key] = nullptr;
        json["access"] =
            known_if(source.access != Access::none, name_in(access_names, source.access));
        json["address"] = known_if(entry.element.has_value(), address(Address{sample.address}));
        json["element"] = entry.element;
        json["served_by"] = known_if(source.missed().has_value(), source.served_by());
        json["latency"] = known_if(sample.latency != 0, sample.latency);
        json["missed"] = source.missed();
        return json;
    }

    void add(const SampleHistory& history, Json& json) const {
        json["latencies"] = Json::array();
        for (const auto& [name, level] : history.levels) {
            Json row = write(level.tally);
            row["served_by"] = name;
            row["shortest"] = level.shortest;
            row["longest"] = level.longest;
            json["latencies"].push_back(std::move(row));
        }
        json["timeline"]["part_ns"] = history.part_ns;
        json["timeline"]["samples"] = history.timeline;
        json["history_count"] = history.count;
        json["history"] = Json::array();
        for (const SampleEntry& entry : history.entries) json["history"].push_back(write(entry));
    }

    [[nodiscard]] Json heading() const {
        Json json;
        json["basis"] = "sampled";
        json["event"] = coverage_.event.name;
        Json& coverage = json["coverage"] = brief(coverage_.total);
        coverage["first_ns"] = coverage_.first_ns;
        coverage["last_ns"] = coverage_.last_ns;
        coverage["whole_run"] = coverage_.is_whole_run;
        coverage["skid_corrected"] = coverage_.corrects_skid;
        coverage["other_events"] = coverage_.other_events;
        coverage["call_stacks"] = known_if(coverage_.unwinding != Unwinding::none,
                                           name_in(unwinding_names, coverage_.unwinding));
        return json;
    }

private:
    const SampleCoverage& coverage_;
};

/// "rows" are counted by "row_count".
std::string count_key(const std::string& table) {
    return table.substr(0, table.size() - 1) + "_count";
}

Json describe(const SampleReport& report) {
    const SampleWriter writer(report.coverage);
    Json json = writer.heading();
    json.update(writer.write(report.subject));
    for (const auto& [key, text] : report.words) json[key] = text;
    for (const auto& [key, part] : report.parts) json[key] = part ? writer.write(*part) : Json();
    for (const auto& [key, table] : report.tables) {
        Json rows = Json::array();
        for (const SampleRow& row : table.rows) {
            rows.push_back(writer.write(row));
            if (key == "groups") rows.back()["label"] = row.name;
        }
        json[key] = std::move(rows);
        json[count_key(key)] = table.count;
    }
    if (report.history) writer.add(*report.history, json);
    return json;
}

/// Two standard deviations of the difference, if each count of samples is Poisson's. A sample for
/// every event leaves nothing to chance.
double noise_of(const Tally& before, const Tally& after, const SampleDiff& diff) {
    const auto variance = [](const Tally& part, const Tally& whole) {
        if (whole.samples == 0) return 0.0;
        const double period = static_cast<double>(whole.value) / static_cast<double>(whole.samples);
        const bool is_complete = whole.value == whole.samples;
        return is_complete ? 0
                           : period * period * static_cast<double>(std::max<u64>(part.samples, 1));
    };
    return 2 * std::sqrt(variance(before, diff.runs.front().total) +
                         variance(after, diff.runs.back().total));
}

Json describe(const SampleDiff::Row& sides, const SampleDiff& diff) {
    Json json;
    Json runs = Json::array();
    for (size_t run = 0; run < sides.size(); ++run) {
        // With no samples, the estimate is 0.
        const SampleRow side = sides[run].value_or(SampleRow{});
        runs.push_back(describe(side.source));
        runs.back().update(SampleWriter(diff.runs[run]).brief(side.tally));
        if (sides[run] && json.is_null()) json = SampleWriter::names_of(side);
    }
    const Tally before = sides.front().value_or(SampleRow{}).tally;
    const Tally after = sides.back().value_or(SampleRow{}).tally;
    json["before"] = runs.front();
    json["after"] = runs.back();
    json["runs"] = std::move(runs);
    json["change"] = static_cast<i64>(after.value - before.value);
    json["noise"] = known_if(diff.runs.front().event.unit != "samples",
                             std::llround(noise_of(before, after, diff)));
    return json;
}

}  // namespace

std::string to_json(const SampleReport& report) { return dump_json(describe(report)); }

std::string to_json(const SampleSummary& summary) {
    Json json = describe(summary.report);
    for (const char* key : {"file", "line", "function", "inclusive"}) json.erase(key);
    for (const char* key : {"unattributed_cycles", "cpi"}) json[key] = nullptr;
    for (const EventRow& event : summary.events) json["events"].push_back(describe(event));
    json["lost"] = summary.lost;
    json["index_size"] = summary.index_size;
    json["elf"] = summary.elf;
    json["producer"] = summary.producer;
    json["processor"] = summary.processor;
    json["warnings"] = summary.warnings;
    return dump_json(json);
}

std::string to_json(const SampleDiff& diff) {
    Json json = SampleWriter(diff.runs.front()).heading();
    SampleDiff::Row totals;
    for (const SampleCoverage& run : diff.runs) totals.emplace_back(SampleRow{run.total});
    json["total"] = describe(totals, diff);
    for (size_t run = 0; run < diff.runs.size(); ++run)
        json["total"]["runs"][run]["has_kernel"] =
            !diff.runs[run].event.facts.is(SampledEvent::excludes_kernel);
    json["total"]["before"] = json["total"]["runs"].front();
    json["total"]["after"] = json["total"]["runs"].back();
    json["objects"] = nullptr;
    for (const auto& [key, table] : diff.tables) {
        json[key] = Json::array();
        for (const SampleDiff::Row& row : table.rows) json[key].push_back(describe(row, diff));
        json[count_key(key)] = table.count;
    }
    return dump_json(json);
}

}  // namespace cycleprof
