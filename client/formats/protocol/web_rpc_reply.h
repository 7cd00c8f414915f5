// What all answers from web sites and account managers have in common.
#pragma once

#include <string_view>

#include "client/core/model/account.h"
#include "xml/reader.h"

namespace holdfast {

// A whole document with that root, or the error that the site sent in its place.
OrRefusal<xml::Document> read_answer(std::string_view bytes, std::string_view root, const xml::Options& options);

// An http or https address with nothing in it that could end an attribute; else empty.
std::string web_address(std::string_view text);

}  // namespace holdfast
