// Makes a back end, and tries it on a picture whose result has a closed form, before it is trusted with the user's.
#pragma once

#include "api/runtime/computation.h"
#include "kernels/denoise/engine.h"

namespace holdfast::denoise {

std::unique_ptr<kernels::denoise::Engine> make_engine(const kernels::denoise::Settings& settings,
                                                      const runtime::Processor& processor);

// Runs the program that these settings select for pictures with the channels and depth of `like`.
Status check_known_answer(kernels::denoise::Settings settings, const kernels::denoise::Format& like,
                          const runtime::Processor& processor);

}  // namespace holdfast::denoise
