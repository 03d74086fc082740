#include "export/json.h"

#include <fmt/core.h>

#include "export/json_parts.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

using cycleprof::describe;

Json describe(const Abilities& tells) {
    return {
        {"accesses", tells.accesses.known},       {"addresses", tells.addresses.known},
        {"misses", tells.misses.known},           {"load_latencies", tells.load_latencies.known},
        {"mispredicts", tells.mispredicts.known}, {"flops", tells.flops.known},
        {"values", tells.values.known},           {"wrong_paths", tells.wrong_paths.known},
        {"stages", tells.stages.known},           {"commit_times", tells.commit_times.known}};
}

Json describe(const Machine& machine) {
    Json levels = Json::array();
    for (const MemoryLevel& level : machine.levels)
        levels.push_back({{"name", level.name}, {"latency", level.latency}});
    Json l1d;
    if (const auto& cache = machine.l1d)
        l1d = {{"size", cache->size()},
               {"ways", cache->ways},
               {"line_size", cache->line_size},
               {"perfect", cache->perfect}};
    Json keys = Json::object();
    if (machine.is_whole())
        for (const auto& [key, value] : keys_of(machine)) keys[key] = value;
    return {{"source", machine.source.empty() ? Json() : Json(machine.source)},
            {"isa", machine.isa.empty() ? Json() : Json(machine.isa)},
            {"clock_hz", machine.clock_hz == 0 ? Json() : Json(machine.clock_hz)},
            {"levels", levels},
            {"l1d", l1d},
            {"keys", keys},
            {"unmodelled", machine.unmodelled}};
}

Json describe(const ReplayInfo& replay, const TraceInfo& trace, const Abilities& tells) {
    return {{"thread", trace.threads[replay.thread].id},
            {"has_values", tells.values.known},
            {"loads_predicted", replay.loads_predicted},
            {"loads_revealing", replay.loads_revealing},
            {"loads_contradicted", replay.loads_contradicted}};
}

Json describe(const Window& window) {
    return {{"first_cycle", window.first_cycle},
            {"last_cycle", window.last_cycle},
            {"weight", window.weight}};
}

Json describe_all(const auto& items) {
    Json all = Json::array();
    for (const auto& item : items) all.push_back(describe(item));
    return all;
}

Json describe(const Stages& stages) {
    const auto cycle = [](Cycle at) { return at == unknown_cycle ? Json() : Json(at); };
    return {{"fetch", cycle(stages.fetch)},       {"rename", cycle(stages.rename)},
            {"dispatch", cycle(stages.dispatch)}, {"select", cycle(stages.select)},
            {"execute", cycle(stages.execute)},   {"complete", cycle(stages.complete)}};
}

class Writer : public JsonLists<Writer> {
public:
    explicit Writer(const Index& index) : JsonLists(index) {}

    using JsonLists::write;

    [[nodiscard]] Json write(const Summary& summary) const {
        const TraceInfo& trace = summary.trace;
        const auto if_requests = [&](u64 count) {
            return trace.cache_requests == 0 ? Json() : Json(count);
        };
        Json skipped = Json::array();
        for (const auto& [problem, lines] : trace.skipped)
            skipped.push_back(
                {{"problem", problem}, {"lines", lines.count}, {"first_line", lines.first_line}});
        return joined(
            {write(summary.cost),
             {{"cycles", cycles(summary.ticks)},
              {"unattributed_cycles", summary.unattributed_cycles},
              {"cpi", cpi(summary.ticks, summary.cost.instructions)},
              {"format", trace.format},
              {"producer", trace.producer},
              {"threads", list(summary.threads)},
              {"warnings", summary.warnings},
              {"coverage", write(summary.coverage)},
              {"fill_kinds", fill_kinds(summary.cost.access)},
              {"warm_up_instructions", trace.warm_up_instructions},
              {"timing", trace.traits.is_modelled ? "modelled" : "measured"},
              {"cycles_error",
               trace.is_estimated && trace.slices == 0 ? Json(trace.cycles_error) : Json()},
              {"unseen_instructions", trace.unseen_instructions},
              {"system_calls", trace.system_calls},
              {"timed_function",
               trace.timed_function.empty() ? Json() : Json(trace.timed_function)},
              {"modules", describe_all(summary.modules)},
              {"windows", describe_all(trace.windows)},
              {"timed_share", summary.timed_share},
              {"flushed_ops", trace.counts_flushes ? Json(trace.flushed_ops) : Json()},
              {"unfinished_ops", trace.unfinished_ops},
              {"skipped", skipped},
              {"unused_lines", trace.unused_lines},
              {"cache_requests", if_requests(trace.cache_requests)},
              {"joined_requests", if_requests(trace.joined_requests)},
              {"tells", describe(tells())},
              {"simulator_notes", summary.simulator_notes},
              {"machine", describe(summary.machine)},
              {"modelled_cycles", summary.modelled_cycles},
              {"simulator", summary.machine.counters},
              {"replay", summary.replay ? describe(*summary.replay, trace, tells()) : Json()},
              {"capabilities", list(summary.capabilities)},
              {"trace", summary.trace_name},
              {"elf", summary.elf_name.empty() ? Json() : Json(summary.elf_name)},
              {"index", summary.index_path},
              {"index_size", summary.index_size}}});
    }

