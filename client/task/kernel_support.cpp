#include "client/task/kernel_support.h"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace holdfast {

int landlock_abi() {
    return static_cast<int>(
        std::max(0L, syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION)));
}

std::vector<std::string> sandbox_gaps(int abi) {
    if (abi < least_landlock_abi) {
        return {
            "Tasks run without a sandbox: they can read and change whatever the client can, its keys and passwords "
            "included, and open every card. The sandbox needs Linux 5.19 or later with Landlock switched on."};
    }
    std::vector<std::string> gaps;
    if (abi < 3) gaps.emplace_back("A task can empty any file that the client can write. Linux 6.2 stops that.");
    if (abi < 6) {
        gaps.emplace_back("A task can stop or kill the client and other tasks with signals. Linux 6.12 stops that.");
        gaps.emplace_back(
            "A task can connect to other programs' abstract sockets, such as the display's. Linux 6.12 stops that.");
    }
    if (abi < 9) {
        gaps.emplace_back(
            "A task can connect to the socket files of other programs. Through the desktop's message bus or "
            "Docker's socket, if the client's user has them, it can leave the sandbox. Landlock 9 stops that.");
    }
    return gaps;
}

}  // namespace holdfast
