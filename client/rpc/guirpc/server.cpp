// Admits peers, and keeps what they can cost within bounds.
#include "client/rpc/guirpc/server.h"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <optional>

#include "client/io/loop/worker.h"
#include "client/rpc/guirpc/call.h"
#include "client/rpc/guirpc/connection.h"
#include "client/rpc/guirpc/listener.h"
#include "client/rpc/guirpc/remote_hosts.h"

namespace holdfast::guirpc {
namespace {

constexpr std::size_t max_connections = 64;
constexpr std::size_t max_look_ups = 8;
constexpr std::size_t max_held_bytes = std::size_t{64} << 20;

Path socket_path(const GuiRpcOptions& options) {
    return options.data_directory / "boinc_socket";
}

class Server final : public GuiRpcServer {
public:
    Server(Loop& loop, Backend backend, GuiRpcOptions options, Listener listener)
        : loop_(loop), backend_(std::move(backend)), options_(std::move(options)), listener_(std::move(listener)) {
        listen();
    }
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() override {
        if (options_.unix_socket) ::unlink(socket_path(options_).c_str());
    }

    int port() const override { return listener_.port; }

private:
    void listen() {
        watch_ = Watch::readable(loop_, listener_.socket.get(), [this] { accept(); });
    }

    void accept() {
        sockaddr_in peer{};
        socklen_t size = sizeof peer;
        Fd socket(
            ::accept4(listener_.socket.get(), reinterpret_cast<sockaddr*>(&peer), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
        if (!socket) {
            if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) return;
            // With no descriptor to spare, the listener would stay readable and the loop would spin.
            watch_ = Watch::timer(loop_, [this] { listen(); });
            return watch_.fire_after(Seconds(1));
        }
        const int yes = 1;
        if (!options_.unix_socket) ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        const bool local = options_.unix_socket || peer.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
        if (local || options_.allow_remote) return admit(std::move(socket), local);
        admit_if_listed(std::move(socket), peer.sin_addr);
    }

    void admit_if_listed(Fd socket, in_addr peer) {
        if (look_ups_ >= max_look_ups) return;
        ++look_ups_;
        if (!resolver_) resolver_.emplace(loop_);
        resolver_->run([peer, directory = options_.data_directory] { return is_listed(peer, directory); },
                       [this, waiting = std::make_shared<Fd>(std::move(socket))](bool listed) {
                           --look_ups_;
                           if (listed) admit(std::move(*waiting), false);
                       });
    }

    void admit(Fd socket, bool local) {
        // Strangers make room, so that they cannot lock the owner out.
        if (connections_.size() >= max_connections &&
            !drop_stalest([](const Connection& each) { return !each.logged_in(); })) {
            return;
        }
        const std::uint64_t id = ++last_id_;
        const auto added = connections_.try_emplace(
            id, loop_, std::move(socket), Session(backend_, options_.password, local), [this, id] { tidy(id); });
        added.first->second.start();
    }

    void tidy(std::uint64_t id) {
        const Connection& changed = connections_.at(id);
        if (changed.ended()) {
            connections_.erase(id);
            return;
        }
        const auto other_holder = [&](const Connection& each) { return &each != &changed && each.held_bytes() > 0; };
        while (held_bytes() > max_held_bytes && drop_stalest(other_holder)) {
        }
    }

    std::size_t held_bytes() const {
        std::size_t total = 0;
        for (const auto& [id, connection] : connections_) total += connection.held_bytes();
        return total;
    }

    bool drop_stalest(const std::function<bool(const Connection&)>& eligible) {
        auto stalest = connections_.end();
        for (auto each = connections_.begin(); each != connections_.end(); ++each) {
            const bool staler =
                stalest == connections_.end() || each->second.last_active() < stalest->second.last_active();
            if (staler && eligible(each->second)) stalest = each;
        }
        if (stalest == connections_.end()) return false;
        connections_.erase(stalest);
        return true;
    }

    Loop& loop_;
    Backend backend_;
    GuiRpcOptions options_;
    Listener listener_;
    Watch watch_;
    std::map<std::uint64_t, Connection> connections_;
    std::uint64_t last_id_ = 0;
    std::size_t look_ups_ = 0;
    std::optional<Worker> resolver_;  // made for the first remote peer
};

}  // namespace
}  // namespace holdfast::guirpc

namespace holdfast {

Result<std::unique_ptr<GuiRpcServer>> serve_gui_rpc(Loop& loop, Control& control, Services& services,
                                                    SettingsAccess& files, const GuiRpcOptions& options) {
    const bool remote = options.allow_remote || !guirpc::remote_hosts(options.data_directory).empty();
    auto listener = options.unix_socket ? guirpc::listen_on_file(guirpc::socket_path(options))
                                        : guirpc::listen_on_tcp(options.port, remote);
    if (!listener) return fail(listener);
    return std::make_unique<guirpc::Server>(loop, guirpc::Backend{control, services, files, options.data_directory},
                                            options, std::move(*listener));
}

}  // namespace holdfast
