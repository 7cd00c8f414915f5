#include "tests/client/programs/run/run_fixture.h"

#include <stdexcept>

#include "api/base/text.h"

namespace holdfast::test {

Command Runs::shell(const std::string& script) const {
    Command command{{"/bin/sh", "-c", script}, environment, machine.path()};
    command.environment.merge(gpus.environment());
    command.environment["HOLDFAST_LOCK_DIR"] = machine / "locks";
    command.environment[app_events_variable] = machine / "events";
    command.environment["PATH"] = fmt::format("{}:{}:/usr/bin:/bin", program("holdfast").parent_path().native(),
                                              test_program("test-app").parent_path().native());
    if (!environment.contains("CUDA_VISIBLE_DEVICES")) unsetenv("CUDA_VISIBLE_DEVICES");
    return command;
}

std::unique_ptr<Child> Runs::start(const std::string& arguments) const {
    return std::make_unique<Child>(shell("exec holdfast run " + arguments));
}

AppEvent Runs::wait_for_event(std::string_view what, std::size_t count) const {
    if (!eventually([&] { return events(what).size() >= count; })) throw std::runtime_error("no such event came");
    return events(what)[count - 1];
}

void Runs::wait_for_file(const std::string& name) const {
    if (!eventually([&] { return exists(machine / name); })) throw std::runtime_error(name + " did not appear");
}

void Runs::wait_for_text(const Child& child, const std::string& text) {
    if (!eventually([&] { return contains(child.err(), text); })) throw std::runtime_error("it said: " + child.err());
}

}  // namespace holdfast::test
