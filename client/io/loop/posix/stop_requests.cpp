// Stop requests as signals.
#include <csignal>

#include "client/io/loop/loop.h"

namespace holdfast {

std::vector<Watch> watch_stop_requests(Loop& loop, bool hangups, const Watch::Action& action) {
    std::vector<Watch> watches;
    for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
        if (hangups || number == SIGTERM || number == SIGINT) watches.push_back(Watch::signal(loop, number, action));
    }
    return watches;
}

}  // namespace holdfast
