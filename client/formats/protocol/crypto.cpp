// BOINC's signatures on OpenSSL: PKCS#1 v1.5 over the hex digits of an MD5, with no DigestInfo.
#include "client/formats/protocol/crypto.h"

#include <fmt/format.h>
#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "api/base/text.h"

namespace holdfast {
namespace {

using Bytes = std::vector<unsigned char>;
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int key_bits = 1024;
constexpr int whole = key_bits / 8;

// A key's text holds these numbers, big-endian, in this order. A public key ends after the second.
struct Field {
    const char* name;
    int bytes;
};
constexpr std::array<Field, 8> private_fields{{
    {OSSL_PKEY_PARAM_RSA_N, whole},
    {OSSL_PKEY_PARAM_RSA_E, whole},
    {OSSL_PKEY_PARAM_RSA_D, whole},
    {OSSL_PKEY_PARAM_RSA_FACTOR1, whole / 2},
    {OSSL_PKEY_PARAM_RSA_FACTOR2, whole / 2},
    {OSSL_PKEY_PARAM_RSA_EXPONENT1, whole / 2},
    {OSSL_PKEY_PARAM_RSA_EXPONENT2, whole / 2},
    {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, whole / 2},
}};
constexpr std::span<const Field> public_fields(private_fields.data(), 2);

// libcurl's TLS shares this thread's error queue, and would take our entries for its own.
Failure refuse(std::string message) {
    ERR_clear_error();
    return Failure(Error{std::move(message)});
}

const unsigned char* as_bytes(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

std::string to_hex(std::span<const unsigned char> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string to_hex_lines(std::span<const unsigned char> bytes) {
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 32) text += to_hex(bytes.subspan(at, 32)) + '\n';
    return text + '.';
}

std::optional<Bytes> from_hex_lines(std::string_view text) {
    Bytes bytes;
    for (text = trim(text); !text.empty() && text != "."; text = trim(text.substr(2))) {
        unsigned char byte = 0;
        if (text.size() < 2) return {};
        const std::array<char, 2> digits{text[0], text[1]};
        if (std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2) return {};
        bytes.push_back(byte);
    }
    return bytes;
}

Result<Owned<EVP_PKEY>> read_key(std::string_view text, std::span<const Field> fields) {
    text = trim(text);
    const std::size_t line_end = text.find('\n');
    const auto bytes = line_end == std::string_view::npos ? std::nullopt : from_hex_lines(text.substr(line_end));
    std::size_t size = 0;
    for (const Field& field : fields) size += field.bytes;
    if (!bytes || bytes->size() != size || !parse_integer(text.substr(0, line_end))) {
        return refuse("the key is not in BOINC's format");
    }
    const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
    std::vector<Owned<BIGNUM>> numbers;
    const unsigned char* at = bytes->data();
    for (const Field& field : fields) {
        const auto& number = numbers.emplace_back(BN_bin2bn(at, field.bytes, nullptr), BN_clear_free);
        if (!builder || !number || !OSSL_PARAM_BLD_push_BN(builder.get(), field.name, number.get())) {
            return refuse("OpenSSL cannot load the key");
        }
        at += field.bytes;
    }
    if (BN_num_bytes(numbers[0].get()) != whole || BN_num_bits(numbers[1].get()) < 2) {
        return refuse("the key is not a 1024-bit RSA key");
    }
    const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
    const int parts = fields.size() == public_fields.size() ? EVP_PKEY_PUBLIC_KEY : EVP_PKEY_KEYPAIR;
    EVP_PKEY* key = nullptr;
    if (!parameters || EVP_PKEY_fromdata_init(context.get()) <= 0 ||
        EVP_PKEY_fromdata(context.get(), &key, parts, parameters.get()) <= 0) {
        return refuse("OpenSSL cannot load the key");
    }
    return Owned<EVP_PKEY>(key, EVP_PKEY_free);
}

Result<std::string> write_key(const EVP_PKEY& key, std::span<const Field> fields) {
    Bytes bytes;
    for (const Field& field : fields) {
        BIGNUM* raw = nullptr;
        EVP_PKEY_get_bn_param(&key, field.name, &raw);
        const Owned<BIGNUM> number(raw, BN_clear_free);
        const std::size_t at = bytes.size();
        bytes.resize(at + field.bytes);
        if (!number || BN_bn2binpad(number.get(), &bytes[at], field.bytes) < 0) {
            return refuse("OpenSSL cannot export the key");
        }
    }
    return fmt::format("{}\n{}", key_bits, to_hex_lines(bytes));
}

// With no digest set, OpenSSL pads the bytes as they are, which is BOINC's scheme.
Owned<EVP_PKEY_CTX> prepare(EVP_PKEY& key, int (*start)(EVP_PKEY_CTX*)) {
    Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, &key, nullptr), EVP_PKEY_CTX_free);
    if (start(context.get()) <= 0 || EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_PADDING) <= 0)
        context.reset();
    return context;
}

}  // namespace

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    if (!context_ || !EVP_DigestInit_ex(context_.get(), EVP_md5(), nullptr)) {
        throw std::runtime_error("OpenSSL offers no MD5 here, and BOINC's protocols need it");
    }
}

