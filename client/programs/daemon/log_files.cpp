#include "client/programs/daemon/log_files.h"

#include "api/os/terminal.h"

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
    {standard_output, "stdoutdae.txt", "stdoutdae.old", &Options::max_stdout_file_size},
    {standard_error, "stderrdae.txt", "stderrdae.old", &Options::max_stderr_file_size},
    {standard_output, "holdfastd.log", "holdfastd.log.old", &Options::max_stdout_file_size},  // of the per-user client
};

constexpr Open appending = Open::write | Open::create | Open::append;

bool goes_to(int stream, const FileInfo& file) {
    const Result<FileInfo> target = stream_info(stream);
    return target && target->identity == file.identity;
}

// After a failure the output goes on where it went, and the next line brings another try.
void rotate(const Path& directory, const LogFile& log, const FileInfo& full) {
    const Path path = directory / log.name;
    const Path old = directory / log.old_name;
    if (!rename_path(path, old)) return;
    const auto fresh = open_file(path, appending, full.mode & 0777);
    if (!fresh) return static_cast<void>(rename_path(old, path));
    for (const int stream : {standard_output, standard_error}) {
        if (goes_to(stream, full)) static_cast<void>(redirect_stream(stream, *fresh));
    }
}

}  // namespace

Status redirect_output(const Path& directory) {
    for (const LogFile& log : {log_files[0], log_files[1]}) {
        const auto file = open_file(directory / log.name, appending);
        if (Status redirected = file ? redirect_stream(log.stream, *file) : fail(file); !redirected) return redirected;
    }
    return {};
}

void rotate_logs(const Path& directory, const Options& options) {
    for (const LogFile& log : log_files) {
        const double limit = options.*log.limit > 0 ? options.*log.limit : usual_limit_bytes;
        if (static_cast<double>(stream_info(log.stream).value_or(FileInfo()).bytes) <= limit) continue;
        const Result<FileInfo> file = file_info(directory / log.name);
        if (file && goes_to(log.stream, *file)) rotate(directory, log, *file);
    }
}

}  // namespace holdfast
