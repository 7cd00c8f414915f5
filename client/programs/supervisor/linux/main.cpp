// holdfast-task: the supervisor of one task.
#include <cstdio>
#include <exception>

#include "api/base/text.h"
#include "client/programs/supervisor/linux/supervisor.h"

namespace {

holdfast::Result<std::string> read_plan(std::string_view descriptor) {
    const auto number = holdfast::parse_integer(descriptor);
    if (!number) return holdfast::fail("it needs the descriptor of a plan");
    return read_all(holdfast::Fd(static_cast<int>(*number)));
}

}  // namespace

int main(int argc, char** argv) try {
    using namespace holdfast;
    const Status status = read_plan(argc == 2 ? argv[1] : "").and_then(decode_plan).and_then(supervise);
    if (status) return 0;
    std::fprintf(stderr, "holdfast-task: %s.\nThis program is started by holdfastd and by holdfast run.\n",
                 status.error().message.c_str());
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-task: %s\n", error.what());
    return 2;
}
