// Stands in for libFuzzer in the ordinary build: gives a target every file under the folders named.
#include <cstdio>

#include "api/os/files.h"
#include "tests/fuzz/target.h"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): an exception is a failed test
    using namespace holdfast;
    int tried = 0;
    for (int i = 1; i < count; ++i) {
        std::error_code no_findings_yet;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments[i], no_findings_yet)) {
            if (!entry.is_regular_file()) continue;
            fmt::print(stderr, "{}\n", entry.path().native());
            fuzz::try_input(read_file(entry.path()).value());
            ++tried;
        }
    }
    fmt::print(stderr, "{} inputs were tried.\n", tried);
    return tried > 0 ? 0 : 1;
}
