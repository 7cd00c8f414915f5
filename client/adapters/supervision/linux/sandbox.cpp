#include "client/adapters/supervision/sandbox.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/kernel_support.h"

namespace holdfast {

std::optional<std::string> why_no_sandbox() {
    const int abi = landlock_abi();
    return abi < least_landlock_abi ? std::optional(sandbox_gaps(abi).front()) : std::nullopt;
}

std::vector<Path> card_nodes(const Path& root) {
    std::vector<Path> nodes;
    for (const auto& [directory, kind] :
         {std::pair<const char*, std::string_view>{"dev/dri", "card"}, {"dev/dri", "renderD"}, {"dev", "nvidia"}}) {
        for (Path& entry : entries_of(root / directory)) {
            const std::string name = entry.filename();
            if (name.starts_with(kind) && parse_integer(name.substr(kind.size())).value_or(-1) >= 0) {
                nodes.push_back(std::move(entry));
            }
        }
    }
    return nodes;
}

bool lies_within(const Path& path, const Path& directory) {
    const std::string& text = path.native();
    const std::string& start = directory.native();
    return !start.empty() && text.starts_with(start) &&
           (text.size() == start.size() || start.back() == '/' || text[start.size()] == '/');
}

bool lies_within(const Path& path, const std::vector<Path>& directories) {
    return std::ranges::any_of(directories, [&](const Path& one) { return lies_within(path, one); });
}

}  // namespace holdfast
