// The stock client's state: client_state.xml and the account files, to and from the model.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "client/core/model/state.h"

namespace holdfast {

struct StockFiles {
    std::string state;                            // client_state.xml; empty if there is none
    std::map<std::string, std::string> accounts;  // account_*.xml, by the name of the file
};

// Elements for which the model has no place, by the record that held them. They go back to the stock client unchanged.
using Remainder = std::map<std::string, std::string>;

// What the files hold besides a State.
struct StockExtras {
    std::string venue;  // this host's, for the preferences in global_prefs.xml
    Remainder remainder;
};

struct StockState {
    State state;  // a project without an account file has no authenticator
    StockExtras extras;
};

// The stock client passes over a state file for which this is false, and tries the next.
bool is_whole_stock_state(std::string_view bytes);

// All or nothing: damage is refused, with the file and the line.
Result<StockState> read_stock_state(const StockFiles& files, Now now);

StockFiles write_stock_state(const State& state, const StockExtras& extras, Now now);

// Moves into the state what an earlier release kept in the remainder. Returns whether there was any.
bool adopt_remainder(Remainder& remainder, State& state);

std::string account_file_name(std::string_view project_url);

}  // namespace holdfast
