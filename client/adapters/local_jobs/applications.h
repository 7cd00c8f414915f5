// The science applications that are installed beside this program or named by their paths, and their back ends.
#pragma once

#include "api/os/files.h"

namespace holdfast::local {

// Whether it names a program of the user's own.
bool is_path(std::string_view name);

// "pairsum" gives holdfast-pairsum, and the failure lists those that there are. An absolute path gives itself.
Result<Path> find_application(std::string_view name);

// What jobs, tasks and files are called after: "/src/My App.bin" gives "my_app_bin".
std::string short_name(std::string_view name);

// Whether the applications of this build have it. Empty stands for any.
Status check_backend(std::string_view backend);

}  // namespace holdfast::local
