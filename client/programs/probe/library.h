// A driver's library, any of whose functions may be missing. It stays loaded until the process ends.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "api/base/result.h"

namespace holdfast::probe {

class Library {
public:
    static constexpr int missing = -1'000'000;  // what a call to a missing function returns

    // The error's kind is not_found if the library itself, and not one that it needs, is not installed.
    static Result<Library> open(const std::string& name);

    void* symbol(const char* name) const;
    const char* first_of(const char* newer, const char* older) const { return symbol(newer) ? newer : older; }

    // The arguments must have exactly the types that the function declares.
    template <class... Args>
    int call(const char* name, Args... args) const {
        void* function = symbol(name);
        return function ? reinterpret_cast<int (*)(Args...)>(function)(args...) : missing;
    }

private:
    explicit Library(void* handle) : handle_(handle) {}

    void* handle_;
};

using UuidBytes = std::array<unsigned char, 16>;

std::string uuid_text(const UuidBytes& bytes);  // 8-4-4-4-12; empty if all are zero
std::string pci_text(unsigned domain, unsigned bus, unsigned device, unsigned function);
std::string pci_text(std::string_view driver_spelling);  // empty if it is no address

}  // namespace holdfast::probe
