#include "client/adapters/local_jobs/applications.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "api/base/text.h"
#include "api/os/posix/error.h"

namespace holdfast::local {
namespace {

constexpr bool has_cuda = HOLDFAST_HAS_CUDA;
constexpr std::string_view prefix = "holdfast-";
constexpr std::array<std::string_view, 4> not_applications{"demo", "probe", "project", "task"};

bool is_application(std::string_view name) {
    return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string_view::npos &&
           std::find(not_applications.begin(), not_applications.end(), name) == not_applications.end();
}

Result<Path> runnable(const Path& program) {
    std::error_code error;
    if (::access(program.c_str(), R_OK | X_OK) != 0)
        return fail_errno("cannot run {}", to_utf8(program.lexically_normal()));
    if (!std::filesystem::is_regular_file(program, error))
        return fail("{} is not a program", to_utf8(program.lexically_normal()));
    return program;
}

}  // namespace

bool is_path(std::string_view name) {
    return contains(name, "/");
}

std::string short_name(std::string_view name) {
    constexpr std::size_t longest = 40;
    std::string text = to_lower(to_utf8(Path(name).filename())).substr(0, longest);
    std::replace_if(text.begin(), text.end(), [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
    return text;
}

Result<Path> find_application(std::string_view name) {
    if (name.starts_with('/')) return runnable(Path(name));
    Path program = program_directory() / fmt::format("{}{}", prefix, name);
    if (is_application(name) && ::access(program.c_str(), X_OK) == 0) return program;
    std::vector<std::string> known;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(program_directory(), error)) {
        const std::string file = entry.path().filename();
        if (file.starts_with(prefix) && is_application(file.substr(prefix.size())))
            known.push_back(file.substr(prefix.size()));
    }
    std::sort(known.begin(), known.end());
    return fail(
        "there is no application called \"{}\" in {}; it has {}. Name a program of your own by its path, as in ./{}",
        name, to_utf8(program_directory()), known.empty() ? "none" : join(known, ", "), name);
}

Status check_backend(std::string_view backend) {
    if (backend == "cuda" && !has_cuda) return fail("this build has no CUDA; NVIDIA cards run with --backend opencl");
    if (backend.empty() || backend == "cuda" || backend == "opencl" || backend == "cpu") return {};
    return fail("--backend is cuda, opencl or cpu, and cannot be \"{}\"", backend);
}

}  // namespace holdfast::local
