// One PNG file to denoise, and where its result goes.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "app/denoise/image.h"

namespace holdfast::denoise {

using kernels::denoise::Piece;

struct Frame {
    Path in;
    Path out;
    Piece piece;
    std::uint32_t fingerprint = 0;
    std::shared_ptr<const std::string> bytes;  // kept where the file may be a pipe, which can be read only once
};

enum class Keep { nothing, bytes };

// Checks the file without decoding it. The piece is the whole picture.
Result<Frame> inspect_frame(const Path& in, const Path& out, Keep keep = Keep::nothing);

// These fail if the file is no longer the one that was inspected.
Result<std::string> read_png(const Frame& frame);
Result<Image> read_image(const Frame& frame);

// An older file is replaced only by a complete one.
Status write_image(const Path& file, const Image& image);

}  // namespace holdfast::denoise
