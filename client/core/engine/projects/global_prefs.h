// global_prefs.xml: which web site's preferences count for this host.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {

// What one reply of a project or the account manager has said.
struct OfferedPrefs {
    std::string url;
    std::string scheduler;
    std::optional<WebPreferences> preferences;
    std::optional<std::string> venue;
};

struct GlobalPrefsDeps {
    const EngineClock& clock_;
    const IndexedState& state_;
    MessageLog& log_;
    BoincFiles& boinc_files_;
};

class GlobalPrefs : private GlobalPrefsDeps {
public:
    explicit GlobalPrefs(const GlobalPrefsDeps& deps) : GlobalPrefsDeps(deps) {}

    const std::optional<WebPreferences>& current() const { return current_; }

    void load();
    void consider(OfferedPrefs offer);

private:
    WebPreferences adopted(const OfferedPrefs& offer) const;

    std::optional<WebPreferences> current_;
};

}  // namespace holdfast
