#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <string>
#include <vector>

#include "analysis/failures/failure_mode.h"
#include "base/format.h"
#include "sample_stacks.h"

namespace testscope::analysis {
namespace {

SampleStack GenerateSampleStack() {
  return kSampleStacks.at(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, kSampleStacks.size())));
}

SampleValues GenerateSampleValues() {
  return {.line = *rc::gen::inRange<uint32_t>(4, 100'000),
          .actual = *rc::gen::inRange(0, 100),
          .expected = *rc::gen::inRange(0, 100),
          .directory = Format("/builds/{}/shop", *rc::gen::arbitrary<uint32_t>())};
}

// Returns pieces of sample stacks with arbitrary bytes between them, which reach every parser.
std::string GenerateCorruptStack() {
  std::string text;
  for (const std::string& bytes :
       *rc::gen::resize(6, rc::gen::arbitrary<std::vector<std::string>>())) {
    const std::string stack = MakeSampleFailure(GenerateSampleStack(), {}).stack;
    const auto offsets = rc::gen::resize(100, rc::gen::inRange<size_t>(0, stack.size()));
    text += stack.substr(*offsets, *offsets) + bytes;
  }
  return text;
}

RC_GTEST_PROP(FailureModePropertyTest, AcceptsAnyInput, (const std::string& type)) {
  const Failure failure{type, GenerateCorruptStack(), GenerateCorruptStack()};
  const FailureMode mode = DeriveFailureMode(failure, {.title = type});
  RC_ASSERT(mode.id.size() == 16U);
  RC_ASSERT(IsSameFailureMode(mode, mode) == mode.has_evidence);
}

RC_GTEST_PROP(FailureModePropertyTest, MatchingIsSymmetric, ()) {
  const SampleStack sample = GenerateSampleStack();
  const auto generate_mode = [&] {
    const SampleValues values{*rc::gen::element(12U, 13U), *rc::gen::element(4, 5),
                              *rc::gen::element(3, 6)};
    return DeriveFailureMode(MakeSampleFailure(sample, values), {.title = sample.title});
  };
  const FailureMode first = generate_mode();
  const FailureMode second = generate_mode();
  RC_ASSERT(IsSameFailureMode(first, second) == IsSameFailureMode(second, first));
}

RC_GTEST_PROP(FailureModePropertyTest, IgnoresLineShiftsAndCheckoutDirectory, ()) {
  const SampleStack sample = GenerateSampleStack();
  const SampleValues values = GenerateSampleValues();
  SampleValues moved_values = GenerateSampleValues();
  moved_values.actual = values.actual;
  moved_values.expected = values.expected;
  const TestName test{.title = sample.title};
  RC_ASSERT(IsSameFailureMode(DeriveFailureMode(MakeSampleFailure(sample, values), test),
                              DeriveFailureMode(MakeSampleFailure(sample, moved_values), test)));
}

RC_GTEST_PROP(FailureModePropertyTest, IgnoresVolatileValues, ()) {
  const auto generate_mode = [] {
    const auto generate_number = [] { return *rc::gen::arbitrary<uint16_t>(); };
    const uint64_t id = *rc::gen::arbitrary<uint64_t>();
    const std::string stack = Format(
        "cart_test.go:{}: 10.0.0.{}:{} not ready after {}.{}{} at 2027-01-{:02}T10:00:00Z, "
        "request {:016x}, object 0x{:x}, see /tmp/Test{}/server.log",
        generate_number() + 1, generate_number() % 256, generate_number(), generate_number(),
        generate_number(), *rc::gen::element<std::string>("s", "ms", "µs"),
        generate_number() % 28 + 1, id, id, generate_number());
    return DeriveFailureMode({.stack = stack}, {.title = "TestTotal"});
  };
  const FailureMode first = generate_mode();
  const FailureMode second = generate_mode();
  RC_ASSERT(first.id == second.id);
  RC_ASSERT(IsSameFailureMode(first, second));
}

}  // namespace
}  // namespace testscope::analysis
