// A library loaded at run time, any of whose functions may be missing. It stays loaded until the process ends.
#pragma once

#include <string>

#include "api/base/result.h"

namespace holdfast {

class SharedLibrary {
public:
    static constexpr int missing = -1'000'000;  // what a call to a missing function returns

    // The error's kind is not_found if the library itself, and not one that it needs, is not installed.
    static Result<SharedLibrary> open(const std::string& name);

    void* symbol(const char* name) const;
    const char* first_of(const char* newer, const char* older) const { return symbol(newer) ? newer : older; }

    // The arguments must have exactly the types that the function declares.
    template <class... Args>
    int call(const char* name, Args... args) const {
        void* function = symbol(name);
        return function ? reinterpret_cast<int (*)(Args...)>(function)(args...) : missing;
    }

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}

    void* handle_;
};

}  // namespace holdfast
