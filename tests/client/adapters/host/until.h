// Turns a loop until a condition holds.
#pragma once

#include "client/io/loop/loop.h"
#include "tests/support/child.h"

namespace holdfast::test {

[[nodiscard]] inline bool until(Loop& loop, const std::function<bool()>& condition) {
    Watch tick = Watch::timer(loop, [] {});
    return eventually([&] {
        tick.fire_after(Seconds(0.01));
        loop.run_once();
        return condition();
    });
}

}  // namespace holdfast::test
