// Measures the ingest baseline: parsing OTLP/JSON files with simdjson, plus one SHA-256 and one
// hash map lookup per span, on one core and without storage. It prints spans per second.
#include <absl/container/flat_hash_map.h>
#include <simdjson.h>

#include <chrono>
#include <print>
#include <vector>

#include "base/hash.h"
#include "base/system.h"

namespace {

using HashCounts = absl::flat_hash_map<std::string, int64_t>;

int64_t VisitSpans(simdjson::dom::element request, HashCounts& hash_counts) {
  int64_t span_count = 0;
  std::string name;
  for (const auto resource : request["resourceSpans"]) {
    for (const auto scope : resource["scopeSpans"]) {
      for (const auto span : scope["spans"]) {
        name.clear();
        for (const auto attribute : span["attributes"]) {
          const std::string_view key = attribute["key"];
          if (key == "test.file_path" || key == "test.suite" || key == "test.title") {
            name += std::string_view(attribute["value"]["stringValue"]);
          }
        }
        ++hash_counts[testscope::ComputeSha256Hex(name)];
        ++span_count;
      }
    }
  }
  return span_count;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<simdjson::padded_string> bodies;
  for (int index = 1; index < argc; ++index) {
    const auto text = testscope::ReadFile(argv[index]);
    if (!text) {
      std::println(stderr, "{}", text.error().message);
      return 2;
    }
    bodies.emplace_back(*text);
  }
  simdjson::dom::parser parser;
  HashCounts hash_counts;
  int64_t span_count = 0;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  for (; elapsed.count() < 1; elapsed = std::chrono::steady_clock::now() - start) {
    for (const auto& body : bodies) span_count += VisitSpans(parser.parse(body), hash_counts);
  }
  std::println("{:.0f}", static_cast<double>(span_count) / elapsed.count());
}
