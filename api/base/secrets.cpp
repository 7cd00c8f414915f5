#include "api/base/secrets.h"

#include <openssl/crypto.h>

#include "api/base/text.h"

namespace holdfast {

bool same_secret(std::string_view guess, std::string_view secret) {
    const bool same_size = guess.size() == secret.size();
    return CRYPTO_memcmp((same_size ? guess : secret).data(), secret.data(), secret.size()) == 0 && same_size;
}

std::string password_in(std::string_view bytes) {
    constexpr std::size_t longest = 255;
    const std::string text = decode_text(bytes);
    return std::string(trim(text.substr(0, std::min(text.find('\n'), longest))));
}

}  // namespace holdfast
