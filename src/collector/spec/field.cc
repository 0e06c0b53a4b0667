#include "collector/spec/field.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace testscope::collector {

void Field::AddError(std::string_view message) const {
  errors_->Add(node_->location, path_, message);
}

Field Field::MakeChild(const YamlNode& entry) const {
  return {entry, path_.empty() ? entry.key : path_ + '.' + entry.key, *errors_};
}

bool Field::ExpectMapWithKeys(const std::vector<std::string_view>& allowed_keys) const {
  if (!node_->is_map()) {
    AddError(Format("expected a mapping with keys among {}", JoinText(allowed_keys, ", ")));
    return false;
  }
  for (const Field& entry : GetEntries()) {
    if (std::ranges::count(allowed_keys, entry.key()) > 0) continue;
    entry.AddError(
        Format("unknown key `{}`; expected one of {}", entry.key(), JoinText(allowed_keys, ", ")));
  }
  return true;
}

std::optional<Field> Field::Find(std::string_view name) const {
  const YamlNode* entry = node_->Find(name);
  return entry ? std::optional(MakeChild(*entry)) : std::nullopt;
}

std::optional<Field> Field::GetOptional(std::string_view name) const {
  return (*node_)[name].is_null() ? std::nullopt : Find(name);
}

std::optional<Field> Field::GetRequired(std::string_view name) const {
  auto entry = GetOptional(name);
  if (!entry) AddError(Format("`{}` is missing", name));
  return entry;
}

std::vector<Field> Field::GetEntries() const {
  std::vector<Field> entries;
  if (!node_->is_map()) {
    AddError("expected a mapping");
    return entries;
  }
  for (const YamlNode& entry : node_->children) entries.push_back(MakeChild(entry));
  return entries;
}

std::vector<Field> Field::GetElements() const {
  std::vector<Field> elements;
  if (!node_->is_list()) {
    AddError("expected a list");
    return elements;
  }
  for (const YamlNode& element : node_->children) {
    elements.emplace_back(element, Format("{}[{}]", path_, elements.size()), *errors_);
  }
  return elements;
}

std::vector<Field> Field::GetNonEmptyElements() const {
  if (node_->is_list() && node_->children.empty()) AddError("the list must not be empty");
  return GetElements();
}

std::vector<Field> Field::GetElementsOrSelf() const {
  return node_->is_list() ? GetNonEmptyElements() : std::vector{*this};
}

std::optional<std::string> Field::ReadText() const {
  if (node_->is_scalar() && !node_->is_null() && !Trim(node_->text).empty()) return node_->text;
  AddError(node_->is_scalar() ? "must not be blank" : "expected text, not a list or a mapping");
  return std::nullopt;
}

std::string Field::ReadOptionalText(std::string_view name) const {
  const auto entry = GetOptional(name);
  return entry ? entry->ReadText().value_or("") : "";
}

std::string Field::ReadRequiredText(std::string_view name) const {
  return GetRequired(name) ? ReadOptionalText(name) : "";
}

json::object Field::ReadValueMap(std::string_view name) const {
  json::object map;
  if (const auto field = GetOptional(name)) {
    for (const Field& part : field->GetEntries())
      map[part.key()] = part.ReadValue().value_or(Value());
  }
  return map;
}

std::optional<size_t> Field::ReadEnumIndex(std::span<const std::string_view> names) const {
  const auto text = ReadText();
  if (!text) return std::nullopt;
  const auto match = std::ranges::find(names, ToLower(Trim(*text)));
  if (match != names.end()) return match - names.begin();
  AddError(Format("`{}` is not one of {}", *text, JoinText(names, ", ")));
  return std::nullopt;
}

std::optional<bool> Field::ReadBool() const {
  const auto value = ValueFromYaml(*node_);
  if (value && value->is_bool()) return value->get_bool();
  AddError("expected true or false");
  return std::nullopt;
}

std::optional<uint64_t> Field::ReadCount() const {
  static const RE2 kDigits(R"(\+?(\d+))");
  if (uint64_t count = 0; node_->is_plain && RE2::FullMatch(node_->text, kDigits, &count))
    return count;
  AddError(Format("expected a non-negative integer{}",
                  node_->is_scalar() && !node_->is_plain ? ", without quotes" : ""));
  return std::nullopt;
}

std::optional<Value> Field::ReadValue() const {
  auto value = ValueFromYaml(*node_);
  if (value) return *std::move(value);
  AddError(value.error().message);
  return std::nullopt;
}

std::optional<Millis> Field::ReadDuration(Millis min_duration, Millis max_duration) const {
  static const RE2 kDurationPattern(R"(\d+(ms|s|m))");
  const auto raw_text = ReadText();
  if (!raw_text) return std::nullopt;
  const std::string text(Trim(*raw_text));
  if (ParseInteger(text).value_or(-1) >= 0) {
    AddError(Format(R"({0} has no unit; write e.g. "{0}s" or "{0}ms")", text));
  } else if (!RE2::FullMatch(text, kDurationPattern)) {
    AddError(Format(R"(`{}` is not an integer with unit ms, s or m, such as "1500ms")", text));
  } else if (const auto length = ParseDuration(text);
             length && *length >= min_duration && *length <= max_duration) {
    return *length;
  } else {
    AddError(Format("{} is not between {}ms and {}s", text, min_duration.count(),
                    max_duration.count() / 1000));
  }
  return std::nullopt;
}

}  // namespace testscope::collector
