// Signals, for code in posix/ and linux/ folders.
#pragma once

#include <csignal>
#include <initializer_list>

namespace holdfast {

inline bool is_stop_signal(int number) {
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

sigset_t signal_set(std::initializer_list<int> numbers);
bool is_signal_ignored(int number);  // as SIGHUP is under nohup
void raise_with_default_action(int number);

}  // namespace holdfast
