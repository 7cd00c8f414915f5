// MD5 and RSA as BOINC uses them. Digests are 32 lower-case hex digits; keys and signatures are BOINC's hex text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/base/result.h"

struct evp_md_ctx_st;

namespace holdfast {

// Throws std::runtime_error if OpenSSL has no MD5, without which no project can be used.
class Md5 {
public:
    Md5();

    void update(std::string_view bytes);
    std::string finish();  // once

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string md5_hex(std::string_view bytes);

Status check_public_key(std::string_view public_key);

// A signature covers the MD5 of the content, so a large file need not be in memory.
Status check_signature(std::string_view md5, std::string_view signature, std::string_view public_key);
Result<std::string> sign(std::string_view md5, std::string_view private_key);

// In the formats of BOINC's crypt_prog, ends trimmed. The protocol fixes the size at 1024 bits.
struct KeyPair {
    std::string public_key;
    std::string private_key;
};

Result<KeyPair> generate_key_pair();

// Twice as many hex digits as `bytes`, fit for secrets.
Result<std::string> random_hex(std::size_t bytes);

}  // namespace holdfast
