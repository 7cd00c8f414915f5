#include "client/programs/daemon/log_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

namespace holdfast {
namespace {

constexpr double usual_limit_bytes = 2 << 20;

struct LogFile {
    int stream;
    const char* name;
    const char* old_name;
    double Options::* limit;
};

constexpr LogFile log_files[] = {
    {STDOUT_FILENO, "stdoutdae.txt", "stdoutdae.old", &Options::max_stdout_file_size},
    {STDERR_FILENO, "stderrdae.txt", "stderrdae.old", &Options::max_stderr_file_size},
    {STDOUT_FILENO, "holdfastd.log", "holdfastd.log.old", &Options::max_stdout_file_size},  // of the per-user client
};

bool goes_to(int stream, const struct stat& file) {
    struct stat facts{};
    return ::fstat(stream, &facts) == 0 && facts.st_dev == file.st_dev && facts.st_ino == file.st_ino;
}

// After a failure the output goes on where it went, and the next line brings another try.
void rotate(const Path& directory, const LogFile& log, const struct stat& full) {
    const Path path = directory / log.name;
    const Path old = directory / log.old_name;
    if (std::rename(path.c_str(), old.c_str()) != 0) return;
    const auto fresh = open_file(path, Open::write | Open::create | Open::append, full.st_mode & 0777);
    if (!fresh) {
        (void)std::rename(old.c_str(), path.c_str());
        return;
    }
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (goes_to(stream, full)) ::dup2(fresh->get(), stream);
    }
}

}  // namespace

void rotate_logs(const Path& directory, const Options& options) {
    for (const LogFile& log : log_files) {
        const double limit = options.*log.limit > 0 ? options.*log.limit : usual_limit_bytes;
        struct stat facts{};
        if (::fstat(log.stream, &facts) != 0 || static_cast<double>(facts.st_size) <= limit) continue;
        if (::stat((directory / log.name).c_str(), &facts) == 0 && goes_to(log.stream, facts))
            rotate(directory, log, facts);
    }
}

}  // namespace holdfast
