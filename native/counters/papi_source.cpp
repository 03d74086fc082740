#include <papi.h>

#include "base/error.h"
#include "generic_events.h"

namespace cycleprof {
namespace {

void check(int status) {
    if (status == PAPI_ENOEVNT) fail("this processor has no such event");
    if (status != PAPI_OK) fail("PAPI refuses it ({})", PAPI_strerror(status));
}

std::string papi_spelling(const std::string& name) {
    const GenericEvent* generic = find_generic_event(name);
    if (generic == nullptr || name.starts_with("PAPI_")) return name;
    if (generic->needs_kernel_mode) return fmt::format("perf::{}:u=1:k=1", generic->name);
    return has_modifiers(name) ? name : fmt::format("perf::{}", generic->name);
}

class PapiCounter final : public ThreadCounter {
public:
    PapiCounter() { check(PAPI_create_eventset(&set_)); }
    PapiCounter(const PapiCounter&) = delete;
    PapiCounter& operator=(const PapiCounter&) = delete;
    ~PapiCounter() override {
        PAPI_stop(set_, values_.data());
        PAPI_cleanup_eventset(set_);
        PAPI_destroy_eventset(&set_);
    }

    /// PAPI's default domain is user mode.
    void start(int component, const EventNames& events, pid_t thread) {
        values_.resize(events.size());
        check(PAPI_assign_eventset_component(set_, component));
        if (thread != 0) check(PAPI_attach(set_, static_cast<unsigned long>(thread)));
        for (const std::string& name : events)
            check(PAPI_add_named_event(set_, papi_spelling(name).c_str()));
        check(PAPI_start(set_));
    }

    Counts read() override {
        check(PAPI_read(set_, values_.data()));
        return {values_.begin(), values_.end()};
    }

private:
    int set_ = PAPI_NULL;
    std::vector<long long> values_;
};

class PapiSource final : public CounterSource {
public:
    PapiSource() {
        const int version = PAPI_library_init(PAPI_VER_CURRENT);
        if (version != PAPI_VER_CURRENT) fail("PAPI does not start (error {})", version);
        component_ = PAPI_get_component_index("perf_event");
        // PAPI may put off starting a component until its events are asked for.
        int code = PAPI_NATIVE_MASK;
        PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, component_);
        const PAPI_component_info_t* info = PAPI_get_component_info(component_);
        if (info == nullptr || info->disabled != 0)
            fail("{} cannot use this processor ({})", version_name(),
                 info == nullptr ? "no perf_event component" : info->disabled_reason);
    }

    [[nodiscard]] std::string name() const override { return version_name(); }

    [[nodiscard]] std::vector<EventDescription> events() const override {
        std::vector<EventDescription> all = describe_generic_events();
        add_events(PAPI_PRESET_MASK, "preset", all);
        add_events(PAPI_NATIVE_MASK, "native", all);
        return all;
    }

    [[nodiscard]] bool is_misspelt(const std::string& event) const override {
        int code = 0;
        return PAPI_event_name_to_code(papi_spelling(event).c_str(), &code) != PAPI_OK;
    }

    [[nodiscard]] std::unique_ptr<ThreadCounter> open(const EventNames& events,
                                                      pid_t thread) const override {
        auto counter = std::make_unique<PapiCounter>();
        counter->start(component_, events, thread);
        return counter;
    }

private:
    static std::string version_name() {
        return fmt::format("PAPI {}.{}", PAPI_VERSION_MAJOR(PAPI_VERSION),
                           PAPI_VERSION_MINOR(PAPI_VERSION));
    }

    void add_events(int code, const char* kind, std::vector<EventDescription>& all) const {
        const bool are_presets = code == PAPI_PRESET_MASK;
        const auto step = [&](int how) {
            return are_presets ? PAPI_enum_event(&code, how)
                               : PAPI_enum_cmp_event(&code, how, component_);
        };
        for (int how = PAPI_ENUM_FIRST; step(how) == PAPI_OK; how = PAPI_ENUM_EVENTS) {
            PAPI_event_info_t info{};
            if (PAPI_get_event_info(code, &info) != PAPI_OK) continue;
            if (!are_presets && find_generic_event(info.symbol) != nullptr) continue;
            all.push_back({info.symbol, kind, info.long_descr});
            if (!are_presets) add_unit_masks(code, all);
        }
    }

    void add_unit_masks(int code, std::vector<EventDescription>& all) const {
        while (PAPI_enum_cmp_event(&code, PAPI_NTV_ENUM_UMASKS, component_) == PAPI_OK) {
            PAPI_event_info_t info{};
            if (PAPI_get_event_info(code, &info) != PAPI_OK) continue;
            // Modifiers such as ":u=0" and ":pinned=0" are listed among the masks.
            if (std::string_view(info.symbol).find('=') != std::string_view::npos) continue;
            constexpr std::string_view mark = "masks:";
            const std::string_view text = info.long_descr;
            const size_t own = text.find(mark);
            all.push_back({info.symbol, "native",
                           std::string(own == text.npos ? text : text.substr(own + mark.size()))});
        }
    }

    int component_ = 0;
};

}  // namespace

std::unique_ptr<CounterSource> papi_source() { return std::make_unique<PapiSource>(); }

}  // namespace cycleprof
