// A GUI RPC server on a fake client that has one project and one GPU version.
#pragma once

#include <gtest/gtest.h>

#include "client/io/loop/loop.h"
#include "client/io/loop/worker.h"
#include "client/rpc/guirpc/server.h"
#include "tests/client/rpc/guirpc/fake_files.h"
#include "tests/support/fake_control.h"
#include "tests/support/fake_services.h"
#include "tests/support/places.h"

namespace holdfast::test {

class GuiRpcTest : public testing::Test {
protected:
    // Runs a peer's blocking code on another thread while this one serves.
    template <class Work>
    auto as_peer(Work work) {
        std::optional<decltype(work())> result;
        peer_thread.run(work, [&](auto value) { result = std::move(value); });
        while (!result) loop.run_once();
        return std::move(*result);
    }

    void restart() {
        server.reset();
        server = serve_gui_rpc(loop, control, services, files, options).value();
    }

    TempDir data;
    Loop loop;
    Worker peer_thread{loop};
    FakeControl control;
    FakeServices services{loop};
    FakeFiles files;
    Project& project = control.add_project("https://alpha.example/", "Alpha & <Ω>");
    AppVersion& version = control.add_version(
        project,
        {.key = {"sieve", "x86_64-pc-linux-gnu", 100, "cuda"}, .app_title = "Sieve", .usage = {0.1, "NVIDIA", 1}});
    GuiRpcOptions options{.data_directory = data.path(), .password = "correct-horse", .port = 0};
    std::unique_ptr<GuiRpcServer> server = serve_gui_rpc(loop, control, services, files, options).value();
};

}  // namespace holdfast::test
