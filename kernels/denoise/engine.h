// Non-local means on a back end. The last bit of a result may depend on the device, but never on the slices.
#pragma once

#include <memory>
#include <span>

#include "kernels/cpu/workers.h"
#include "kernels/denoise/schedule.h"
#include "kernels/gpu/gpu.h"

namespace holdfast::kernels::denoise {

// Room for a piece and its result, which serves one picture after another. Any thread may call put() and get(), also
// while steps of another canvas run.
class Canvas {
public:
    virtual ~Canvas() = default;

    // The whole picture. It must stay where it is until the steps are done.
    virtual Outcome<void> put(std::span<const std::byte> pixels) = 0;

    // They are done after Engine::finish(). Those of a picture come in order, with none of another in between.
    virtual void queue(std::uint64_t first, std::uint64_t count) = 0;

    // The first rows of the result.
    virtual Outcome<void> get(std::span<std::byte> pixels) = 0;
};

// It must outlive its canvases.
class Engine {
public:
    virtual ~Engine() = default;

    virtual Schedule schedule(const Piece& piece) const = 0;
    virtual Outcome<std::unique_ptr<Canvas>> make_canvas(const Piece& piece) = 0;
    virtual Outcome<void> finish() = 0;
};

std::unique_ptr<Engine> make_gpu_engine(const Settings& settings, Gpu& gpu);
std::unique_ptr<Engine> make_cpu_engine(const Settings& settings, Workers& workers);

// Settings that select the same programs, with a search window that takes little time.
Settings with_small_window(Settings settings);

// At most what an engine on any device needs besides its canvases.
std::size_t gpu_carry_bytes(const Settings& settings, const Piece& piece);

}  // namespace holdfast::kernels::denoise
