#include "client/programs/daemon/background.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "api/os/posix/error.h"

namespace holdfast {
namespace {

constexpr std::string_view all_is_well = "\n";

[[noreturn]] void await_child(const Fd& child) {
    const std::string word = read_all(child).value_or("");
    if (word == all_is_well) ::_exit(0);
    fmt::print(stderr, "holdfastd: {}\n", word.empty() ? "it ended while starting; stderrdae.txt may say why" : word);
    ::_exit(1);
}

}  // namespace

Status Background::enter() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot go into the background");
    const Fd child(ends[0]);
    Fd parent(ends[1]);
    const pid_t pid = ::fork();
    if (pid < 0) return fail_errno("cannot go into the background");
    if (pid > 0) {
        parent.reset();
        await_child(child);
    }
    parent_ = std::move(parent);
    ::setsid();
    const auto nothing = open_file("/dev/null", Open::read | Open::write);
    if (!nothing) return fail(nothing);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing->get(), stream);
    return {};
}

void Background::tell(const Status& started) {
    if (parent_) (void)write_all(parent_, started ? all_is_well : started.error().message);  // it may have gone
    parent_.reset();
}

}  // namespace holdfast
