// The sequences by plain division, sharing no code with what is tested.
#pragma once

#include <gmpxx.h>

#include <cstdint>

namespace holdfast::test {

inline mpz_class modulus_of(std::uint32_t exponent) {
    return (mpz_class(1) << exponent) - 1;
}

inline mpz_class iterate(mpz_class value, std::uint32_t exponent, std::uint64_t count, int addend) {
    const mpz_class modulus = modulus_of(exponent);
    for (std::uint64_t i = 0; i < count; ++i) value = (value * value + addend + modulus) % modulus;
    return value;
}

inline mpz_class random_residue(std::uint32_t exponent, unsigned seed = 1) {
    gmp_randclass random(gmp_randinit_default);
    random.seed(seed);
    return random.get_z_range(modulus_of(exponent));
}

}  // namespace holdfast::test
