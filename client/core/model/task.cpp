#include "client/core/model/task.h"

namespace holdfast {

std::string_view name_of(Stage stage) {
    switch (stage) {
        case Stage::downloading: return "downloading";
        case Stage::computing: return "computing";
        case Stage::uploading: return "uploading";
        case Stage::reporting: return "reporting";
    }
    return {};
}

}  // namespace holdfast
