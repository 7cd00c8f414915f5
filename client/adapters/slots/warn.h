// How adapters report an error that has no caller to return to.
#pragma once

#include <functional>
#include <string>

namespace holdfast {

// Called on the loop's thread with a sentence for the log, perhaps from inside a call to the adapter. May be empty.
using Warn = std::function<void(const std::string&)>;

}  // namespace holdfast
