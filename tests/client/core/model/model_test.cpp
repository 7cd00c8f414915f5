#include <gtest/gtest.h>

#include "client/core/model/reason.h"
#include "client/core/model/state.h"

namespace holdfast {
namespace {

TEST(Urls, HaveOneCanonicalFormAndOneDirectory) {
    EXPECT_EQ(canonical_url(" Example.ORG//Test ").value(), "https://example.org/Test/");
    EXPECT_EQ(canonical_url("HTTPS://example.org").value(), "https://example.org/");
    EXPECT_EQ(directory_name("http://127.0.0.1:8000/test/"), "127.0.0.1_8000_test");
    EXPECT_TRUE(same_project("https://www.Example.org/a", "http://example.org/A/"));
    EXPECT_FALSE(same_project("http://example.org/a/", "http://example.org/b/"));
    for (const char* bad : {"", "..", "http://../", "ftp://example.org/", "http:///a", "a b"})
        EXPECT_FALSE(canonical_url(bad)) << bad;
}

TEST(FileNames, StayInsideTheirDirectory) {
    for (const char* good : {"a", "a..b", "data/table.dat", ".hidden", "é"}) EXPECT_TRUE(check_file_name(good)) << good;
    for (const char* bad : {"", "..", ".", "../a", "a/../../b", "/a", "a/", "a//b", "a\nb", "a\\b"})
        EXPECT_FALSE(check_file_name(bad)) << bad;
    EXPECT_FALSE(check_file_name(std::string("a\0b", 3)));
}

TEST(Cards, GoByUuidFullAddressOrNumber) {
    const Card card{.id = "GPU-ab12", .resource = "NVIDIA", .uuid = "GPU-ab12", .pci_address = "0000:3b:00.0"};
    for (const char* name :
         {"GPU-AB12", "ab12", "0000:3B:00.0", "3b:00.0", "00000000:3B:00.0", "nvidia 1", "NVIDIA:1"}) {
        EXPECT_TRUE(names_card(name, card, 1)) << name;
    }
    for (const char* name : {"", "GPU-ab", "0001:3b:00.0", "NVIDIA 0", "ATI 1"})
        EXPECT_FALSE(names_card(name, card, 1)) << name;
}

TEST(Reasons, SayWhatHappensWhenTheirTimeIsUp) {
    const MonoTime now;
    const MonoTime until = now + Seconds(780);
    EXPECT_EQ(describe({Why::project_had_no_work, "Test", {}, until}, now),
              "Test had no work (asking again in 13 min)");
    EXPECT_EQ(describe({Why::card_paused, "NVIDIA 0", {}, until}, now), "NVIDIA 0 is paused (for another 13 min)");
    EXPECT_EQ(describe({Why::card_paused, "NVIDIA 0", {}, until}, until), "NVIDIA 0 is paused");
}

}  // namespace
}  // namespace holdfast
