#pragma once

#include <pugixml.hpp>

#include <string>
#include <string_view>

namespace testscope::formats {

inline std::string_view GetTagName(pugi::xml_node node) { return node.name(); }

// Returns the value of the attribute `name`, or an empty string if `node` does not have it.
inline std::string_view GetAttribute(pugi::xml_node node, const char* name) {
  return node.attribute(name).value();
}

// Returns the trimmed text and CDATA content directly inside `node`.
std::string GetElementText(pugi::xml_node node);

}  // namespace testscope::formats
