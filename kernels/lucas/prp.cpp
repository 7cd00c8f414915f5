// The probable-prime test to base 3, under Gerbicz's check.
//
// Let d be the product of the values x at the starts of all finished blocks of L squarings. At the end of a block,
// d x = 3 d^(2^L), and an error anywhere before breaks that.
#include <algorithm>
#include <cmath>

#include "kernels/lucas/tester.h"

namespace holdfast::kernels::lucas {
namespace {

// A check costs as much as a block.
constexpr std::uint64_t blocks_between_checks = 400;

// Checkpoints depend on this.
std::uint64_t block_for(std::uint64_t iterations) {
    return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(std::sqrt(static_cast<double>(iterations))), 1, 1000);
}

// 3^(M + 1) / 9
std::uint64_t fermat_res64(Number value, std::uint32_t exponent) {
    const Number modulus = mersenne(exponent);
    for (int i = 0; i < 8 && value % 9 != 0; ++i) value += modulus;
    return low_bits(value / 9);
}

class Prp final : public Tester {
public:
    Prp(const Task& task, Surroundings surroundings)
        : Tester(task, std::move(surroundings)), block_(block_for(task.iterations)) {}

private:
    State first_state() const override { return {0, reduced(3, task_.exponent), 1, reduced(3, task_.exponent)}; }
    std::uint64_t last_iteration() const override { return (task_.iterations + block_ - 1) / block_ * block_; }

    void load(const State& state) override {
        arithmetic_->set(Register::value, state.value);
        arithmetic_->set(Register::product, state.product);
        result_ = state.result;
        check_squarings_ = 0;
    }

    State read() override {
        return {iteration_, arithmetic_->get(Register::value), arithmetic_->get(Register::product), result_};
    }

    // Zeros would pass the check. Only 2^2 - 1 divides a power of 3.
    bool possible(const State& state) const override {
        return task_.exponent == 2 || (state.value != 0 && state.product != 0 && state.result != 0);
    }

    std::uint64_t proceed(std::uint64_t budget) override {
        const std::uint64_t unchecked = iteration_ - progress_.checked.iteration;
        const bool at_end = iteration_ == last_iteration();
        if (at_end && unchecked == 0) {
            conclude(judge());
            return 0;
        }
        if (iteration_ % block_ == 0) {
            if (at_end || unchecked >= blocks_between_checks * block_) return go_on_checking(budget);
            arithmetic_->multiply(Register::product, Register::value);
        }
        std::uint64_t count = std::min(budget, block_ - iteration_ % block_);
        if (iteration_ < task_.iterations) count = std::min(count, task_.iterations - iteration_);
        arithmetic_->square(Register::value, count, 0);
        iteration_ += count;
        if (iteration_ == task_.iterations) result_ = read_result();
        return count;
    }

    // No check covers the copy from the device, so it is made twice. A zero is caught as impossible.
    Number read_result() {
        const Number once = arithmetic_->get(Register::value);
        return once == arithmetic_->get(Register::value) ? once : Number(0);
    }

    std::uint64_t go_on_checking(std::uint64_t budget) {
        if (check_squarings_ == 0) arithmetic_->copy(Register::scratch, Register::product);
        const std::uint64_t count = std::min(budget, block_ - check_squarings_);
        arithmetic_->square(Register::scratch, count, 0);
        check_squarings_ += count;
        if (check_squarings_ < block_) return count;

        check_squarings_ = 0;
        const Number expected = reduced(3 * arithmetic_->get(Register::scratch), task_.exponent);
        arithmetic_->copy(Register::scratch, Register::product);
        arithmetic_->multiply(Register::scratch, Register::value);
        const bool passed = arithmetic_->get(Register::scratch) == expected && (expected != 0 || task_.exponent == 2);
        if (!take_snapshot()) return count;
        if (passed) {
            accept(progress_.recent);
        } else {
            reject("Gerbicz", iteration_);
        }
        return count;
    }

    Verdict judge() const {
        const Number& result = progress_.checked.result;
        Verdict verdict{.res64 = low_bits(result), .checked = true};
        if (task_.whole()) {
            verdict.prime = result == reduced(9, task_.exponent);
            verdict.fermat_res64 = fermat_res64(result, task_.exponent);
        }
        return verdict;
    }

    std::uint64_t block_;
    std::uint64_t check_squarings_ = 0;
    Number result_;
};

}  // namespace

std::unique_ptr<Tester> make_prp(const Task& task, Surroundings surroundings) {
    return std::make_unique<Prp>(task, std::move(surroundings));
}

}  // namespace holdfast::kernels::lucas
