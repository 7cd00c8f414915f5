#include "client/task/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "api/base/text.h"

namespace holdfast {
namespace {

// Each would lead a program to the user's own folders, or share compiled kernels between projects.
constexpr const char* personal_names[] = {"XDG_CONFIG_HOME",
                                          "XDG_DATA_HOME",
                                          "XDG_STATE_HOME",
                                          "XDG_RUNTIME_DIR",
                                          "POCL_CACHE_DIR",
                                          "CUDA_CACHE_PATH",
                                          "TMP",
                                          "TEMP"};
constexpr std::string_view secret_words[] = {"password", "passwd", "pass", "passphrase", "secret",     "token",
                                             "key",      "apikey", "auth", "credential", "credentials"};

bool has_password(std::string_view address) {
    if (const std::size_t scheme = address.find("://"); scheme != std::string_view::npos)
        address.remove_prefix(scheme + 3);
    address = address.substr(0, address.find('/'));
    return contains(address, "@") && address.find(':') < address.rfind('@');
}

bool looks_secret(std::string_view name, std::string_view value) {
    const std::string lower = to_lower(name);
    const std::vector<std::string_view> words = split(lower, '_');
    return lower.ends_with("password") || has_password(value) ||
           std::find_first_of(words.begin(), words.end(), std::begin(secret_words), std::end(secret_words)) !=
               words.end();
}

}  // namespace

void forget_personal_variables() {
    std::vector<std::string> names(std::begin(personal_names), std::end(personal_names));
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::size_t mark = text.find('=');
        if (mark != std::string_view::npos && looks_secret(text.substr(0, mark), text.substr(mark + 1)))
            names.emplace_back(text.substr(0, mark));
    }
    for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace holdfast
