// A pair sum, or a part of one, as the runtime drives it. A step is a tile.
#include <cmath>
#include <complex>

#include "app/pairsum/checkpoint.h"
#include "app/pairsum/work_units.h"
#include "kernels/pairsum/summer.h"

namespace holdfast::pairsum {
namespace {

using kernels::pairsum::Form;
using kernels::pairsum::Summer;
using kernels::pairsum::Total;
using runtime::Processor;
using runtime::to_result;

std::unique_ptr<Summer> make_summer(const Problem& problem, const Processor& processor) {
    return processor.gpu != nullptr ? make_gpu_summer(problem, *processor.gpu)
                                    : make_cpu_summer(problem, processor.workers);
}

std::vector<double> values_of(const Problem& problem, const std::vector<Total>& totals) {
    std::vector<double> values(problem.points.size() * problem.parts());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = totals[i].value() * problem.scale[i % problem.parts()];
    return values;
}

// Evenly spaced points of equal weight on a line, whose sums have a closed form. Two blocks, so that there is a tile
// that serves both its rows and its columns.
Status check_known_answer(Form form, const Processor& processor) {
    constexpr int count = 600;
    constexpr double spacing = 1.0 / 64;
    const std::complex<double> weight(0.75, form == Form::distance ? 0 : -0.5);
    std::vector<Point> points(count);
    for (int i = 0; i < count; ++i) {
        points[i] = {{i * spacing * 2 / 7, i * spacing * 3 / 7, i * spacing * 6 / 7}, {weight.real(), weight.imag()}};
    }
    const Interaction interaction = form == Form::distance ? Interaction::distance : Interaction::wave;
    Problem problem = *prepare(points, interaction, 1, form == Form::wave ? Precision::single : Precision::extended);
    problem.form = form;  // the two extended forms take the same points

    const auto summer = make_summer(problem, processor);
    auto done = summer->set_totals(std::vector<Total>(problem.total_count()));
    for (std::uint64_t tile = 0; done && tile < kernels::pairsum::tile_count(count); ++tile) {
        done = summer->add_tiles(tile, 1);
    }
    const auto totals = to_result(done.and_then([&] { return summer->totals(); }));
    if (!totals) return fail(totals);
    const std::vector<double> values = values_of(problem, *totals);

    const auto one_side = [form](int n) -> std::complex<double> {
        if (form == Form::distance) return spacing * n * (n + 1) / 2;
        return std::polar(1.0, spacing * (n + 1) / 2) * std::sin(spacing * n / 2) / std::sin(spacing / 2);
    };
    for (std::size_t i = 0; i < count; ++i) {
        const int before = static_cast<int>(i);
        const auto sum =
            weight * (one_side(before) + one_side(count - 1 - before) + (form == Form::distance ? 0. : 1.));
        const auto got = form == Form::distance ? values[i] : std::complex(values[2 * i], values[2 * i + 1]);
        if (!(std::abs(got - sum) <= 1e-5 * std::max<double>(count, std::abs(sum)))) {
            return fail("the device gave ({:.6g}, {:.6g}) where the sum is ({:.6g}, {:.6g})", got.real(), got.imag(),
                        sum.real(), sum.imag());
        }
    }
    return {};
}

class PairSum final : public runtime::Computation {
public:
    using Deliver = std::function<Status(std::span<const double>)>;

    PairSum(Problem problem, std::string identity, TileRange tiles, Deliver deliver)
        : problem_(std::move(problem)), identity_(std::move(identity)), tiles_(tiles), deliver_(std::move(deliver)) {}

    std::string identity() const override { return identity_; }
    std::uint64_t steps() const override { return tiles_.count; }
    std::uint64_t steps_done() const override { return done_; }
    std::uint64_t width() const override { return summer_->width(); }

    Status check(const Processor& processor) override { return check_known_answer(problem_.form, processor); }

    Status start(const Processor& processor, std::string_view saved) override {
        const auto progress = saved.empty() ? Progress{0, std::vector<Total>(problem_.total_count())}
                                            : decode_progress(saved, problem_.total_count());
        if (!progress || progress->tiles > tiles_.count) return fail("the checkpoint does not fit this job; delete it");
        done_ = progress->tiles;
        summer_ = make_summer(problem_, processor);
        return to_result(summer_->set_totals(progress->totals));
    }

    Status advance(std::uint64_t count) override {
        return to_result(summer_->add_tiles(tiles_.first + done_, count)).map([&] { done_ += count; });
    }

    Result<std::string> save() override {
        return finite_totals().map([&](auto totals) { return encode_progress({done_, std::move(totals)}); });
    }

    Status finish() override {
        return finite_totals().and_then([&](const auto& totals) { return deliver_(values_of(problem_, totals)); });
    }

private:
    // The problem is scaled so that nothing can overflow.
    Result<std::vector<Total>> finite_totals() {
        auto totals = to_result(summer_->totals());
        if (!totals) return totals;
        for (const Total& total : *totals) {
            if (!std::isfinite(total.value())) return fail("the device gave a sum that is not a number");
        }
        return totals;
    }

    Problem problem_;
    std::string identity_;
    TileRange tiles_;
    Deliver deliver_;
    std::uint64_t done_ = 0;
    std::unique_ptr<Summer> summer_;
};

}  // namespace

Result<std::unique_ptr<runtime::Computation>> make_computation(const Job& job, const std::optional<Part>& part,
                                                               const runtime::Resolve& resolve) {
    const Path out = resolve(job.out);
    if (const Status usable = part ? Status() : check_output(job, out); !usable) return fail(usable);
    auto points = read_points(job, resolve(job.points));
    if (!points) return fail(points);
    const std::string identity = part ? identity_of(identity_of(job, *points), *part) : identity_of(job, *points);
    const TileRange tiles = tiles_of(part.value_or(Part{}), points->size());
    auto problem = prepare(job, std::move(*points));
    if (!problem) return fail(problem);
    return std::make_unique<PairSum>(std::move(*problem), identity, tiles, [=](std::span<const double> values) {
        return part ? write_part(out, identity, values) : write_results(job, out, values);
    });
}

}  // namespace holdfast::pairsum
