#include "client/core/model/version.h"

namespace holdfast {

std::string label(const AppVersion& version) {
    const VersionKey& key = version.spec.key;
    std::string text = fmt::format("{} {}.{:02}", key.app, key.number / 100, key.number % 100);
    return key.plan_class.empty() ? text : fmt::format("{} ({})", text, key.plan_class);
}

}  // namespace holdfast
