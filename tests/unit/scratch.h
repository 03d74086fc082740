#pragma once

#include <fstream>
#include <string>

#include "base/file.h"

namespace cycleprof {

/// A folder that lasts for one test.
class Scratch {
public:
    Scratch() {
        std::string name = (std::filesystem::temp_directory_path() / "cycleprof-XXXXXX").string();
        folder_ = mkdtemp(name.data());
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }

    [[nodiscard]] Path path(const std::string& name) const { return folder_ / name; }

    [[nodiscard]] Path write(const std::string& name, const std::string& content) const {
        std::ofstream(path(name), std::ios::binary) << content;
        return path(name);
    }

private:
    Path folder_;
};

}  // namespace cycleprof
