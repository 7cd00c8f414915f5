// Passwords and tokens.
#pragma once

#include <string>
#include <string_view>

namespace holdfast {

// Compares in constant time.
bool same_secret(std::string_view guess, std::string_view secret);

// From the bytes of a gui_rpc_auth.cfg, as the stock client reads it.
std::string password_in(std::string_view bytes);

}  // namespace holdfast
