#include "client/programs/daemon/directory.h"

#include <fcntl.h>
#include <unistd.h>

namespace holdfast {

Result<Path> enter_directory(const Path& directory) {
    if (auto made = make_directories(directory); !made) return fail(made);
    if (::chdir(directory.c_str()) != 0) return fail_errno("cannot enter {}", directory.native());
    std::error_code error;
    Path absolute = std::filesystem::current_path(error);
    if (error) return fail("cannot find out where {} is: {}", directory.native(), error.message());
    return absolute;
}

Status redirect_output(const Path& directory) {
    for (const auto& [name, target] : {std::pair{"stdoutdae.txt", STDOUT_FILENO}, {"stderrdae.txt", STDERR_FILENO}}) {
        const auto file = open_file(directory / name, O_WRONLY | O_CREAT | O_APPEND);
        if (!file) return fail(file);
        if (::dup2(file->get(), target) < 0) return fail_errno("cannot log to {}", name);
    }
    return {};
}

}  // namespace holdfast
