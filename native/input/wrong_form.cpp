#include "input/wrong_form.h"

#include <algorithm>
#include <array>

namespace cycleprof {
namespace {

using namespace std::string_view_literals;

struct Form {
    std::string_view magic;
    std::string_view words;
    size_t offset = 0;
};

constexpr std::string_view wide_text = "is UTF-16 or UTF-32 text. Save it as UTF-8";

constexpr auto forms = std::to_array<Form>({
    {"\x1f\x8b", "holds gzip data. Unpack it"},
    {"\x28\xb5\x2f\xfd", "holds zstd data. Unpack it"},
    {"\xfd\x37zXZ", "holds xz data. Unpack it"},
    {"1AY&SY", "holds bzip2 data. Unpack it", 4},
    {"\x04\x22\x4d\x18", "holds LZ4 data. Unpack it"},
    {"PK\x03\x04", "is a zip archive. Unpack it"},
    {"7z\xbc\xaf", "is a 7-Zip archive. Unpack it"},
    {"ustar\0"sv, "is a tar archive. Unpack it", 257},
    {"ustar  \0"sv, "is a tar archive. Unpack it", 257},
    {"\xff\xfe", wide_text},
    {"\xfe\xff", wide_text},
    {"\0\0\xfe\xff"sv, wide_text},
    {"version https://git-lfs", "is only a pointer of Git LFS. Run `git lfs pull`"},
    {"\211CPX",
     "is an index that is compressed, piped, or changed by a transfer as text. Give an exact copy "
     "as a plain file"},
});

}  // namespace

std::string_view wrong_form(std::string_view head) {
    for (const Form& form : forms)
        if (head.substr(std::min(form.offset, head.size())).starts_with(form.magic))
            return form.words;
    const bool is_text = head.find('\0') == std::string_view::npos;
    if (is_text && head.find('\n') == std::string_view::npos && std::ranges::count(head, '\r') > 1)
        return "ends its lines with CR alone. Convert them to LF";
    return "";
}

}  // namespace cycleprof
