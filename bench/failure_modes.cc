// Derives failure modes for failure_modes.py and for the end-to-end tests.
//
// Reads a JSON array of failures from standard input. Each has the string fields "type", "message",
// "stack", "file_path", "suite" and "title". Writes a JSON array with the mode of each, the median
// time to derive it, and the indexes of the earlier failures of the same test that it matches.

#include <boost/json.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "analysis/failures/failure_mode.h"
#include "analysis/failures/signature.h"

namespace testscope::analysis {
namespace {

std::string GetField(const boost::json::value& record, const char* name) {
  const boost::json::value* field = record.as_object().if_contains(name);
  return field != nullptr && field->is_string() ? std::string(field->get_string()) : std::string();
}

double MeasureMedianMicroseconds(const Failure& failure, const TestName& test) {
  std::array<double, 5> samples{};
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    DeriveFailureMode(failure, test);
    sample =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

boost::json::array DescribeFailures(const boost::json::array& records) {
  boost::json::array results;
  std::vector<FailureMode> modes;
  std::map<std::array<std::string, 3>, std::vector<size_t>> indexes_by_test;
  for (const boost::json::value& record : records) {
    const Failure failure{GetField(record, "type"), GetField(record, "message"),
                          GetField(record, "stack")};
    const TestName test{GetField(record, "file_path"), GetField(record, "suite"),
                        GetField(record, "title")};
    const FailureMode& mode = modes.emplace_back(DeriveFailureMode(failure, test));
    std::vector<size_t>& earlier_indexes =
        indexes_by_test[{test.file_path, test.suite, test.title}];
    boost::json::array matches;
    for (const size_t index : earlier_indexes) {
      if (IsSameFailureMode(modes[index], mode)) matches.emplace_back(index);
    }
    earlier_indexes.push_back(modes.size() - 1);
    results.push_back({{"id", mode.id},
                       {"error_key", mode.error_key},
                       {"is_informative", mode.has_informative_message},
                       {"file", mode.test_location.file},
                       {"line", mode.test_location.line},
                       {"signature", ComputeSignature(failure.message)},
                       {"microseconds", MeasureMedianMicroseconds(failure, test)},
                       {"matches", matches}});
  }
  return results;
}

}  // namespace
}  // namespace testscope::analysis

int main() {
  std::ios::sync_with_stdio(false);
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  std::cout << testscope::analysis::DescribeFailures(boost::json::parse(input).as_array()) << '\n';
}
