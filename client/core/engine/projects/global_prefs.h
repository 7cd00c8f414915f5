// Which web site's preferences count for this host.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

void load_web_preferences(Context& context);

// What one contact with a project or the account manager has said.
struct PreferenceNews {
    std::string url;
    std::string scheduler;
    std::optional<WebPreferences> preferences;
    std::optional<std::string> venue;
};

void consider_web_preferences(Context& context, PreferenceNews news);

}  // namespace holdfast
