// Lists of RSS feeds, and the notices in a feed.
#pragma once

#include "client/core/model/notice.h"
#include "client/core/model/project.h"
#include "xml/reader.h"

namespace holdfast {

std::vector<Feed> read_feed_list(xml::Element rss_feeds);

// Fills in what the feed knows: not the number, the project, the feed or the arrival.
Result<std::vector<Notice>> read_feed(std::string_view bytes);

// The words of a piece of HTML, with a line end for each break and each link's address after its text.
std::string html_to_text(std::string_view html);

}  // namespace holdfast
