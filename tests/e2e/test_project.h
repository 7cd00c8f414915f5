// A project on loopback whose work and faults a test chooses. It answers on a thread of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast::test {

// An application version, and some tasks for it. They are named APP_0, APP_1 and so on.
struct Batch {
    std::string app = "app";
    Path program;  // empty: test-app
    std::string command_line;
    int tasks = 1;
    std::string resource = "NVIDIA";  // or CPU, ATI, intel_gpu, opencl_cpu
    std::string plan_class = "cuda";
    double cards = 1;
    double card_memory_bytes = 0;
    std::string api_version = "7.20.5";  // empty: left out
    std::string input = "input\n";       // the content of "in"; the output is "out"
    std::string input_name = "in";       // in the slot, as is the next
    std::string output_name = "out";
    bool forged = false;  // signed by another key
    int most_held = 0;    // by the client at once; 0: no limit
};

struct TaskReport {
    int state = 0;
    int exit_status = 0;
    std::string stderr_text;
    std::string output;

    bool succeeded() const { return state == 5 && exit_status == 0; }
};

class TestProject {
public:
    // It may change a reply, and is called on the project's thread.
    using Editor = std::function<void(const std::string& path, std::string& reply)>;

    TestProject();
    ~TestProject();

    std::string url() const;

    // All of a batch goes out when work is next asked for its resource. A task that the client does not list is sent
    // again.
    void add(Batch batch);
    void make_more(int tasks);  // each batch ends so many after those that have been sent
    void edit_replies(Editor editor);

    std::map<std::string, TaskReport> reports() const;
    std::vector<std::string> scheduler_requests() const;
    std::vector<std::string> posted(const std::string& path) const;  // the bodies sent there, oldest first
    bool all_reported() const;

private:
    class Server;
    std::unique_ptr<Server> server_;
};

}  // namespace holdfast::test
