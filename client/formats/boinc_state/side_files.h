// The small files in which the stock client keeps the rest of its state. A damaged one gives nothing.
#pragma once

#include <optional>

#include "client/formats/boinc_state/client_state.h"

namespace holdfast {

// boinc_task_state.xml, which it writes at each checkpoint, and so more often than client_state.xml.
struct SlotState {
    std::string task;
    Progress saved;
};

std::optional<SlotState> read_slot_state(std::string_view bytes);

std::vector<CreditDay> read_statistics_file(std::string_view bytes);  // oldest first
std::vector<Traffic> read_traffic_file(std::string_view bytes);       // likewise
std::vector<Feed> read_feeds_file(std::string_view bytes);

// A trickle waits in its project's directory. The name gives all but its body.
std::optional<Trickle> trickle_named(std::string_view file_name);
std::string trickle_file_name(const Trickle& trickle);

// Our own file, for what the last import could not place.
Remainder read_remainder_file(std::string_view bytes);
std::string write_remainder_file(const Remainder& remainder);

}  // namespace holdfast
