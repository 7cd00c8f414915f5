// A complete application: finds the start from 1 to LIMIT whose Collatz chain is longest.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "api/runtime/command_line.h"
#include "api/runtime/record.h"
#include "api/runtime/run.h"

namespace holdfast::kernels {
extern const Code chain_code;  // chain.cl, embedded by CMakeLists.txt
}

namespace {

using namespace holdfast;

constexpr std::uint32_t group_size = 256;  // as in chain.cl
constexpr std::uint32_t starts_per_step = 64 * group_size;
constexpr std::uint64_t largest_limit = 10'000'000'000;  // not far beyond, chains outgrow 64 bits

std::uint32_t chain_length(std::uint64_t start) {
    std::uint32_t length = 0;
    for (std::uint64_t n = start; n != 1; ++length) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return length;
}

class Collatz final : public runtime::Computation {
public:
    Collatz(std::uint64_t limit, Path out) : limit_(limit), out_(std::move(out)) {}

    std::string identity() const override { return fmt::format("collatz 1, up to {}", limit_); }
    std::uint64_t steps() const override { return (limit_ + starts_per_step - 1) / starts_per_step; }
    std::uint64_t steps_done() const override { return state_.steps_done; }

    Status check(const runtime::Processor& processor) override {
        workers_ = &processor.workers;
        gpu_ = processor.gpu;
        if (gpu_ != nullptr) {
            kernel_ = gpu_->kernel(kernels::chain_code, "chain");
            buffer_ = gpu_->allocate(starts_per_step * sizeof(std::uint32_t));
        }
        if (Status measured = measure(27); !measured) return measured;
        if (lengths_[0] != 111) return fail("27 takes 111 steps, and the device says {}", lengths_[0]);
        return {};
    }

    Status start(const runtime::Processor&, std::string_view saved) override {
        if (!saved.empty() && !runtime::take(saved, state_)) return fail("the checkpoint is too short");
        return {};
    }

    Status advance(std::uint64_t count) override {
        for (; count > 0; --count, ++state_.steps_done) {
            const std::uint64_t first = state_.steps_done * starts_per_step + 1;
            if (Status measured = measure(first); !measured) return measured;
            for (std::uint64_t i = 0; i < starts_per_step && first + i <= limit_; ++i) {
                if (lengths_[i] <= state_.best_length) continue;
                state_.best_start = first + i;
                state_.best_length = lengths_[i];
            }
        }
        return {};
    }

    Result<std::string> save() override {
        std::string bytes;
        runtime::append(bytes, state_);
        return bytes;
    }

    Status finish() override {
        return write_file(out_, fmt::format("{} takes {} steps\n", state_.best_start, state_.best_length), Sync::yes);
    }

private:
    // Fills lengths_, for the starts from `first` on.
    Status measure(std::uint64_t first) {
        if (gpu_ != nullptr) {
            gpu_->launch(kernel_, {starts_per_step / group_size}, buffer_, first);
            return runtime::to_result(gpu_->read(buffer_, std::span(lengths_)));
        }
        workers_->for_each(starts_per_step / group_size, [&](std::size_t group) {
            for (std::size_t i = group * group_size; i < (group + 1) * group_size; ++i) {
                lengths_[i] = chain_length(first + i);
            }
        });
        return {};
    }

    struct State {
        std::uint64_t steps_done = 0;
        std::uint64_t best_start = 1;
        std::uint64_t best_length = 0;
    };

    std::uint64_t limit_;
    Path out_;
    State state_;
    std::vector<std::uint32_t> lengths_ = std::vector<std::uint32_t>(starts_per_step);
    kernels::Workers* workers_ = nullptr;
    kernels::Gpu* gpu_ = nullptr;
    kernels::Kernel kernel_;
    kernels::Buffer buffer_;
};

}  // namespace

int main(int argc, char** argv) try {
    std::uint64_t limit = 0;
    Path out;
    runtime::Options options;
    CLI::App app("Finds the start from 1 to LIMIT whose Collatz chain is longest.");
    app.add_option("LIMIT", limit)->required()->check(CLI::Range(std::uint64_t{1}, largest_limit));
    app.add_option("OUT", out, "A text file for the answer")->required();
    runtime::add_options(app, options);
    CLI11_PARSE(app, argc, argv);

    if (options.checkpoint.empty()) options.checkpoint = to_utf8(out) + ".checkpoint";
    return runtime::run(options, [&](const runtime::Resolve& resolve) -> Result<std::unique_ptr<runtime::Computation>> {
        return std::make_unique<Collatz>(limit, resolve(out));
    });
} catch (const std::exception& error) {
    std::fprintf(stderr, "collatz: %s\n", error.what());
    return 1;
}
