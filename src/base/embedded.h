#pragma once

#include <span>
#include <string_view>

namespace testscope {

// Describes a file embedded in the executable at build time by testscope_embed
// (cmake/Layers.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace testscope
