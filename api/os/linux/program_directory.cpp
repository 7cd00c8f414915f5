// Where the running program is, by /proc.
#include "api/os/files.h"

namespace holdfast {

Path program_directory() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

}  // namespace holdfast