    [[nodiscard]] Json write(const Top& top) const {
        return {{"rows", top.objects.empty() ? list(top.code) : list(top.objects)},
                {"row_count", top.row_count},
                {"sort", top.sort},
                {"coverage", write(top.coverage)}};
    }

    [[nodiscard]] Json write(const LineReport& line) const {
        return joined({describe(line.source),
                       write(line.cost),
                       {{"self", write(line.self)},
                        {"executions", line.executions},
                        {"cpi", cpi(line.cost.ticks(), line.cost.instructions)},
                        {"functions", line.functions},
                        {"pc", address(line.pc)},
                        {"copies", line.copies},
                        {"insns", list(line.instructions)},
                        {"objects", list(line.objects)},
                        {"culprits", list(line.culprits)},
                        {"victims", list(line.victims)},
                        {"fill_kinds", fill_kinds(line.cost.access)},
                        {"strides", list(line.strides)}},
                       over_time(line, {})});
    }

    [[nodiscard]] Json write(const VarReport& var) const {
        return joined({describe(var.object),
                       var.is_of_type ? Json{{"kind", "type"}} : Json::object(),
                       {{"type", var.type},
                        {"address", address(var.address)},
                        {"size", var.size == 0 ? Json() : Json(var.size)},
                        {"blocks", var.blocks},
                        {"allocated_bytes", var.allocated_bytes}},
                       write(var.cost),
                       {{"fill_kinds", fill_kinds(var.cost)},
                        {"used_share", var.used_share},
                        {"evicted_by", if_fills(list(var.evicted_by))},
                        {"evicts", if_fills(list(var.evicts))},
                        {"grouped_by", var.grouped_by},
                        {"groups", list(var.groups)},
                        {"group_count", var.group_count},
                        {"heat", strip(var.heat, tells().misses)},
                        {"lines", list(var.lines)},
                        {"sharing", if_fills(list(var.sharing))},
                        {"objects", list(var.objects)}},
                       over_time(var, tells().misses)});
    }

    [[nodiscard]] Json write(const StopReport& stop) const {
        return joined({describe(stop.source),
                       write(stop.cost),
                       {{"cycle", stop.cycle},
                        {"window", stop.window},
                        {"is_first", stop.is_first},
                        {"is_last", stop.is_last},
                        {"entries", list(stop.entries)},
                        {"subject", stop.subject ? write(*stop.subject) : Json()}}});
    }

    [[nodiscard]] Json write(const Pipeline& pipeline) const {
        return {{"rows", list(pipeline.rows)}};
    }

    [[nodiscard]] Json strip(const Strip& strip, const Ability& stalls) const {
        return {{"part_size", strip.part_size},
                {"events", strip.events},
                {"misses", if_known(tells().misses, strip.misses)},
                {"stalls", if_known(stalls, strip.stalls)}};
    }

    [[nodiscard]] Json write(const SharedLine& line) const {
        return {{"address", address(line.address)},
                {"false_sharing", line.is_false()},
                {"coherence_fills", line.fills},
                {"false_fills", line.false_fills},
                {"users", list(line.users)}};
    }

    static Json write(const SharedLine::User& user) {
        return joined({{{"thread", user.thread},
                        {"element", user.element},
                        {"offset", user.offset},
                        {"loads", user.loads},
                        {"stores", user.stores}},
                       describe(user.source)});
    }

    [[nodiscard]] Json write(const Pipeline::Row& row) const {
        return joined({write(row.entry),
                       {{"name", row.mnemonic},
                        {"stages", describe(row.stages)},
                        {"replays", row.stages.replays},
                        {"flushed_before", row.stages.flushed_before},
                        {"is_now", row.is_now}}});
    }

