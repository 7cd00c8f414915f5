// Trickle messages and requests for early uploads, as files in a slot.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast {

// Gives `take` the waiting trickle, if there is one, and removes it only then.
Status take_trickle(const Path& slot, const std::function<void(const std::string&)>& take);

// The names in the slot of the outputs that the application wants uploaded now. Each request is given once.
// In a very full slot, only requests for `outputs` are sure to be found.
std::vector<std::string> take_upload_requests(const Path& slot, const std::vector<std::string>& outputs);

// It appears whole, since the application may be watching for it.
Status put_in_slot(const Path& slot, const std::string& name, std::string_view text);

}  // namespace holdfast
