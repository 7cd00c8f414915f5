// Asks the JSON API as a program would.
#pragma once

#include <gmock/gmock.h>

#include "client/io/http/client.h"
#include "tests/client/rpc/json/served_fake.h"

namespace holdfast::test {

using http::Json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline http::Answer ask(ServedFake& fake, const std::string& method, const std::string& path,
                        const std::string& body = "", const std::string& authorization = "Bearer sesame") {
    return fake
        .while_serving([&] {
            return http::perform({.method = method,
                                  .url = "http://localhost/api/v1/" + path,
                                  .socket = fake.directory / "holdfast.sock",
                                  .headers = {"Authorization: " + authorization},
                                  .body = body});
        })
        .value();
}

class Api : public testing::Test, public ServedFake {
protected:
    Json get(const std::string& path) {
        const http::Answer answer = ask(*this, "GET", path);
        EXPECT_EQ(answer.status, 200) << answer.body;
        return Json::parse(answer.body).value();
    }

    Json send(const std::string& method, const std::string& path, const std::string& body = "") {
        const http::Answer answer = ask(*this, method, path, body);
        EXPECT_EQ(answer.status, 200) << answer.body;
        return Json::parse(answer.body).value();
    }

    std::vector<std::string> column(const std::string& path, const char* list, const char* field) {
        std::vector<std::string> values;
        for (const Json& item : get(path)[list].items()) values.push_back(item[field].text());
        return values;
    }

    std::string complaint(int status, const std::string& method, const std::string& path,
                          const std::string& body = "") {
        const http::Answer answer = ask(*this, method, path, body);
        EXPECT_EQ(answer.status, status) << path << ' ' << answer.body;
        return Json::parse(answer.body).value()["error"]["message"].text();
    }
};

}  // namespace holdfast::test
