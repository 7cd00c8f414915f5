// What a manager's writes do to the settings files.
#include "client/programs/daemon/managed_files.h"

#include <gtest/gtest.h>

#include "tests/support/places.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

class ManagersWrites : public testing::Test {
protected:
    test::TempDir data;
    ManagedFiles files{data.path(), [] {}};
};

TEST_F(ManagersWrites, TheOldTextIsKeptAndStaysAsPrivateAsItWas) {
    test::spit(data / "cc_config.xml", "<!-- mine -->", 0600);
    ASSERT_TRUE(files.write("cc_config.xml", "<cc_config/>"));
    EXPECT_EQ(files.read("cc_config.xml").value(), "<cc_config/>");
    EXPECT_EQ(test::slurp(data / "cc_config.xml.previous"), "<!-- mine -->");
    for (const char* name : {"cc_config.xml", "cc_config.xml.previous"}) {
        EXPECT_EQ(fs::status(data / name).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    }
    ASSERT_TRUE(files.write("cc_config.xml", ""));
    EXPECT_FALSE(fs::exists(data / "cc_config.xml"));
}

TEST_F(ManagersWrites, APackagesLinkIsFollowedAndAnApplicationsIsNot) {
    test::spit(data / "etc/cc_config.xml", "old");
    fs::create_symlink(data / "etc/cc_config.xml", data / "cc_config.xml");
    ASSERT_TRUE(files.write("cc_config.xml", "new"));
    EXPECT_EQ(test::slurp(data / "etc/cc_config.xml"), "new");

    fs::create_directories(data / "projects/p");
    fs::create_symlink(data / "etc/cc_config.xml", data / "projects/p/app_config.xml");
    EXPECT_FALSE(files.read("projects/p/app_config.xml"));
    ASSERT_TRUE(files.write("projects/p/app_config.xml", "other"));
    EXPECT_EQ(test::slurp(data / "etc/cc_config.xml"), "new");
}

TEST_F(ManagersWrites, AHardLinkInAProjectsFolderIsNeitherReadNorKeptNorWrittenThrough) {
    test::spit(data / "secret", "key");
    fs::create_directories(data / "projects/p");
    fs::create_hard_link(data / "secret", data / "projects/p/app_config.xml");
    EXPECT_FALSE(files.read("projects/p/app_config.xml"));
    ASSERT_TRUE(files.write("projects/p/app_config.xml", "other"));
    EXPECT_EQ(test::slurp(data / "secret"), "key");
    EXPECT_FALSE(fs::exists(data / "projects/p/app_config.xml.previous"));
}

TEST_F(ManagersWrites, AFileWithAProxysPasswordIsPrivate) {
    test::spit(data / "cc_config.xml", "<cc_config/>", 0644);
    ASSERT_TRUE(files.write(
        "cc_config.xml",
        "<cc_config><options><proxy_info><http_user_passwd>p</http_user_passwd></proxy_info></options></cc_config>"));
    EXPECT_EQ(fs::status(data / "cc_config.xml").permissions(), fs::perms(0600));
}

}  // namespace
}  // namespace holdfast
