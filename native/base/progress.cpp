#include "base/progress.h"

#include <fmt/core.h>

#include <algorithm>

namespace cycleprof {
namespace {

std::string draw(std::string_view activity, u64 done, u64 total) {
    if (total == 0) return fmt::format("{} {} MB", activity, done / 1'000'000);
    constexpr size_t width = 30;
    const double fraction = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const std::string filled(static_cast<size_t>(fraction * width), '#');
    return fmt::format("{} [{:<{}}] {:3.0f}%", activity, filled, width, fraction * 100);
}

}  // namespace

void Progress::update(std::string_view activity, u64 done, u64 total) {
    const auto now = std::chrono::steady_clock::now();
    if (!listener_ || now - last_update_ < std::chrono::milliseconds(100)) return;
    last_update_ = now;
    shown_ = true;
    listener_(draw(activity, done, total));
}

void Progress::clear() {
    if (!shown_) return;
    shown_ = false;
    listener_("");
}

}  // namespace cycleprof