    template <typename Report>
    [[nodiscard]] Json over_time(const Report& report, const Ability& stalls) const {
        return {{"latencies", list(report.latencies)},
                {"timeline", strip(report.timeline, stalls)},
                {"history", list(report.history.entries)},
                {"history_count", report.history.count},
                {"history_skipped", report.history.skipped},
                {"now", report.history.now ? Json(report.history.now->value) : Json()},
                {"worst", report.history.worst ? write(*report.history.worst) : Json()},
                {"coverage", write(report.coverage)}};
    }

    [[nodiscard]] Json write(const ThreadSummary& thread) const {
        return joined(
            {{{"id", thread.id},
              {"name", thread.name},
              {"core", thread.core},
              {"elf", thread.elf},
              {"unattributed_cycles", thread.unattributed_cycles}},
             write(thread.cost),
             {{"cycles",
               cycles(thread.cost.ticks() + thread.unattributed_cycles * ticks_per_cycle)},
              {"cpi", cpi(thread.cost.ticks() + thread.unattributed_cycles * ticks_per_cycle,
                          thread.cost.instructions)}}});
    }

    [[nodiscard]] Json write(const Group& group) const {
        Json json =
            joined({{{"label", group.label}, {"offset", group.offset}, {"size", group.size}},
                    write(group.cost)});
        if (group.type) json["type"] = *group.type;
        if (group.bits)
            json.update({{"bit_offset", group.bits->first}, {"bit_size", group.bits->second}});
        return json;
    }

    [[nodiscard]] Json write(const VarLine& line) const {
        Json json = joined({describe(line.source), write(line.cost)});
        json["strides"] = list(line.strides);
        return json;
    }

    [[nodiscard]] Json write(const HistoryEntry& entry) const {
        Json json = joined({{{"cycle", entry.cycle},
                             {"position", entry.position.value},
                             {"pc", address(entry.pc)},
                             {"thread", entry.thread}},
                            describe(entry.source),
                            {{"stall_cycles", entry.stall_cycles},
                             {"caused_cycles", if_culprits(entry.caused_cycles)},
                             {"mispredicted", if_known(tells().mispredicts, entry.mispredicted)}}});
        if (const auto& access = entry.access) {
            json.update(
                {{"access", name_in(access_names, access->kind)},
                 {"address", address(access->address)},
                 {"size", access->size == 0 ? Json() : Json(access->size)},
                 {"element", access->element},
                 {"latency", access->latency},
                 {"missed", access->missed},
                 {"served_by", access->served_by},
                 {"fill",
                  access->fill == Fill::none ? Json() : Json(name_in(fill_names, access->fill))}});
        }
        return json;
    }

    static Json write(const Capability& it) {
        return {{"what", it.what}, {"basis", it.basis}, {"note", it.note}};
    }
    static Json write(const Stride& stride) {
        return {{"bytes", stride.bytes}, {"share", stride.share}};
    }
    static Json write(const Eviction& it) { return {{"object", it.object}, {"lines", it.lines}}; }
    static Json write(const LatencyRow& row) {
        return {{"served_by", row.served_by},
                {"shortest", row.shortest},
                {"longest", row.longest},
                {"loads", row.loads}};
    }
};

}  // namespace

std::string to_json(const Summary& summary, const Index& index) {
    return dump_json(Writer(index).write(summary));
}
std::string to_json(const Top& top, const Index& index) {
    return dump_json(Writer(index).write(top));
}
std::string to_json(const LineReport& report, const Index& index) {
    return dump_json(Writer(index).write(report));
}
std::string to_json(const VarReport& report, const Index& index) {
    return dump_json(Writer(index).write(report));
}

std::string to_json(const StopReport& report, const Index& index) {
    return dump_json(Writer(index).write(report));
}
std::string to_json(const Pipeline& pipeline, const Index& index) {
    return dump_json(Writer(index).write(pipeline));
}

std::string to_json(const std::vector<Candidate>& candidates) {
    Json array = Json::array();
    for (const Candidate& it : candidates) {
        array.push_back(joined({describe(it.object),
                                {{"id", it.id},
                                 {"variable", it.variable},
                                 {"address", it.address.value},
                                 {"size", it.size},
                                 {"element_type", it.element_type},
                                 {"only_block", it.only_block},
                                 {"is_foreign", it.is_foreign}}}));
    }
    return dump_json(array);
}

std::string json_string(const std::string& text) { return dump_json(Json(text)); }

}  // namespace cycleprof
