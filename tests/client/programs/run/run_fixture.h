// The real command line on a machine with fake cards.
#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "tests/apps/app_events.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

namespace holdfast::test {

class Runs : public testing::Test {
protected:
    // A shell command in which `holdfast` and `test-app` are on the PATH. It runs in `machine`.
    Command shell(const std::string& script) const;

    std::unique_ptr<Child> start(const std::string& arguments) const;  // of holdfast run
    Ended run(const std::string& arguments) const { return start(arguments)->wait(); }

    std::vector<AppEvent> events(std::string_view what) const { return read_app_events(machine / "events", what); }
    AppEvent wait_for_event(std::string_view what, std::size_t count = 1) const;
    void wait_for_file(const std::string& name) const;
    static void wait_for_text(const Child& child, const std::string& text);  // on its stderr

    static constexpr const char* cuda_app = " -- test-app --alone --card zero --steps 4 --checkpoint-every 2 ";

    TempDir machine;
    FakeGpus gpus;
    std::map<std::string, std::string> environment;
};

}  // namespace holdfast::test
