// BOINC's GUI RPC, through which stock managers watch and control the client.
#pragma once

#include <memory>
#include <string>

#include "api/os/files.h"

namespace holdfast {

class Control;
class Loop;
class Services;
class SettingsAccess;

struct GuiRpcOptions {
    Path data_directory;
    std::string password;
    int port = 31416;           // 0: any that is free
    bool unix_socket = false;   // boinc_socket in the data directory, in place of TCP
    bool allow_remote = false;  // admit every address, and not only those in remote_hosts.cfg
};

// Serves while it lives.
class GuiRpcServer {
public:
    virtual ~GuiRpcServer() = default;

    virtual int port() const = 0;  // 0 on a Unix socket
};

Result<std::unique_ptr<GuiRpcServer>> serve_gui_rpc(Loop& loop, Control& control, Services& services,
                                                    SettingsAccess& files, const GuiRpcOptions& options);

}  // namespace holdfast
