// Proxies and certificates, on loopback. 127.0.0.2 stands for a distant host, since 127.0.0.1 is never proxied.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>

#include "client/adapters/net/http.h"
#include "client/adapters/net/web_rpc.h"
#include "client/io/loop/worker.h"
#include "tests/client/adapters/net/web_server.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast {
namespace {

using test::http_reply;
using testing::HasSubstr;
using testing::StartsWith;

std::string config_reply() {
    return http_reply(200, "<project_config><name>Far</name></project_config>");
}

class Routes : public testing::Test {
protected:
    Routes() {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* const general = reinterpret_cast<sockaddr*>(&address);
        EXPECT_EQ(bind(listener.get(), general, size) | listen(listener.get(), 4) |
                      getsockname(listener.get(), general, &size),
                  0);
        port = ntohs(address.sin_port);
        web_rpc->set_route({});
    }

    OrRefusal<ProjectConfig> fetch(const std::string& url) {
        std::optional<OrRefusal<ProjectConfig>> result;
        web_rpc->fetch_project_config(url, [&](auto value) { result = std::move(value); });
        while (!result || serving) loop.run_once();
        return *result;
    }

    // Talks to the next peer on another thread. What `talk` gives ends up in `heard`.
    void serve_once(const std::function<std::string(int)>& talk) {
        serving = true;
        thread.run([talk, fd = listener.get()] { return talk(Fd(accept(fd, nullptr, nullptr)).get()); },
                   [this](std::string text) {
                       heard = std::move(text);
                       serving = false;
                   });
    }

    OrRefusal<ProjectConfig> fetch_over_tls(const std::string& reply) {
        serve_once([&](int peer) {
            const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
            SSL_CTX_use_certificate_file(context.get(), (data / "certificate").c_str(), SSL_FILETYPE_PEM);
            SSL_CTX_use_PrivateKey_file(context.get(), (data / "key").c_str(), SSL_FILETYPE_PEM);
            const std::unique_ptr<SSL, void (*)(SSL*)> link(SSL_new(context.get()), SSL_free);
            SSL_set_fd(link.get(), peer);
            std::array<char, 4096> request{};
            if (SSL_accept(link.get()) == 1 && SSL_read(link.get(), request.data(), request.size() - 1) > 0) {
                SSL_write(link.get(), reply.data(), static_cast<int>(reply.size()));
            }
            return std::string(request.data());
        });
        return fetch(fmt::format("https://127.0.0.1:{}/", port));
    }

    void make_certificate(const std::string& address) const {
        const test::Ended made =
            test::run({{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:" + address, "-keyout", data / "key", "-out", data / "certificate"}});
        ASSERT_EQ(made.status, 0) << made.err;
    }
    void trust_certificate() const { test::spit(data / "ca-bundle.crt", test::slurp(data / "certificate")); }

    int web_port() const { return std::stoi(web.url("").substr(17)); }

    test::TempDir data;
    Loop loop;
    Worker thread{loop};
    test::WebServer web{loop};
    Http http{loop};
    std::unique_ptr<WebRpc> web_rpc = make_web_rpc(http, data.path());
    Fd listener{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    int port = 0;
    bool serving = false;
    std::string heard;
};

TEST_F(Routes, AnHttpProxyGetsTheRequestAndItsLoginWhenItAsks) {
    web_rpc->set_route({.proxy = {true, true, "127.0.0.1", web_port(), "zoe", "p:w"}, .language = "de_DE"});
    web.replies = {http_reply(407, "", "Proxy-Authenticate: Basic realm=\"r\"\r\n"), config_reply()};
    EXPECT_EQ(fetch(fmt::format("http://127.0.0.2:{}/", port)).value().name, "Far");
    EXPECT_THAT(web.requests.at(1).head,
                AllOf(StartsWith("GET http://127.0.0.2:"), HasSubstr("Proxy-Authorization: Basic em9lOnA6dw=="),
                      HasSubstr("Accept-Language: de-DE\r\n")));
    EXPECT_EQ(web_rpc->take_traffic().down, 49);
    EXPECT_EQ(web_rpc->take_traffic().down, 0);
}

TEST_F(Routes, LoopbackAndListedHostsBypassTheProxy) {
    web_rpc->set_route({.proxy = {.use_http_proxy = true,
                                  .http_server_name = "127.0.0.1",
                                  .http_server_port = web_port(),
                                  .no_proxy = "127.0.0.2"},
                        .http_1_0 = true});
    web.replies = {config_reply(), config_reply()};
    EXPECT_TRUE(fetch(web.url("")));
    EXPECT_THAT(web.requests.at(0).head, StartsWith("GET /get_project_config.php HTTP/1.0"));
    EXPECT_EQ(fetch(fmt::format("http://127.0.0.2:{}/", port)).error().code, refusal_code::unreachable);
    EXPECT_EQ(web.requests.size(), 1U);
}

TEST_F(Routes, ASocksProxyGetsTheLoginAndTheDestination) {
    using namespace std::string_literals;
    web_rpc->set_route({.proxy = {.use_socks_proxy = true,
                                  .socks_server_name = "127.0.0.1",
                                  .socks_server_port = port,
                                  .socks5_user_name = "zoe",
                                  .socks5_user_passwd = "secret"}});
    serve_once([](int peer) {
        std::string said;
        for (const std::string& answer : {"\5\2"s, "\1\0"s, "\5\0\0\1\0\0\0\0\0\0"s, config_reply()}) {
            std::array<char, 4096> buffer{};
            said.append(buffer.data(), std::max<ssize_t>(read(peer, buffer.data(), buffer.size()), 0));
            send(peer, answer.data(), answer.size(), MSG_NOSIGNAL);
        }
        return said;
    });
    EXPECT_EQ(fetch(fmt::format("http://127.0.0.2:{}/", port)).value().name, "Far");
    EXPECT_THAT(heard, AllOf(HasSubstr("\3zoe\6secret"), HasSubstr("\5\1\0\1\x7f\0\0\2"s), HasSubstr("GET /get_")));
}

TEST_F(Routes, HttpsNeedsATrustedCertificateForThatHost) {
    make_certificate("127.0.0.1");
    EXPECT_THAT(fetch_over_tls(config_reply()).error().message, HasSubstr("certificate"));
    EXPECT_EQ(heard, "");
    trust_certificate();
    EXPECT_EQ(fetch_over_tls(config_reply()).value().name, "Far");
}

TEST_F(Routes, ATrustedCertificateForAnotherHostIsRefused) {
    make_certificate("127.0.0.2");
    trust_certificate();
    EXPECT_THAT(fetch_over_tls(config_reply()).error().message, HasSubstr("subject name"));
    EXPECT_EQ(heard, "");
}

TEST_F(Routes, ASecretIsNotRedirectedToPlainHttp) {
    make_certificate("127.0.0.1");
    trust_certificate();
    web.replies = {config_reply()};
    EXPECT_FALSE(fetch_over_tls(http_reply(302, "", "Location: " + web.url("") + "\r\n")));
    EXPECT_THAT(heard, StartsWith("GET /"));
    EXPECT_TRUE(web.requests.empty());
}

}  // namespace
}  // namespace holdfast
