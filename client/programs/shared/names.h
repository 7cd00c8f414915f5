// From what the user typed to the card, project, task or job that was meant.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/programs/shared/api_client.h"

namespace holdfast::cli {

enum class Kind { card, project, task, job };

struct Named {
    Kind kind = Kind::card;
    std::string title;
    std::vector<std::string> names;
    std::string path;  // in its API, such as "tasks/7"
    Json record;
};

Named named(Kind kind, const Json& record);

// Everything of those kinds that the text could mean.
Result<std::vector<Named>> candidates(const Client& client, std::string_view text, const std::vector<Kind>& kinds);

// A whole name wins over the start of one. Letter case is ignored.
Result<Named> pick(const std::vector<Named>& choices, std::string_view text, const std::vector<Kind>& kinds);

Result<Named> resolve(const Client& client, std::string_view text, const std::vector<Kind>& kinds);

// A client's numbers outlast changes in the driver's order. If one is running and has a card with this number ("1" or
// "nvidia:1"), gives that card's identity; otherwise the text as it is.
std::string card_by_clients_number(const Path& directory, const std::string& text);

}  // namespace holdfast::cli
