// Real processes for tests.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/base/time.h"
#include "api/os/files.h"

namespace holdfast::test {

struct Command {
    std::vector<std::string> words;
    std::map<std::string, std::string> environment;  // added to the test's own
    Path directory;                                  // empty: the test's own
};

struct Ended {
    int status = 0;  // as a shell gives it: the exit code, or 128 plus the signal
    std::string out;
    std::string err;
};

// A process that is killed, if it still runs, when the object goes.
class Child {
public:
    explicit Child(const Command& command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    int pid() const { return pid_; }
    bool running();
    void signal(int number);
    Ended wait();
    std::string out() const;  // so far
    std::string err() const;

private:
    void reap(int flags);

    Fd out_;
    Fd err_;
    int pid_ = -1;
    std::optional<int> status_;
};

Ended run(const Command& command);

// Waits until the condition holds. The limit only ends a test that has already failed.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Seconds limit = Seconds(120));

}  // namespace holdfast::test
