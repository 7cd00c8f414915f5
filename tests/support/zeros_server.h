// Serves one long file of zeros over HTTP on loopback, once, from a thread of its own.
#pragma once

#include <string>
#include <thread>

#include "api/os/files.h"

namespace holdfast::test {

class ZerosServer {
public:
    explicit ZerosServer(int mebibytes);
    ZerosServer(const ZerosServer&) = delete;
    ZerosServer& operator=(const ZerosServer&) = delete;
    ~ZerosServer();

    const std::string& url() const { return url_; }

private:
    Fd listener_;
    std::string url_;
    std::jthread thread_;
};

}  // namespace holdfast::test
