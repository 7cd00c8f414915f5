// Runs seeds of the simulation until one breaks a promise.
#include <cstdio>

#include "api/base/text.h"
#include "tests/sim/chaos.h"

#include "api/os/clock.h"

int main(int count, char** arguments) {
    using namespace holdfast;
    const auto clock = static_cast<std::int64_t>(unix_seconds(wall_now()));
    const auto first = count > 1 ? parse_integer(arguments[1]) : clock * 1000;
    const auto last = count > 2 ? parse_integer(arguments[2]) : count > 1 ? first : INT64_MAX - 1;
    if (!first || !last || count > 3) {
        std::fputs(
            "Usage: soak [FIRST_SEED [LAST_SEED]]\nWith no seed it starts at a new one, and runs on. One seed alone "
            "prints its log.\n",
            stderr);
        return 2;
    }
    for (std::int64_t seed = *first; seed <= *last; ++seed) {
        if (const auto breach = sim::breach_at(seed, count == 2)) {
            fmt::print("{}\n", *breach);
            return 1;
        }
        if ((seed - *first + 1) % 1000 == 0 || seed == *last) fmt::print("Seeds {} to {} hold\n", *first, seed);
        std::fflush(stdout);
    }
    return 0;
}
