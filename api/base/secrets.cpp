#include "api/base/secrets.h"

#include "api/base/text.h"

namespace holdfast {

bool same_secret(std::string_view guess, std::string_view secret) {
    std::size_t difference = guess.size() ^ secret.size();
    for (std::size_t i = 0; i < secret.size(); ++i) {
        difference |= static_cast<unsigned char>(secret[i] ^ (i < guess.size() ? guess[i] : 0));
    }
    return difference == 0;
}

std::string password_in(std::string_view text) {
    constexpr std::size_t longest = 255;
    constexpr std::string_view byte_order_mark = "\uFEFF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    return std::string(trim(text.substr(0, text.find('\n')).substr(0, longest)));
}

}  // namespace holdfast
