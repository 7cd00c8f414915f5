// Servers that send too much or pack it too well, and peers that crowd our own server.
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>
#include <zlib.h>

#include <csignal>

#include "api/os/socket.h"
#include "client/adapters/net/http.h"
#include "client/adapters/net/servers.h"
#include "client/adapters/net/web_rpc.h"
#include "client/io/http/connections.h"
#include "client/io/http/exchange.h"
#include "client/io/http/json.h"
#include "client/io/http/server.h"
#include "client/io/loop/worker.h"
#include "tests/client/adapters/net/web_server.h"
#include "tests/limits/cap.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;

constexpr const char* encoded = "Content-Encoding: gzip\r\n";

// One gzip stream of so many zeros, which takes a thousandth of their size. After a full flush every piece is the same.
std::string packed_zeros(std::size_t mebibytes) {
    std::string zeros(1 << 20, '\0');
    z_stream stream{};
    deflateInit2(&stream, 9, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    std::string piece(4096, '\0');
    stream.next_in = reinterpret_cast<Bytef*>(zeros.data());
    stream.avail_in = static_cast<uInt>(zeros.size());
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    const uLong of_piece = crc32(0, stream.next_in, stream.avail_in);
    deflate(&stream, Z_FULL_FLUSH);
    piece.resize(stream.total_out);
    deflateEnd(&stream);
    uLong checksum = 0;
    for (std::size_t i = 0; i < mebibytes; ++i) checksum = crc32_combine(checksum, of_piece, 1 << 20);
    std::string bytes =
        std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10) + repeated(piece, mebibytes) + std::string("\x03\0", 2);
    for (const std::uint64_t number : {std::uint64_t{checksum}, std::uint64_t{mebibytes << 20}}) {
        for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
    }
    return bytes;
}

struct Network {
    explicit Network(const std::string& reply) {
        std::signal(SIGPIPE, SIG_IGN);
        web.replies = {reply};
    }

    template <class T, class Start>
    T wait_for(Start start) {
        std::optional<T> result;
        start([&](T value) { result = std::move(value); });
        while (!result) loop.run_once();
        return std::move(*result);
    }

    std::string contact() {
        return wait_for<Result<SchedulerReply>>([&](auto done) { servers->contact(web.url("cgi"), {}, done); })
            .error()
            .message;
    }

    // What is left in the project's directory, and the error.
    std::string download(const FileSpec& spec) {
        const auto end =
            wait_for<TransferEnd>([&](auto done) { servers->download({FileId{1}, "p", spec, web.url("f")}, done); });
        std::uintmax_t bytes = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(data.path())) {
            if (entry.is_regular_file()) bytes += entry.file_size();
        }
        return fmt::format("{} bytes; {}", bytes, end.message);
    }

    TempDir data;
    Loop loop;
    Worker worker{loop};
    WebServer web{loop};
    Http http{loop};
    std::unique_ptr<Servers> servers = make_servers(loop, worker, http, data.path());
};

std::string download(const std::string& reply, const FileSpec& spec) {
    return within_mib(48, [&] { return Network(reply).download(spec); });
}

TEST(NetworkLimits, AReplyIsUnpackedOnlyUpToItsLimit) {
    const std::string reply = http_reply(200, packed_zeros(2048), encoded);
    EXPECT_EQ(within_mib(256, [&] { return Network(reply).contact(); }), "the reply is larger than 67108864 bytes");
    EXPECT_EQ(within_mib(48,
                         [&] {
                             Network network(reply);
                             const auto sites = make_web_rpc(network.http, network.data.path());
                             return network
                                 .wait_for<Result<std::vector<Notice>>>(
                                     [&](auto done) { sites->fetch_feed(network.web.url("rss"), done); })
                                 .error()
                                 .message;
                         }),
              "the reply is larger than 4194304 bytes");
}

TEST(NetworkLimits, HeadersHaveALimit) {
    const std::string reply = http_reply(200, "", repeated("X-Filler: " + std::string(1000, 'x') + "\r\n", 2000));
    EXPECT_EQ(within_mib(48, [&] { return Network(reply).contact(); }), "the reply's headers are larger than 256 KiB");
}

TEST(NetworkLimits, TenRedirectsAreFollowed) {
    const auto after = [](std::size_t redirects) {
        return within_mib(48, [&] {
            Network network(http_reply(200, "text"));
            network.web.replies.insert(network.web.replies.begin(), redirects, http_reply(302, "", "Location: /f\r\n"));
            return network.download({.name = "f"});
        });
    };
    EXPECT_EQ(after(10), "4 bytes; ");
    EXPECT_THAT(after(11), AllOf(HasSubstr("0 bytes; "), HasSubstr("10"), HasSubstr("redirects")));
}

TEST(NetworkLimits, AVastFileIsRefusedAtItsHeaders) {
    const std::string reply = "HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\nthe start";
    EXPECT_THAT(download(reply, {.name = "f"}), AllOf(HasSubstr("0 bytes; "), HasSubstr("64 GiB")));
}

