// Listening for connections, and the IP addresses that they come from.
#pragma once

#include "api/os/socket.h"
#include "client/io/loop/loop.h"

struct evconnlistener;

namespace holdfast {

// The address is numeric, of either family. Port 0 is any that is free. Nothing is accepted yet.
Result<Fd> listen_tcp(Loop& loop, const std::string& address, int port);
Result<Fd> listen_loopback(int port);

bool is_ip_address(const std::string& text);  // of either family

enum class NameLookup { no, yes };  // a look-up can take seconds
std::vector<std::string> ipv4_addresses_of(const std::string& host, NameLookup lookup);

// Accepts one connection in each turn of the loop, so that a flood of them cannot hold it up.
class Listener {
public:
    using Accepted = std::function<void(Fd socket, const std::string& ipv4_address)>;  // empty for other families

    Listener(Loop& loop, Accepted accepted);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    Status accept_on(Fd listening);

private:
    void pause(Seconds duration);

    Loop& loop_;
    Accepted accepted_;
    std::unique_ptr<evconnlistener, void (*)(evconnlistener*)> listener_;
    Watch resume_;
};

}  // namespace holdfast
