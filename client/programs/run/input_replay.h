// Gives a restarted program the same input again: files are rewound, and what it read from a pipe is replayed.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast::run {

// Covers standard input and every other descriptor that we inherited for reading. A pipe loses only what the program
// really reads, so the rest stays for the next command of a script.
class InputReplay {
public:
    explicit InputReplay(const std::vector<std::string>& command);
    InputReplay(const InputReplay&) = delete;
    InputReplay& operator=(const InputReplay&) = delete;
    ~InputReplay();

    // Puts every input at its start. Gives the program's numbers for the pipes, and ours.
    Result<std::map<int, int>> begin_attempt();
    void end_attempt();

    Status check_repeatable() const;  // after an attempt

private:
    class RecordedPipe;

    std::map<int, std::int64_t> file_starts_;
    std::map<int, std::unique_ptr<RecordedPipe>> pipes_;
    std::string named_pipe_;  // among the arguments; the program opens it itself
};

}  // namespace holdfast::run