TEST(NetworkLimits, AFileIsUnpackedOnlyUpToItsAnnouncedSize) {
    const std::string bomb = packed_zeros(32);
    const std::string refusal = "0 bytes; it is larger than the 1000 bytes announced";
    EXPECT_EQ(download(http_reply(200, bomb, encoded), {.name = "f", .bytes = 1000}), refusal);
    EXPECT_EQ(download(http_reply(200, bomb), {.name = "f", .download_gzipped = true, .bytes = 1000}), refusal);
}

TEST(NetworkLimits, AFileOfUnknownSizeMayBePackedOnlySoWell) {
    const auto refusal = AllOf(HasSubstr("0 bytes; no size was announced"), HasSubstr("more than 100 times its size"));
    EXPECT_THAT(download(http_reply(200, packed_zeros(100), encoded), {.name = "f"}), refusal);
    EXPECT_THAT(download(http_reply(200, packed_zeros(100)), {.name = "f", .download_gzipped = true}), refusal);
    EXPECT_EQ(download(http_reply(200, packed_zeros(2), encoded), {.name = "f"}), "2097152 bytes; ");
}

TEST(JsonLimits, DepthAndMembers) {
    const auto refusal = [](const std::string& text) {
        return within_mib(4, [&] { return http::Json::parse(text).error().message; });
    };
    EXPECT_EQ(refusal(std::string(1 << 20, '[')), "the JSON is nested more than 32 deep");
    EXPECT_EQ(refusal("{" + numbered("\"{}\":0,", 100'000) + "\"\":0}"),
              "an object in the JSON has more than 1000 members");
    EXPECT_TRUE(http::Json::parse("[" + repeated("{\"a\":\":\"},", 2000) + "0]"));
}

void must(const Status& status) {
    if (!status) throw std::runtime_error(status.error().message);
}

// GET /stream is answered without end, and anything else at once.
struct Site {
    Site() { must(server.accept_on(place / "socket", 0600)); }

    Fd connect(const std::string& path = "") {
        Fd peer = connect_unix(place / "socket").value();
        if (!path.empty()) must(write_all(peer, "GET " + path + " HTTP/1.1\r\n\r\n"));
        turn();
        return peer;
    }

    void turn() {
        loop.defer([] {});
        loop.run_once();
    }

    // The start of what comes next; empty once the server has hung up.
    std::string hear(const Fd& peer) {
        std::string bytes(4096, '\0');
        ssize_t count = 0;
        while ((count = ::recv(peer.get(), bytes.data(), bytes.size(), 0)) < 0 && errno == EAGAIN) turn();
        return bytes.substr(0, std::clamp<ssize_t>(count, 0, 12));
    }

    static bool is_dropped(const Fd& peer) {
        pollfd state{peer.get(), POLLRDHUP};
        return ::poll(&state, 1, 0) == 1;
    }

    TempDir place;
    Loop loop;
    std::shared_ptr<http::Exchange> stream;
    http::Server server{loop, 1000, [this](const http::Request& request) -> http::Reply {
                            if (!request.path_matches("stream")) return {.body = std::string(100'000, 'x')};
                            return {.later = [this](const auto& exchange) { (stream = exchange)->begin_stream({}); }};
                        }};
};

TEST(ServerLimits, ACrowdDisplacesTheQuietestButNoStream) {
    EXPECT_EQ(
        within_mib(16,
                   [] {
                       Site site;
                       const Fd follower = site.connect("/stream");
                       site.hear(follower);
                       std::vector<Fd> crowd(300);
                       for (Fd& peer : crowd) peer = site.connect();
                       const std::string answer = site.hear(site.connect("/"));
                       const auto kept = std::find_if_not(crowd.begin(), crowd.end(), Site::is_dropped);
                       return fmt::format("{}; kept {}, of them dropped {}; stream dropped {}", answer,
                                          crowd.end() - kept, std::count_if(kept, crowd.end(), Site::is_dropped),
                                          Site::is_dropped(follower));
                   }),
        fmt::format("HTTP/1.1 200; kept {}, of them dropped 0; stream dropped false", http::most_connections - 2));
}

TEST(ServerLimits, APeerThatSendsWithoutEndIsDropped) {
    for (const auto& [head, piece] : {std::pair{"", "GET / HTTP/1.1\r\n\r\n"},  // and reads no reply
                                      {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "0000"},
                                      {"GET / HTTP/1.1\r\n", "A: b\r\n"}}) {
        const std::string first = head;
        const std::string more = repeated(piece, 1000);
        EXPECT_EQ(
            within_mib(16,
                       [&] {
                           Site site;
                           const Fd peer = site.connect();
                           must(write_all(peer, first));
                           while (::send(peer.get(), more.data(), more.size(), MSG_NOSIGNAL) >= 0 || errno == EAGAIN)
                               site.turn();
                           return site.hear(site.connect("/"));
                       }),
            "HTTP/1.1 200")
            << piece;
    }
}

}  // namespace
}  // namespace holdfast::test
