// How these adapters tell of trouble that no call can return.
#pragma once

#include <functional>
#include <string>

namespace holdfast {

// Called on the loop's thread with a sentence for the log, perhaps from inside a call to the adapter. May be empty.
using Warn = std::function<void(const std::string&)>;

}  // namespace holdfast
