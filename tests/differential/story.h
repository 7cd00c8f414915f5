// What a client is put through: it joins a manager, is assigned a project, reports one task, cannot upload a second,
// runs a third on a card, and is then asked for every view and given orders.
#pragma once

#include <map>
#include <string>

#include "tests/fake_driver/fake_gpus.h"

namespace holdfast::test {

enum class Teller { stock, holdfast };

// All that the client sent, by the name of the message. Its own port and directory are written PORT and DIR.
// Throws if the story cannot be told to its end.
std::map<std::string, std::string> tell_story(Teller teller, const FakeGpus& gpus);

}  // namespace holdfast::test
