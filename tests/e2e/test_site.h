// Gives a test project a web site: accounts, terms of use, credit, links, a feed, a list of projects and a manager.
#pragma once

#include "tests/e2e/test_project.h"

namespace holdfast::test {

inline constexpr const char* site_login = "zoe@example.org";
inline constexpr const char* site_password = "hunter22";

// The list is at URL + "list.php", and the manager, which assigns the project, at URL + "manager/".
TestProject::Editor web_site(const std::string& url);

}  // namespace holdfast::test
