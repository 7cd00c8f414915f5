// Makes a state agree with the projects' app_info.xml files as strictly as the stock client demands.
#pragma once

#include "api/os/files.h"
#include "client/core/model/state.h"

namespace holdfast {

struct Fitted {
    std::optional<State> state;          // none where there is nothing to change, since it may be large
    std::vector<std::string> discarded;  // tasks that the stock client will discard
};

Fitted fitted_to_app_infos(const Path& directory, const State& state);

}  // namespace holdfast
