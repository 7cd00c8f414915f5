// Admits peers, and keeps what they can cost within bounds.
#include "client/rpc/guirpc/server.h"

#include <algorithm>
#include <map>
#include <optional>

#include "api/base/text.h"
#include "client/io/loop/worker.h"
#include "client/io/socket/listener.h"
#include "client/rpc/guirpc/call.h"
#include "client/rpc/guirpc/connection.h"

namespace holdfast::guirpc {
namespace {

constexpr std::size_t max_connections = 64;
constexpr std::size_t max_look_ups = 8;
constexpr std::size_t max_queued_bytes = std::size_t{64} << 20;

// The names and addresses in remote_hosts.cfg; none if it cannot be read.
std::vector<std::string> remote_hosts(SettingsAccess& files) {
    const std::string text = files.read("remote_hosts.cfg").value_or("");
    std::vector<std::string> hosts;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view host = trim(line);
        if (!host.empty() && host[0] != '#' && host[0] != ';') hosts.emplace_back(host);
    }
    return hosts;
}

// Addresses come first, so that they do not wait for a name server.
bool is_listed(const std::string& peer, const std::vector<std::string>& hosts) {
    for (const NameLookup lookup : {NameLookup::no, NameLookup::yes}) {
        for (const std::string& host : hosts) {
            if (std::ranges::count(ipv4_addresses_of(host, lookup), peer) > 0) return true;
        }
    }
    return false;
}

class Server final : public GuiRpcServer {
public:
    Server(Loop& loop, Backend backend, GuiRpcOptions options)
        : loop_(loop),
          backend_(std::move(backend)),
          options_(std::move(options)),
          listener_(loop, [this](Fd socket, const std::string& peer) { check_address(std::move(socket), peer); }) {}
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() override {
        if (!socket_file_.empty()) (void)remove_file(socket_file_);
    }

    // IPv4 only, as the stock front ends expect.
    Status listen() {
        const Path file = options_.data_directory / "boinc_socket";
        const bool remote = options_.allow_remote || !remote_hosts(backend_.files).empty();
        Result<Fd> socket = options_.unix_socket ? listen_unix(file, std::nullopt)
                                                 : listen_tcp(loop_, remote ? "0.0.0.0" : "127.0.0.1", options_.port);
        if (!socket) {
            const std::string place = options_.unix_socket ? to_utf8(file) : fmt::format("port {}", options_.port);
            return fail_system(socket.error(), "cannot listen for managers on " + place);
        }
        if (options_.unix_socket) {
            socket_file_ = file;
        } else {
            port_ = port_of(*socket);
        }
        return listener_.accept_on(std::move(*socket));
    }

    int port() const override { return port_; }

private:
    void check_address(Fd socket, const std::string& peer) {
        const bool local = options_.unix_socket || peer == "127.0.0.1";
        if (local || options_.allow_remote) return admit(std::move(socket), local);
        if (look_ups_ >= max_look_ups) return;
        ++look_ups_;
        if (!resolver_) resolver_.emplace(loop_);
        resolver_->run([peer, hosts = remote_hosts(backend_.files)] { return is_listed(peer, hosts); },
                       [this, waiting = std::make_shared<Fd>(std::move(socket))](bool listed) {
                           --look_ups_;
                           if (listed) admit(std::move(*waiting), false);
                       });
    }

    void admit(Fd socket, bool local) {
        // Peers that have not logged in make room, so that they cannot lock the owner out.
        if (connections_.size() >= max_connections &&
            !drop_least_recent([](const Connection& each) { return !each.logged_in(); })) {
            return;
        }
        const std::uint64_t id = ++last_id_;
        const auto added =
            connections_.try_emplace(id, loop_, std::move(socket), Session(backend_, options_.password, local),
                                     [this, id] { connection_changed(id); });
        added.first->second.start();
    }

    void connection_changed(std::uint64_t id) {
        const Connection& changed = connections_.at(id);
        if (changed.ended()) {
            connections_.erase(id);
            return;
        }
        const auto other_with_queue = [&](const Connection& each) {
            return &each != &changed && each.queued_bytes() > 0;
        };
        while (queued_bytes() > max_queued_bytes && drop_least_recent(other_with_queue)) {
        }
    }

    std::size_t queued_bytes() const {
        std::size_t total = 0;
        for (const auto& [id, connection] : connections_) total += connection.queued_bytes();
        return total;
    }

    bool drop_least_recent(const std::function<bool(const Connection&)>& eligible) {
        auto oldest = connections_.end();
        for (auto each = connections_.begin(); each != connections_.end(); ++each) {
            const bool older =
                oldest == connections_.end() || each->second.last_active() < oldest->second.last_active();
            if (older && eligible(each->second)) oldest = each;
        }
        if (oldest == connections_.end()) return false;
        connections_.erase(oldest);
        return true;
    }

    Loop& loop_;
    Backend backend_;
    GuiRpcOptions options_;
    Listener listener_;
    Path socket_file_;
    int port_ = 0;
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
    auto server = std::make_unique<guirpc::Server>(
        loop, guirpc::Backend{control, services, files, to_utf8(options.data_directory)}, options);
    if (const Status listening = server->listen(); !listening) return fail(listening);
    return server;
}

}  // namespace holdfast
