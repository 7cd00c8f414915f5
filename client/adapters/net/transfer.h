// One attempt to move one file.
#pragma once

#include <memory>

#include "client/adapters/net/http.h"
#include "client/adapters/net/project_files.h"
#include "client/core/ports/servers.h"

namespace holdfast {

class Worker;

// Destroying it cancels it, and its own `done` may do so. `done` is never called from the function that starts it.
class Transfer {
public:
    virtual ~Transfer() = default;

    virtual TransferProgress progress() const = 0;
};

std::shared_ptr<Transfer> start_download(Http& http, Worker& worker, const Download& order, const Path& data_directory,
                                         Callback<TransferEnd> done);
std::shared_ptr<Transfer> start_upload(Http& http, Worker& worker, const Upload& order, const Path& data_directory,
                                       Callback<TransferEnd> done);

}  // namespace holdfast
