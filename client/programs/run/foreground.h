// Our duties as the terminal's foreground process: waiting, signals and job control, and messages.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/os/exit_status.h"
#include "client/io/loop/loop.h"

namespace holdfast::run {

// Thrown by a wait when the user ends us while there is no program to pass the signal to.
struct Interrupted {
    ExitStatus status;
};

class Foreground {
public:
    using Forward = std::function<void(int signal, bool may_be_resized)>;  // the terminal

    Foreground();
    Foreground(const Foreground&) = delete;
    Foreground& operator=(const Foreground&) = delete;

    Loop& loop() { return loop_; }

    // Runs the loop until the condition holds or the limit has passed.
    void wait(const std::function<bool()>& condition, std::optional<Seconds> limit = std::nullopt);

    void forward_signals(Forward forward) { forward_ = std::move(forward); }  // or, if empty, cease to
    void before_suspension(std::function<void()> action) { before_suspension_ = std::move(action); }  // by Ctrl-Z
    bool asked_to_stop() const;
    MonoTime continued() const { return continued_; }  // after Ctrl-Z

private:
    void take(int signal);

    Loop loop_;
    std::vector<Watch> signals_;
    Forward forward_;
    std::function<void()> before_suspension_;
    std::optional<ExitStatus> interrupted_;
    bool terminated_ = false;
    std::optional<MonoTime> stop_requested_;
    MonoTime continued_;
};

// One line on stderr.
void say(const std::string& text);

}  // namespace holdfast::run
