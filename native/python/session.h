#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>

#include "base/error.h"
#include "indexer/given_files.h"
#include "scanners/scanner.h"

namespace cycleprof {

namespace py = pybind11;
using namespace py::literals;

/// A path or a symbol need not be UTF-8.
inline py::str to_python(const std::string& text) {
    return py::reinterpret_steal<py::str>(
        PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// Runs `work(progress)` without the GIL. Ctrl-C, or an exception of `show`'s, ends it.
template <typename Work>
auto run_released(const py::object& show, Work work) {
    Progress progress([&show](const std::string& line) {
        const py::gil_scoped_acquire held;
        if (!line.empty() && PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!show.is_none()) show(line);
    });
    const py::gil_scoped_release released;
    try {
        auto result = work(progress);
        progress.clear();
        return result;
    } catch (...) {
        progress.clear();
        throw;
    }
}

class Session {
public:
    Session(const std::string& trace, const std::optional<std::string>& elf,
            const std::optional<std::string>& config,
            std::optional<std::vector<std::string>> settings,
            std::optional<std::vector<std::string>> allocators, py::object show_progress,
            const std::optional<std::string>& mapping, const std::vector<std::string>& other_elves,
            const std::vector<std::string>& more_traces, const std::optional<std::string>& sysroot,
            const std::optional<std::string>& machine)
        : show_progress_(std::move(show_progress)) {
        opened_ = run_released(show_progress_, [&](Progress& progress) {
            if (!elf && !other_elves.empty())
                fail("Further ELFs need a first one. Load it with `file`.");
            std::vector<std::string> names = other_elves;
            if (elf) names.insert(names.begin(), *elf);
            add_recorded_program(trace, names);
            IndexRequest request{.trace = trace,
                                 .machine_file = config,
                                 .model = machine,
                                 .settings = std::move(settings),
                                 .allocators = std::move(allocators),
                                 .mapping = mapping,
                                 .sysroot = sysroot,
                                 .more_traces = {more_traces.begin(), more_traces.end()}};
            files_.emplace(names).add_to(request);
            return open_index(request, progress);
        });
        profile_ = std::make_unique<Profile>(*opened_.index, files_->programs());
        scanner_ = scanner_for(*profile_);
    }

    /// Its questions must be asked within `use`.
    [[nodiscard]] const Scanner& scanner() const { return *scanner_; }

    [[nodiscard]] const Index& index() const { return *opened_.index; }

    /// Runs `work(profile, progress)`, and fails if the index changed under it.
    template <typename Work>
    auto use(Work work) {
        return run_released(show_progress_, [&](Progress& progress) {
            const std::scoped_lock one_at_a_time(mutex_);
            const IndexFile& file = opened_.index->records().file();
            file.check_unchanged();
            auto result = work(*profile_, progress);
            file.check_unchanged();
            return result;
        });
    }

    /// For what only a trace answers.
    template <typename Query>
    std::string answer(const Options& options, Query query) {
        return use([&](const Profile& profile, Progress& progress) {
            Selection selection(profile, options, progress);
            return to_json(query(selection), profile.index());
        });
    }

    /// Without the user's ranges, which another run would not have.
    [[nodiscard]] Profile plain_profile() const {
        opened_.index->records().file().check_unchanged();
        return profile_->without_ranges();
    }

    [[nodiscard]] const std::vector<std::string>& opening_warnings() const {
        return opened_.warnings;
    }

private:
    py::object show_progress_;
    std::optional<GivenFiles> files_;
    OpenedIndex opened_;
    std::unique_ptr<Profile> profile_;
    std::unique_ptr<Scanner> scanner_;
    std::mutex mutex_;
};

/// Binds a function of the profile and further arguments as a method.
template <typename... Arguments, typename Function>
auto lookup(Function function) {
    return [function](Session& self, Arguments... arguments) {
        return self.use(
            [&](Profile& profile, Progress&) { return function(profile, arguments...); });
    };
}

inline std::vector<Address> addresses(const std::vector<u64>& numbers) {
    std::vector<Address> all;
    all.reserve(numbers.size());
    for (const u64 number : numbers) all.push_back({number});
    return all;
}

/// A module and an address in it; and those with a size.
using PyLocation = std::pair<u32, u64>;
using PySpan = std::tuple<u32, u64, u64>;

inline Location location_from(const Profile& profile, PyLocation it) {
    if (it.first >= profile.modules().size()) fail("That code is another run's.");
    return {it.first, {it.second}};
}

inline CodeSpan span_from(const Profile& profile, PySpan it) {
    const auto [module, start, size] = it;
    return {location_from(profile, {module, start}).module, {{start}, size}};
}

/// The look-ups of code, which serve traces and samples alike.
void bind_code(py::module_& module, py::class_<Session>& session);
/// The questions that both answer.
void bind_queries(py::module_& module, py::class_<Session>& session);

/// The questions about regions and bottlenecks, which need a trace.
void bind_studies(py::module_& module, py::class_<Session>& session);

void bind_accesses(py::class_<Session>& session);

}  // namespace cycleprof
