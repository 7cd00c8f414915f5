#include "client/programs/probe/library.h"

#include <dlfcn.h>

#include <charconv>

namespace holdfast::probe {

Result<Library> Library::open(const std::string& name) {
    if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return Library(handle);
    const std::string message = dlerror();
    const bool absent = message.starts_with(name + ":") && message.ends_with("No such file or directory");
    return Failure(absent ? Error{name + " was not found", ErrorKind::not_found} : Error{message});
}

void* Library::symbol(const char* name) const {
    return dlsym(handle_, name);
}

std::string uuid_text(const UuidBytes& bytes) {
    if (bytes == UuidBytes{}) return {};
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    }
    return text;
}

std::string pci_text(unsigned domain, unsigned bus, unsigned device, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

std::string pci_text(std::string_view driver_spelling) {
    std::array<unsigned, 4> parts{};
    const char* at = driver_spelling.data();
    const char* const end = at + driver_spelling.size();
    for (unsigned& part : parts) {
        const auto [next, error] = std::from_chars(at, end, part, 16);
        if (error != std::errc()) return {};
        at = next == end ? end : next + 1;
    }
    return pci_text(parts[0], parts[1], parts[2], parts[3]);
}

}  // namespace holdfast::probe
