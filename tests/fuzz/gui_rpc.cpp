// GUI RPC: the requests of one connection, each ended by the byte 3, from the owner and from a stranger.
#include "api/base/text.h"
#include "client/rpc/guirpc/call.h"
#include "client/rpc/guirpc/session.h"
#include "tests/client/rpc/guirpc/fake_files.h"
#include "tests/fuzz/target.h"
#include "tests/support/fake_control.h"
#include "tests/support/fake_services.h"

namespace holdfast::fuzz {
namespace {

class Client {
public:
    Client() {
        const Project& project = control.add_project("https://alpha.example/", "Alpha & <Ω>");
        control.add_task(control.add_version(project, {.key = {"sieve", "linux", 100, "cuda"}}), "task_0");
        control.add_file(project, {.name = "input"}, FileState::absent);
        control.add_message(Severity{}, "Alpha", "A <message> ]]>");
        services.board.push_back({.number = 1, .title = "News", .text = "A <notice>"});
        services.listed = std::vector<ListedProject>{{.name = "Beta", .url = "https://beta.example/"}};
    }

    // Gives the replies.
    std::string converse(std::string_view requests, const std::string& password) {
        std::string replies;
        const auto take = [&](const std::string& reply) {
            require_well_formed(reply);
            require(!contains(reply, "\x03"), "only the end of a reply ends it", reply);
            replies += reply;
        };
        guirpc::Backend backend{control, services, files, "/data"};
        guirpc::Session session(backend, password, false);
        session.send_late_replies_to(take);
        for (const std::string_view request : split(requests, '\x03')) {
            const guirpc::Answer answer = session.answer(request);
            if (!answer.text.empty()) take(answer.text);
            settle();
            if (answer.last) break;
        }
        return replies;
    }

    Loop loop;
    test::FakeControl control;
    test::FakeServices services{loop};
    test::FakeFiles files;

private:
    void settle() {
        loop.defer([this] { loop.stop(); });
        loop.run();
    }
};

}  // namespace

void try_input(std::string_view bytes) {
    Client client;
    const std::string told = client.converse(bytes, "correct-horse");
    require(client.control.commands.empty() && client.services.asked.empty() && client.files.texts.empty(),
            "a stranger changes nothing");
    require(!contains(told, "alpha.example") && !contains(told, "<authorized"), "a stranger learns nothing", told);
    client.converse(bytes, "");
    for (const auto& [name, text] : client.files.texts)
        require(!contains(name, "..") && !name.starts_with('/'), "files stay in the data directory", name);
}

}  // namespace holdfast::fuzz
