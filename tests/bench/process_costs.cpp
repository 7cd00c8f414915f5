#include "tests/bench/process_costs.h"

#include "api/base/text.h"
#include "api/os/files.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;

// The number after a label at the start of a line.
double field(const Path& file, const std::string& label) {
    const std::string text = "\n" + read_file(file).value_or("");
    const std::size_t at = text.find("\n" + label);
    return at == std::string::npos ? 0 : std::strtod(text.c_str() + at + 1 + label.size(), nullptr);
}

}  // namespace

ProcessCosts costs_of(int pid) {
    const Path process = Path("/proc") / std::to_string(pid);
    ProcessCosts costs{.written_bytes = field(process / "io", "write_bytes:"),
                       .proportional_bytes = 1e3 * field(process / "smaps_rollup", "Pss:"),
                       .private_bytes = 1e3 * field(process / "status", "RssAnon:")};
    for (const auto& thread : fs::directory_iterator(process / "task")) {
        costs.cpu += Seconds(field(thread.path() / "schedstat", "") / 1e9);
        costs.wakeups += field(thread.path() / "status", "voluntary_ctxt_switches:");
    }
    costs.descriptors = static_cast<int>(std::distance(fs::directory_iterator(process / "fd"), {}));
    return costs;
}

std::vector<int> descendants_of(int pid) {
    std::vector<int> all{pid};
    for (std::size_t next = 0; next < all.size(); ++next) {
        std::error_code gone;
        for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", all[next]), gone)) {
            const std::string children = read_file(thread.path() / "children").value_or("");
            for (const std::string_view word : split(children, ' ')) {
                if (const auto child = parse_integer(word)) all.push_back(static_cast<int>(*child));
            }
        }
    }
    all.erase(all.begin());
    return all;
}

}  // namespace holdfast::test
