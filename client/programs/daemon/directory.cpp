#include "client/programs/daemon/directory.h"

#include <fcntl.h>
#include <unistd.h>

#include "api/os/posix/error.h"

namespace holdfast {

Result<Path> enter_directory(const Path& directory) {
    if (auto made = make_directories(directory); !made) return fail(made);
    if (::chdir(directory.c_str()) != 0) return fail_errno("cannot enter {}", to_utf8(directory));
    std::error_code error;
    Path absolute = std::filesystem::current_path(error);
    if (error) return fail("cannot find out where {} is: {}", to_utf8(directory), error.message());
    return absolute;
}

Status redirect_output(const Path& directory) {
    for (const auto& [name, target] : {std::pair{"stdoutdae.txt", STDOUT_FILENO}, {"stderrdae.txt", STDERR_FILENO}}) {
        const auto file = open_file(directory / name, Open::write | Open::create | Open::append);
        if (!file) return fail(file);
        if (::dup2(file->get(), target) < 0) return fail_errno("cannot log to {}", name);
    }
    return {};
}

}  // namespace holdfast
