// What stands in the place of the stock client's state while Holdfast holds the real one.
#pragma once

#include "client/core/model/scheduler_messages.h"
#include "client/formats/boinc_state/client_state.h"

namespace holdfast {

inline constexpr const char* stock_state_name = "client_state.xml";
inline constexpr const char* stock_previous_state_name = "client_state_prev.xml";

// The stock client empties every slot that none of its tasks uses. So the placeholder has a suspended project at this
// address, which cannot exist, with a task in each slot.
inline constexpr const char* placeholder_url = "http://holdfast.invalid/";

// A state with none of our projects, and the network off. The host's identifier ends with the 20 random hex digits.
StockFiles write_placeholder(std::string_view random_digits, int slots);
bool stems_from_placeholder(std::string_view state);  // also after the stock client has rewritten it

// The host and the projects, for wallets and monitors that read client_state.xml. It holds no key, and the stock
// client passes over it, because its first line is a comment.
std::string write_state_summary(const State& state, const HostInfo& host, const std::vector<CardGroup>& cards, Now now);
bool is_state_summary(std::string_view bytes);

}  // namespace holdfast
