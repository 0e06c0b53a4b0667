#include "collector/assertions/golden.h"

#include <map>

#include "base/format.h"
#include "collector/assertions/item_diff.h"
#include "collector/spec/field.h"

namespace testscope::collector {
namespace {

json::object RemoveKeys(json::object map, const std::vector<std::string>& names) {
  for (const std::string& name : names) map.erase(name);
  return map;
}

// Returns a copy of `item` with only the data that a golden file stores.
Item ToGoldenItem(const Item& item, const std::vector<std::string>& ignored_names) {
  return {
      .signal = item.signal,
      .fields = RemoveKeys(item.fields, ignored_names),
      .attributes = RemoveKeys(item.attributes, ignored_names),
      .scope = std::make_shared<const json::object>(RemoveKeys(*item.scope, ignored_names)),
      .resource = std::make_shared<const json::object>(RemoveKeys(*item.resource, ignored_names))};
}

// Sorts `map` by key, because some processors emit attributes in nondeterministic order.
json::object SortByKey(const json::object& map) {
  std::map<std::string_view, const Value*> sorted;
  for (const auto& [key, value] : map) sorted[key] = &value;
  json::object out;
  for (const auto& [key, value] : sorted) out[key] = *value;
  return out;
}

Value MakeGoldenEntry(const Item& item) {
  json::object entry;
  entry["signal"] = GetSignalName(item.signal);
  for (const auto& [name, value] : item.fields) entry[name] = value;
  if (!item.attributes.empty()) entry["attributes"] = SortByKey(item.attributes);
  if (!item.scope->empty()) entry["scope"] = SortByKey(*item.scope);
  if (!item.resource->empty()) entry["resource"] = SortByKey(*item.resource);
  return entry;
}

Item ReadGoldenEntry(const Field& entry) {
  Item item{.signal = Signal::kTraces,
            .attributes = entry.ReadValueMap("attributes"),
            .scope = std::make_shared<const json::object>(entry.ReadValueMap("scope")),
            .resource = std::make_shared<const json::object>(entry.ReadValueMap("resource"))};
  if (const auto signal = entry.GetRequired("signal")) {
    item.signal =
        static_cast<Signal>(signal->ReadEnumIndex(GetEnumValueNames("signal")).value_or(0));
  }
  for (const Field& part : entry.GetEntries()) {
    if (part.key() == "attributes" || part.key() == "scope" || part.key() == "resource") continue;
    item.fields[part.key()] = part.ReadValue().value_or(Value());
  }
  return item;
}

}  // namespace

std::string SerializeGoldenFile(const Assertion& assertion, const ItemSelection& items) {
  std::map<std::string, std::multimap<std::string, Value>> sorted;
  for (const Item* item : items) {
    const Value entry = MakeGoldenEntry(ToGoldenItem(*item, assertion.ignored_names));
    sorted[item->exporter].emplace(FormatItemLabel(*item) + FormatValue(entry), entry);
  }
  YamlNode document = YamlNode::MakeMap();
  for (const auto& [exporter, entries] : sorted) {
    YamlNode& list = document.Set(exporter, YamlNode::MakeList());
    for (const auto& [sort_key, entry] : entries) list.children.push_back(ValueToYaml(entry));
  }
  return SerializeYaml(document);
}

Result<std::vector<std::string>> DiffGoldenFile(const Assertion& assertion,
                                                const ItemSelection& items) {
  struct ComparedItems {
    std::vector<Item> expected, actual;
  };
  std::map<std::string, ComparedItems> by_exporter;
  ErrorList errors;
  if (const auto document = ReadYamlFile(assertion.golden_path, errors)) {
    for (const Field& exporter : Field(*document, "", errors).GetEntries()) {
      for (const Field& entry : exporter.GetElements()) {
        by_exporter[exporter.key()].expected.push_back(
            ToGoldenItem(ReadGoldenEntry(entry), assertion.ignored_names));
      }
    }
  }
  if (!errors.empty())
    return InvalidInput("{}", errors.FormatErrors("cannot read the golden file"));
  for (const Item* item : items) {
    by_exporter[item->exporter].actual.push_back(ToGoldenItem(*item, assertion.ignored_names));
  }

  std::vector<std::string> differences;
  for (const auto& [exporter, compared] : by_exporter) {
    for (const ItemDiff& diff : DiffItems(FilterByExporter("", compared.expected),
                                          FilterByExporter("", compared.actual))) {
      for (const std::string& line : FormatItemDiff(diff, "is missing", "is not in the file")) {
        differences.push_back(Format("at {}: {}", exporter, line));
      }
    }
  }
  return differences;
}

}  // namespace testscope::collector
