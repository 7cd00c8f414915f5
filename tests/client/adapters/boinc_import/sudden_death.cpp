// Preloaded, it kills the program just before its DIE_AT'th rename or successful removal of a file.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>

namespace {

void step(int directory, const char* path) {
    static long steps = 0;
    struct stat facts{};
    const char* const last = std::getenv("DIE_AT");
    if (last == nullptr || fstatat(directory, path, &facts, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (++steps == std::strtol(last, nullptr, 10)) std::raise(SIGKILL);
}

template <class... Args>
int pass_on(const char* name, Args... args) {
    return reinterpret_cast<int (*)(Args...)>(dlsym(RTLD_NEXT, name))(args...);
}

}  // namespace

// The labels give them the C library's names, without a second declaration of its functions.
int dying_rename(const char* from, const char* to) __asm__("rename");
int dying_renameat(int from_directory, const char* from, int to_directory, const char* to) __asm__("renameat");
int dying_unlink(const char* path) __asm__("unlink");
int dying_unlinkat(int directory, const char* path, int flags) __asm__("unlinkat");

int dying_rename(const char* from, const char* to) {
    step(AT_FDCWD, from);
    return pass_on("rename", from, to);
}

int dying_renameat(int from_directory, const char* from, int to_directory, const char* to) {
    step(from_directory, from);
    return pass_on("renameat", from_directory, from, to_directory, to);
}

int dying_unlink(const char* path) {
    step(AT_FDCWD, path);
    return pass_on("unlink", path);
}

int dying_unlinkat(int directory, const char* path, int flags) {
    step(directory, path);
    return pass_on("unlinkat", directory, path, flags);
}
