// holdfast-project: the project on loopback that hands out the jobs of `holdfast submit`.
#include <cstdio>
#include <string_view>
#include <vector>

#include "api/base/text.h"
#include "api/base/version.h"
#include "client/adapters/local_jobs/job_list.h"
#include "client/adapters/local_jobs/store.h"
#include "client/io/child/application_libraries.h"
#include "client/io/loop/queued_output.h"
#include "client/programs/local_project/service.h"

namespace holdfast::local {
namespace {

constexpr const char* usage = R"(Usage: holdfast-project --dir DIR [--client DIR | --account]
The project that hands out the jobs of `holdfast submit`, which starts it. It listens on loopback only.
  --dir DIR      where it keeps its keys, jobs and results
  --client DIR   the data directory of a Holdfast client to tell when there is new work
  --account      print its address and account key, with which any BOINC client can attach, and exit
)";

Status print_account(const Path& directory) {
    auto store = Store::open(directory, Database::Access::read);
    if (!store) return fail(store);
    return store->transaction([&] {
        const Identity identity = store->identity();
        fmt::print("{} {}\n", master_url(identity.port), identity.account_key);
        return Status();
    });
}

int run(const std::vector<std::string_view>& words) {
    ServiceOptions options;
    bool account = false;
    bool understood = true;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (word == "--help" || word == "-h" || word == "--version") {
            fmt::print("{}", word == "--version" ? fmt::format("holdfast-project {}\n", version()) : usage);
            return 0;
        }
        if (word == "--account") {
            account = true;
        } else if ((word == "--dir" || word == "--client") && ++i < words.size()) {
            (word == "--dir" ? options.directory : options.client) = std::filesystem::absolute(words[i]);
        } else {
            understood = false;
        }
    }
    if (!understood || options.directory.empty()) {
        std::fputs(usage, stderr);
        return 2;
    }
    if (!account) queue_standard_output();
    const Status ended = account ? print_account(options.directory)
                                 : offer_application_libraries().and_then([&] { return serve(options); });
    if (!ended) fmt::print(stderr, "holdfast-project: {}\n", printable(ended.error().message));
    return ended ? 0 : 1;
}

}  // namespace
}  // namespace holdfast::local

int main(int argc, char** argv) try {
    return holdfast::local::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-project: %s\n", error.what());
    return 1;
}
