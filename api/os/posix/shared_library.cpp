#include "api/os/shared_library.h"

#include <dlfcn.h>

namespace holdfast {

Result<SharedLibrary> SharedLibrary::open(const std::string& name) {
    if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return SharedLibrary(handle);
    const std::string message = dlerror();
    const bool absent = message.starts_with(name + ":") && message.ends_with("No such file or directory");
    return Failure(absent ? Error{name + " was not found", ErrorKind::not_found} : Error{message});
}

void* SharedLibrary::symbol(const char* name) const {
    return dlsym(handle_, name);
}

}  // namespace holdfast
