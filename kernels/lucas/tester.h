// A primality test of 2^p - 1 that distrusts its arithmetic, and goes back when that was wrong.
#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include "kernels/lucas/arithmetic.h"

namespace holdfast::kernels::lucas {

enum class Method { lucas_lehmer, prp };

constexpr std::uint64_t whole_test_iterations(std::uint32_t exponent, Method method) {
    return method == Method::prp ? exponent : exponent - 2;
}

struct Task {
    std::uint32_t exponent = 2;
    Method method = Method::lucas_lehmer;
    std::uint64_t iterations = 0;

    bool whole() const { return iterations == whole_test_iterations(exponent, method); }
    bool operator==(const Task&) const = default;
};

// A place in the sequence. It is exact, and so the same on every back end and at every length.
struct State {
    std::uint64_t iteration = 0;
    Number value;
    Number product;  // of the Gerbicz check
    Number result;   // once a PRP test has gone past its last iteration to complete a block
};

struct Progress {
    State checked;  // the last to pass the Jacobi or the Gerbicz check
    State recent;   // the last that was read back, with no sign of trouble
    std::uint32_t least_length = 0;
    std::uint32_t errors = 0;
};

struct Verdict {
    std::uint64_t res64 = 0;
    std::optional<bool> prime;                  // of a whole test; probably so, for PRP
    std::optional<std::uint64_t> fermat_res64;  // of 3^(M - 1), as GIMPS records a whole PRP test
    bool checked = false;                       // up to the last iteration
    std::uint32_t errors = 0;                   // that were caught and undone
    std::uint32_t length = 0;
    double round_off = 0;
};

struct Surroundings {
    // Gives arithmetic of at least that length. Is asked for more only while a longer shape exists.
    std::function<Outcome<std::unique_ptr<Arithmetic>>(std::uint32_t least_length)> make_arithmetic;
    std::function<void(std::string_view)> say;

    // By default, as often as costs a twentieth of a core.
    std::optional<std::chrono::duration<double>> jacobi_period;
};

class Tester {
public:
    virtual ~Tester() = default;

    // From the beginning, if there is no progress.
    Outcome<void> start(std::optional<Progress> progress = {});

    // The last step is the final check. Steps go back after an error, and stand still during a check.
    std::uint64_t steps() const { return last_iteration() + 1; }
    std::uint64_t steps_done() const { return verdict_ ? steps() : iteration_; }

    // Does as much work as `squarings` squarings.
    Outcome<void> advance(std::uint64_t squarings);

    Outcome<Progress> save();

    const std::optional<Verdict>& verdict() const { return verdict_; }

protected:
    Tester(const Task& task, Surroundings surroundings) : task_(task), surroundings_(std::move(surroundings)) {}

    // Waits for the device. If that shows trouble, goes back and gives false.
    bool settle();

    // Makes the present state the recent one. If that shows trouble, goes back and gives false.
    bool take_snapshot();

    void accept(State state);
    void reject(std::string_view check, std::uint64_t iteration);
    void conclude(Verdict verdict);

    const Task task_;
    const Surroundings surroundings_;
    std::unique_ptr<Arithmetic> arithmetic_;
    Progress progress_;
    std::uint64_t iteration_ = 0;

private:
    // Errors in a row, with no getting past them.
    struct Strikes {
        unsigned count = 0;
        std::uint64_t iteration = 0;
    };

    virtual State first_state() const = 0;
    virtual std::uint64_t last_iteration() const = 0;
    virtual void load(const State& state) = 0;
    virtual State read() = 0;

    // Whether the sequence can reach this state. Zeros are what a dead or mismatched card gives.
    virtual bool possible(const State& state) const = 0;

    // Gives how much of the budget is spent.
    virtual std::uint64_t proceed(std::uint64_t budget) = 0;

    void go_back(Strikes& strikes, std::uint64_t iteration, const std::string& trouble, bool lengthen);
    void resume();
    Outcome<void> outcome() const;

    std::optional<Fault> fault_;
    std::optional<Verdict> verdict_;
    Strikes unsound_, rejected_;
    unsigned large_round_offs_ = 0;
    double round_off_ = 0;
};

std::unique_ptr<Tester> make_lucas_lehmer(const Task& task, Surroundings surroundings);
std::unique_ptr<Tester> make_prp(const Task& task, Surroundings surroundings);
std::unique_ptr<Tester> make_tester(const Task& task, Surroundings surroundings);

}  // namespace holdfast::kernels::lucas
