#pragma once

#include <string_view>

namespace testscope {

std::string_view GetVersion();

}  // namespace testscope
