// What /proc tells of a process, its descendants and their sockets.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/base/time.h"

namespace holdfast {

struct ProcessStat {
    int parent = 0;
    Seconds own_cpu{};
    Seconds reaped_cpu{};  // of the children that it has waited for
    double resident_bytes = 0;
    double virtual_bytes = 0;
    bool stopped = false;
};

std::optional<ProcessStat> read_process_stat(int pid);

// A line of /proc/PID/status, without its name; empty if there is none.
std::string read_process_status(int pid, std::string_view name);

// What each of its descriptors names, such as "/dev/null" or "socket:[123]", by number.
std::map<int, std::string> descriptors_of(int pid);

// Root in a container may not look into another user's process. While this lives, the thread has that fsuid.
class AsOwnerOf {
public:
    explicit AsOwnerOf(int pid);
    AsOwnerOf(const AsOwnerOf&) = delete;
    AsOwnerOf& operator=(const AsOwnerOf&) = delete;
    ~AsOwnerOf();

private:
    bool changed_ = false;
};

std::vector<int> all_processes();

// Parents before their children.
std::vector<int> descendants_of(int pid);

// The same by reading all of /proc, which kernels built without lists of children need.
std::vector<int> descendants_by_scan(int pid);

struct UnixSocket {
    std::string name;  // an abstract one has @ for each zero byte
    std::string inode;
    bool listening = false;
};

std::vector<UnixSocket> unix_sockets();  // the named ones of this network namespace

}  // namespace holdfast
