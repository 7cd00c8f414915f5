// The user that this process runs as.
#pragma once

#include <string>
#include <vector>

namespace holdfast {

unsigned current_user();  // as FileInfo gives a file's owner
bool is_superuser();

// While it lives, the whole process has that user's rights alone. It does nothing for anyone but the superuser.
class Impersonation {
public:
    // Throws std::system_error, which names `who`, rather than go on as root.
    Impersonation(unsigned user, unsigned group, const std::string& who);
    Impersonation(const Impersonation&) = delete;
    Impersonation& operator=(const Impersonation&) = delete;
    ~Impersonation();

private:
    bool changed_ = false;
    unsigned group_ = 0;
    std::vector<unsigned> groups_;
};

}  // namespace holdfast
