#include "formats/xml_node.h"

#include "base/text.h"

namespace testscope::formats {

std::string GetElementText(pugi::xml_node node) {
  const pugi::xml_node first_child = node.first_child();
  if (!first_child.next_sibling()) return std::string(Trim(first_child.value()));
  std::string text;
  for (const pugi::xml_node child : node.children()) text += child.value();
  return std::string(Trim(text));
}

}  // namespace testscope::formats
