// holdfast-task: the supervisor of one task.
#include <cstdio>
#include <exception>

#include "client/task/supervisor.h"

int main(int argc, char** argv) try {
    using namespace holdfast;
    const Status status = plan_from_arguments({argv + 1, argv + argc}).and_then(supervise);
    if (status) return 0;
    std::fprintf(stderr, "holdfast-task: %s.\nThis program is started by holdfastd and by holdfast run.\n",
                 status.error().message.c_str());
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-task: %s\n", error.what());
    return 2;
}
