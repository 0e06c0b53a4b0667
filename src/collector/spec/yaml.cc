#include "collector/spec/yaml.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/format.h"

namespace testscope::collector {
namespace {

bool IsPlainSafe(const std::string& text) {
  static const RE2 kPlainString(R"([A-Za-z/_]([\w./ -]*[\w./-])?)");
  static const RE2 kReserved("(?i)null|true|false|y|n|yes|no|on|off");
  return RE2::FullMatch(text, kPlainString) && !RE2::FullMatch(text, kReserved);
}

std::string FormatScalar(const std::string& text, bool is_plain) {
  return is_plain && !text.contains('\n') ? text : QuoteString(text);
}

void WriteChildren(const YamlNode& node, size_t indent, bool is_line_started, std::string& out);

// Appends `node` to `out`, whose current line ends in "key:" or "-".
void WriteValue(const YamlNode& node, size_t indent, bool after_dash, std::string& out) {
  if (!node.tag.empty()) out += Format(" !<{}>", node.tag);
  if (node.is_scalar()) {
    if (!node.is_plain || !node.text.empty()) out += ' ' + FormatScalar(node.text, node.is_plain);
    out += '\n';
  } else if (node.children.empty()) {
    out += node.is_map() ? " {}\n" : " []\n";
  } else {
    const bool same_line = after_dash && node.tag.empty();
    out += same_line ? ' ' : '\n';
    WriteChildren(node, indent, same_line, out);
  }
}

void WriteChildren(const YamlNode& node, size_t indent, bool is_line_started, std::string& out) {
  for (const YamlNode& child : node.children) {
    if (!std::exchange(is_line_started, false)) out.append(indent, ' ');
    out += node.is_map() ? FormatScalar(child.key, child.is_plain_key && !child.key.empty()) + ':'
                         : "-";
    WriteValue(child, indent + 2, node.is_list(), out);
  }
}

}  // namespace

YamlNode YamlNode::MakeString(std::string text) {
  const bool is_plain = IsPlainSafe(text);
  return {.text = std::move(text), .is_plain = is_plain};
}

bool YamlNode::is_null() const {
  return is_scalar() && is_plain && tag.empty() &&
         (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
}

const YamlNode* YamlNode::Find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto entry = std::ranges::find(children, name, &YamlNode::key);
  return entry == children.end() ? nullptr : &*entry;
}

const YamlNode& YamlNode::operator[](std::string_view name) const {
  static const YamlNode kNull;
  const YamlNode* entry = Find(name);
  return entry ? *entry : kNull;
}

YamlNode& YamlNode::Set(std::string_view name, YamlNode value) {
  value.key = name;
  value.is_plain_key = IsPlainSafe(value.key);
  const auto entry = std::ranges::find(children, name, &YamlNode::key);
  if (entry == children.end()) return children.emplace_back(std::move(value));
  return *entry = std::move(value);
}

void YamlNode::Erase(std::string_view name) {
  std::erase_if(children, [&](const YamlNode& child) { return child.key == name; });
}

std::string SerializeYaml(const YamlNode& document) {
  std::string out;
  if (document.children.empty()) {
    WriteValue(document, 0, false, out);
    return out.erase(0, out.find_first_not_of(' '));
  }
  WriteChildren(document, 0, false, out);
  return out;
}

std::string QuoteString(std::string_view text) {
  std::string out = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const std::string_view remaining = text.substr(i);
    if (byte == '"' || byte == '\\') {
      out += {'\\', text[i]};
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      out += Format("\\u{:04x}", byte);
    } else if (byte == 0xc2 && remaining.size() > 1 &&
               static_cast<unsigned char>(remaining[1]) < 0xa0) {
      // YAML forbids C1 control characters, and treats U+0085, U+2028 and U+2029 as line breaks.
      out += Format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (remaining.starts_with("\u2028") || remaining.starts_with("\u2029")) {
      out += remaining.starts_with("\u2028") ? "\\u2028" : "\\u2029";
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out + '"';
}

}  // namespace testscope::collector
