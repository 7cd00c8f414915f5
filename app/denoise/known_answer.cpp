#include "app/denoise/known_answer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace holdfast::denoise {
namespace {

using kernels::denoise::Format;
using kernels::denoise::Piece;
using kernels::denoise::Settings;

// Enough for several tiles.
constexpr std::uint32_t width = 120;
constexpr std::uint32_t height = 34;

// Mirroring keeps a chessboard a chessboard. So every block either matches a pixel's own, or differs in every place.
class Chessboard {
public:
    Chessboard(const Settings& settings, const Format& format)
        : format_(format),
          unit_(format.sample_bytes == 1 ? 1 : 257),
          contrast_(std::round(std::clamp(settings.h, 1.0, 100.0))) {
        const int search = static_cast<int>(settings.search);
        double all = 0;
        for (int i = 0; i < search * search; ++i) {
            const int dx = i % search - search / 2;
            const int dy = i / search - search / 2;
            const bool opposite = i % 2 != 0;
            const double weight = std::exp(-(opposite ? std::pow(contrast_ / settings.h, 2) : 0) -
                                           static_cast<double>(dx * dx + dy * dy) / (search * search));
            all += weight;
            if (opposite) opposite_share_ += weight;
        }
        opposite_share_ /= all;
    }

    double before(std::size_t sample) const { return level(sample, 0); }
    double after(std::size_t sample) const { return level(sample, opposite_share_); }

private:
    double level(std::size_t sample, double opposite_share) const {
        const std::size_t pixel = sample / format_.channels;
        const bool light = (pixel % width + pixel / width) % 2 != 0;
        const auto dark_level = static_cast<double>(50 + 40 * (sample % format_.channels));
        return unit_ * (dark_level + contrast_ * (light ? 1 - opposite_share : opposite_share));
    }

    Format format_;
    double unit_;
    double contrast_;
    double opposite_share_ = 0;
};

kernels::Outcome<void> denoise(kernels::denoise::Engine& engine, const Piece& piece, std::span<std::byte> pixels) {
    const auto canvas = engine.make_canvas(piece);
    if (!canvas) return tl::unexpected(canvas.error());
    auto done = (*canvas)->put(pixels);
    const auto schedule = engine.schedule(piece);
    const std::uint64_t slice = schedule.shape().width;
    for (std::uint64_t step = 0; done && step < schedule.steps(); step += slice) {
        (*canvas)->queue(step, std::min(slice, schedule.steps() - step));
        done = engine.finish();
    }
    return done.and_then([&] { return (*canvas)->get(pixels); });
}

}  // namespace

std::unique_ptr<kernels::denoise::Engine> make_engine(const Settings& settings, const runtime::Processor& processor) {
    return processor.gpu != nullptr ? make_gpu_engine(settings, *processor.gpu)
                                    : make_cpu_engine(settings, processor.workers);
}

Status check_known_answer(Settings settings, const Format& like, const runtime::Processor& processor) {
    settings = with_small_window(settings);
    const Format format{width, height, like.channels, like.sample_bytes};
    const Chessboard board(settings, format);
    std::vector<std::byte> pixels(format.bytes());
    const std::size_t samples = pixels.size() / format.sample_bytes;
    for (std::size_t i = 0; i < samples; ++i) {
        const auto level = static_cast<std::uint16_t>(board.before(i));
        std::memcpy(&pixels[i * format.sample_bytes], &level, format.sample_bytes);
    }

    if (const auto done = denoise(*make_engine(settings, processor), {format, {0, height}}, pixels); !done) {
        if (processor.gpu != nullptr) processor.gpu->set_fault(done.error());
        return runtime::to_result(done);
    }
    for (std::size_t i = 0; i < samples; ++i) {
        std::uint16_t level = 0;
        std::memcpy(&level, &pixels[i * format.sample_bytes], format.sample_bytes);
        if (std::abs(level - board.after(i)) > 0.75) {
            return fail("the device gave level {} where the mean is {:.2f}", level, board.after(i));
        }
    }
    return {};
}

}  // namespace holdfast::denoise
