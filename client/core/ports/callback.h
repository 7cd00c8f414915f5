// How slow work answers.
#pragma once

#include <functional>

namespace holdfast {

// Called once, on the engine's thread, and never from inside the call that was given it.
// Not called at all if the adapter is destroyed first.
template <class T>
using Callback = std::function<void(T)>;

}  // namespace holdfast