void Md5::update(std::string_view bytes) {
    if (!EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size())) throw std::runtime_error("OpenSSL's MD5 failed");
}

std::string Md5::finish() {
    std::array<unsigned char, 16> digest{};
    if (!EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr)) throw std::runtime_error("OpenSSL's MD5 failed");
    return to_hex(digest);
}

std::string md5_hex(std::string_view bytes) {
    Md5 md5;
    md5.update(bytes);
    return md5.finish();
}

Status check_public_key(std::string_view public_key) {
    const auto key = read_key(public_key, public_fields);
    return key ? Status() : fail(key);
}

Status check_signature(std::string_view md5, std::string_view signature, std::string_view public_key) {
    if (trim(signature).empty()) return fail("there is no signature");
    if (trim(public_key).empty()) return fail("there is no key to check the signature with");
    const auto key = read_key(public_key, public_fields);
    if (!key) return fail(key);
    const auto bytes = from_hex_lines(signature);
    if (!bytes || bytes->size() != whole) return fail("the signature is not in BOINC's format");
    const auto context = prepare(**key, EVP_PKEY_verify_init);
    if (!context || EVP_PKEY_verify(context.get(), bytes->data(), bytes->size(), as_bytes(md5), md5.size()) != 1) {
        return refuse("the signature does not match the content and the project's key");
    }
    return {};
}

Result<std::string> sign(std::string_view md5, std::string_view private_key) {
    const auto key = read_key(private_key, private_fields);
    if (!key) return fail(key);
    const auto context = prepare(**key, EVP_PKEY_sign_init);
    Bytes signature(whole);
    std::size_t size = signature.size();
    if (!context || EVP_PKEY_sign(context.get(), signature.data(), &size, as_bytes(md5), md5.size()) != 1) {
        return refuse("OpenSSL cannot sign with the key");
    }
    return to_hex_lines(signature);
}

Result<KeyPair> generate_key_pair() {
    const Owned<EVP_PKEY> key(EVP_RSA_gen(key_bits), EVP_PKEY_free);
    if (!key) return refuse("OpenSSL cannot make an RSA key");
    auto public_key = write_key(*key, public_fields);
    if (!public_key) return fail(public_key);
    auto private_key = write_key(*key, private_fields);
    if (!private_key) return fail(private_key);
    return KeyPair{std::move(*public_key), std::move(*private_key)};
}

Result<std::string> random_hex(std::size_t bytes) {
    Bytes random(bytes);
    if (RAND_bytes(random.data(), static_cast<int>(bytes)) != 1) return refuse("the system gives no random numbers");
    return to_hex(random);
}

}  // namespace holdfast
