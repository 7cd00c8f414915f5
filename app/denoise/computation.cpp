#include "app/denoise/computation.h"

#include <algorithm>

#include "app/denoise/checkpoint.h"
#include "app/denoise/known_answer.h"
#include "app/denoise/pipeline.h"

namespace holdfast::denoise {
namespace {

using kernels::denoise::Schedule;
using runtime::Processor;

// One format for each pairing of channels and depth.
std::vector<Format> kinds_of(std::span<const Frame> frames) {
    std::vector<Format> kinds;
    for (const Frame& frame : frames) {
        const Format kind{.channels = frame.piece.format.channels, .sample_bytes = frame.piece.format.sample_bytes};
        if (std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) kinds.push_back(kind);
    }
    return kinds;
}

Result<Progress> read_progress(std::string_view saved, std::span<const Frame> frames) {
    if (saved.empty()) return Progress{};
    auto progress = decode_progress(saved, frames);
    if (!progress) return fail("the checkpoint does not fit this job; delete it");
    // Finished frames are not in the checkpoint, and someone may have removed their files since.
    for (std::uint64_t i = 0; i < progress->frames; ++i) {
        std::error_code ignored;
        if (!std::filesystem::exists(frames[i].out, ignored)) return Progress{i};
    }
    return std::move(*progress);
}

class Denoising final : public runtime::Computation {
public:
    Denoising(const Settings& settings, std::vector<Frame> frames, unsigned file_threads)
        : settings_(settings), frames_(std::move(frames)), kinds_(kinds_of(frames_)), file_threads_(file_threads) {}

    std::string identity() const override { return identity_of(settings_, frames_); }
    std::uint64_t steps() const override { return steps_; }
    std::uint64_t steps_done() const override { return done_; }
    std::uint64_t width() const override { return schedule_->shape().width; }

    Status check(const Processor& processor) override {
        for (const Format& kind : kinds_) {
            if (Status right = check_known_answer(settings_, kind, processor); !right) return right;
        }
        return {};
    }

    Status start(const Processor& processor, std::string_view saved) override {
        auto progress = read_progress(saved, frames_);
        if (!progress) return fail(progress);
        engine_ = make_engine(settings_, processor);
        frame_ = progress->frames;
        schedule_ = engine_->schedule(rest_of(frames_[frame_].piece, *progress));
        for (std::size_t i = 0; i < frames_.size(); ++i) {
            steps_ += engine_->schedule(frames_[i].piece).steps();
            if (i == frame_) done_ = steps_ - schedule_->steps();
        }
        pipeline_.emplace(frames_, std::move(*progress), *engine_, processor.gpu, file_threads_);
        return pipeline_->current().map([](Canvas* /*ready*/) {});
    }

    Status advance(std::uint64_t count) override {
        while (count > 0) {
            const auto canvas = pipeline_->current();
            if (!canvas) {
                (void)pipeline_->drain();  // the frames before a bad one are still wanted
                return fail(canvas);
            }
            std::uint64_t now = std::min(count, schedule_->steps() - frame_steps_done_);
            // A slice that was sized on one kind of picture could take far too long on another.
            if (kinds_.size() > 1) now = std::min(now, width());
            (*canvas)->queue(frame_steps_done_, now);
            if (Status ran = runtime::to_result(engine_->finish()); !ran) return ran;
            count -= now;
            done_ += now;
            frame_steps_done_ += now;
            if (frame_steps_done_ == schedule_->steps()) next_frame();
        }
        return {};
    }

    Result<std::string> save() override {
        return pipeline_->progress(schedule_->rows_done(frame_steps_done_)).map(encode_progress);
    }

    Status finish() override { return pipeline_->drain(); }

private:
    void next_frame() {
        pipeline_->finish_current();
        frame_steps_done_ = 0;
        if (++frame_ < frames_.size()) schedule_ = engine_->schedule(frames_[frame_].piece);
    }

    Settings settings_;
    std::vector<Frame> frames_;
    std::vector<Format> kinds_;
    unsigned file_threads_;
    std::uint64_t steps_ = 0;
    std::uint64_t done_ = 0;
    std::size_t frame_ = 0;
    std::uint64_t frame_steps_done_ = 0;
    std::optional<Schedule> schedule_;  // of the current frame
    std::unique_ptr<Engine> engine_;
    std::optional<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<runtime::Computation> make_computation(const Settings& settings, std::vector<Frame> frames,
                                                       unsigned file_threads) {
    return std::make_unique<Denoising>(settings, std::move(frames), file_threads);
}

}  // namespace holdfast::denoise
