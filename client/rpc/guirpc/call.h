// One request, with all that its operation may use.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "client/core/engine/control.h"
#include "client/core/engine/services.h"
#include "client/formats/settings/settings_access.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::guirpc {

// What a *_poll operation looks at. A new request replaces it, so a late answer to the last one goes nowhere.
template <class T>
using PollResult = std::shared_ptr<std::optional<OrRefusal<T>>>;

// What all connections share.
struct Backend {
    Control& control;
    Services& services;
    SettingsAccess& files;
    std::string data_directory;
    std::string attach_error;  // of the last attempt
    PollResult<std::vector<std::string>> manager;
};

// What lasts as long as one connection.
struct Peer {
    std::string program;  // as it named itself
    PollResult<ProjectConfig> config;
    PollResult<std::string> found_key;
    PollResult<std::string> created_key;
    std::int64_t last_notice = 0;  // of the notices as it last saw them
    std::size_t notice_count = 0;
    std::function<void(std::string)> send;  // a deferred reply
};

struct Call {
    using Body = std::function<void(xml::Writer&)>;

    Backend& backend;
    const std::shared_ptr<Peer>& peer;
    xml::Element request;
    xml::Writer& out;
    bool deferred = false;

    // The reply goes out when the result is called, on a later turn. If the peer has gone by then, so may the backend
    // have, and the body is not run.
    std::function<void(const Body&)> reply_later();
};

}  // namespace holdfast::guirpc
