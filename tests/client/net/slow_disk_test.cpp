// A download whose bytes are slow to store lets the loop turn, and loses none of them.
#include <gtest/gtest.h>

#include <thread>

#include "client/net/http.h"
#include "tests/client/net/web_server.h"
#include "tests/support/zeros_server.h"

namespace holdfast {
namespace {

class SlowDisk : public testing::Test {
protected:
    HttpReply fetch(const std::string& url) {
        int pieces = 0;
        const auto store = [&](std::string_view bytes) -> Status {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));  // the disk
            most_pieces_in_a_turn = std::max(most_pieces_in_a_turn, ++pieces);
            if (stored.size() + bytes.size() > room) return fail("the disk is full");
            stored += bytes;
            return {};
        };
        std::optional<HttpReply> reply;
        const auto call = http.start({.url = url, .on_bytes = store}, [&](HttpReply came) { reply = std::move(came); });
        while (!reply) {
            pieces = 0;
            loop.run_once();
        }
        return *reply;
    }

    Loop loop;
    Http http{loop};
    std::string stored;
    std::size_t room = SIZE_MAX;
    int most_pieces_in_a_turn = 0;
};

TEST_F(SlowDisk, AFastServerCannotHoldTheLoop) {
    const test::ZerosServer server(2);
    EXPECT_EQ(fetch(server.url()).error, "");
    EXPECT_EQ(stored.size(), 2U << 20);
    EXPECT_LE(most_pieces_in_a_turn, 8);
}

TEST_F(SlowDisk, ChunksArriveWholeAndInOrder) {
    test::WebServer web(loop);
    std::string sent;
    std::string reply = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    for (char letter = 'A'; letter <= 'z'; ++letter) {
        sent += std::string(0x800, letter);
        reply += "800\r\n" + std::string(0x800, letter) + "\r\n";
    }
    web.replies = {reply + "0\r\n\r\n"};
    EXPECT_EQ(fetch(web.url("f")).error, "");
    EXPECT_TRUE(stored == sent);
}

TEST_F(SlowDisk, AFailureEndsTheRequestWhicheverPieceMeetsIt) {
    for (std::size_t pieces = 1; pieces <= 6; ++pieces) {
        const test::ZerosServer server(2);
        stored.clear();
        room = pieces << 14;
        EXPECT_EQ(fetch(server.url()).error, "the disk is full") << pieces;
    }
}

}  // namespace
}  // namespace holdfast
