#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "generic_events.h"

namespace cycleprof {
namespace {

[[noreturn]] void explain_refusal(const GenericEvent& event) {
    const int error = errno;
    const std::string text = system_error_text();
    if (error == EACCES || error == EPERM) {
        int level = 0;
        std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
        const int allowed = event.needs_kernel_mode ? 1 : 2;
        if (level > allowed)
            fail("kernel.perf_event_paranoid is {}, and must be {} or less", level, allowed);
        fail("the kernel forbids it ({}), as a container's policy or a setuid program makes it do",
             text);
    }
    if (error == ENOSYS) fail("this kernel has no perf events");
    fail("the kernel refuses it ({})", text);
}

File open_event(const GenericEvent& event, pid_t thread) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = event.is_software ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
    attributes.config = event.config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.pinned = 1;
    attributes.exclude_kernel = event.needs_kernel_mode ? 0 : 1;
    attributes.exclude_hv = 1;
    const long descriptor =
        syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) explain_refusal(event);
    return {static_cast<int>(descriptor), event.name};
}

class KernelCounter final : public ThreadCounter {
public:
    explicit KernelCounter(std::vector<File> events) : events_(std::move(events)) {}

    Counts read() override {
        Counts counts;
        for (const File& event : events_) {
            struct {
                u64 count, time_enabled, time_running;
            } reading{};
            if (::read(event.descriptor(), &reading, sizeof reading) != sizeof reading ||
                reading.time_running != reading.time_enabled)
                fail(
                    "{} lost its counter to another user, or to a core of another kind (see "
                    "taskset)",
                    event.path().string());
            counts.push_back(reading.count);
        }
        return counts;
    }

private:
    std::vector<File> events_;
};

class KernelSource final : public CounterSource {
public:
    explicit KernelSource(std::string why_not_papi) : why_not_papi_(std::move(why_not_papi)) {}

    [[nodiscard]] std::string name() const override { return "perf_event"; }
    [[nodiscard]] std::vector<EventDescription> events() const override {
        return describe_generic_events();
    }
    [[nodiscard]] bool is_misspelt(const std::string&) const override { return false; }

    [[nodiscard]] std::unique_ptr<ThreadCounter> open(const EventNames& events,
                                                      pid_t thread) const override {
        std::vector<File> files;
        for (const std::string& name : events) {
            const GenericEvent* event = find_generic_event(name);
            if (event == nullptr || has_modifiers(name))
                fail("it needs PAPI, and {}", why_not_papi_);
            files.push_back(open_event(*event, thread));
        }
        return std::make_unique<KernelCounter>(std::move(files));
    }

private:
    std::string why_not_papi_;
};

}  // namespace

std::unique_ptr<CounterSource> kernel_source(std::string why_not_papi) {
    return std::make_unique<KernelSource>(std::move(why_not_papi));
}

}  // namespace cycleprof
