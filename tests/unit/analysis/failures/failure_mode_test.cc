#include "analysis/failures/failure_mode.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "analysis/failures/signature.h"
#include "base/format.h"
#include "sample_stacks.h"

namespace testscope::analysis {
namespace {

class StackFormatTest : public testing::TestWithParam<SampleStack> {
 protected:
  static FailureMode DeriveMode(const SampleValues& values, const char* suite = "") {
    return DeriveFailureMode(MakeSampleFailure(GetParam(), values),
                             {.suite = suite, .title = GetParam().title});
  }
};

TEST_P(StackFormatTest, FindsTestLocation) {
  const FailureMode mode = DeriveMode({.line = 27});
  EXPECT_THAT(mode.test_location.file, testing::EndsWith(GetParam().test_file));
  EXPECT_EQ(mode.test_location.line, 27);
}

TEST_P(StackFormatTest, MatchesAfterLineDrift) {
  EXPECT_TRUE(IsSameFailureMode(DeriveMode({}), DeriveMode({.line = 40, .directory = "/b/c"})));
}

TEST_P(StackFormatTest, MatchesAnotherActualValueAtSameLine) {
  EXPECT_TRUE(IsSameFailureMode(DeriveMode({}), DeriveMode({.actual = 5})));
  EXPECT_EQ(DeriveMode({}).id, DeriveMode({.actual = 5}).id);
}

TEST_P(StackFormatTest, SeparatesAdjacentAssertions) {
  const FailureMode other = DeriveMode({.line = 13, .actual = 41, .expected = 42});
  EXPECT_FALSE(IsSameFailureMode(DeriveMode({}), other));
  EXPECT_NE(DeriveMode({}).id, other.id);
}

TEST_P(StackFormatTest, SeparatesTestsByIdButMatchesAfterRename) {
  EXPECT_FALSE(DeriveMode({}).has_informative_message);
  EXPECT_NE(DeriveMode({}).id, DeriveMode({}, "Other").id);
  EXPECT_TRUE(IsSameFailureMode(DeriveMode({}), DeriveMode({}, "Other")));
}

INSTANTIATE_TEST_SUITE_P(Frameworks, StackFormatTest, testing::ValuesIn(kSampleStacks),
                         [](const auto& info) { return info.param.name; });

FailureMode DeriveModeOfStack(const std::string& stack, const char* title = "total") {
  return DeriveFailureMode({.stack = stack}, {.title = title});
}

std::string MakeJvmStack(std::string_view header, int line,
                         std::string_view callee = "org.junit.Assert.assertTrue") {
  return Format("{}\n\tat {}(Callee.java:5)\n\tat shop.CartTest.total(CartTest.java:{})", header,
                callee, line);
}

std::string MakeJvmHelperStack(int helper_line, int line) {
  return Format(
      "java.lang.AssertionError\n\tat shop.CartTest.check(CartTest.java:{})\n"
      "\tat shop.CartTest.total(CartTest.java:{})",
      helper_line, line);
}

std::string MakeJavaScriptStack(std::string_view header, int line) {
  return Format("{}\n    at /app/cart.test.js:{}:5\n", header, line);
}

struct FailurePair {
  const char* description;
  std::string first_stack;
  std::string second_stack;
};

TEST(FailureModeTest, MatchesRepeatedFailures) {
  const FailurePair pairs[] = {
      {"a bare assertion at one line", MakeJvmStack("AssertionError", 10),
       MakeJvmStack("AssertionError", 10)},
      {"a helper that moved with the test", MakeJvmHelperStack(5, 10), MakeJvmHelperStack(8, 13)},
      {"a moved assertion with its own message", MakeJvmStack("AssertionError: cart is stale", 10),
       MakeJvmStack("AssertionError: cart is stale", 30)},
      {"a moved call of the function that threw",
       MakeJvmStack("NullPointerException", 10, "shop.Cart.add"),
       MakeJvmStack("NullPointerException", 30, "shop.Cart.add")},
      {"a moved bound", MakeJavaScriptStack("AssertionError: expected 512 to be less than 500", 10),
       MakeJavaScriptStack("AssertionError: expected 731 to be less than 500", 30)},
      {"thread dumps", "TimeoutException: no leader\n\"a\" prio=5\n at a.B.c(B.java:1)",
       "TimeoutException: no leader\n\"b\" prio=5\n at d.E.f(E.java:2)"},
      {"a log line that repeats", "a_test.go:5: retry 1\na_test.go:9: got 1, want 2",
       "a_test.go:5: retry 1\na_test.go:5: retry 2\na_test.go:9: got 1, want 2"},
      {"a timeout without a location", "Timeout of 2000ms exceeded", "Timeout of 5000ms exceeded"},
  };
  for (const auto& [description, first, second] : pairs) {
    EXPECT_TRUE(IsSameFailureMode(DeriveModeOfStack(first), DeriveModeOfStack(second)))
        << description;
  }
}

TEST(FailureModeTest, SeparatesDifferentFailures) {
  const std::string soft_error = MakeJavaScriptStack("Error: expected 1 to be 2", 10);
  const std::string call_log =
      "Error: locator.click: Test timeout of 30000ms exceeded.\nCall log:\n";
  const std::string pytest_end = "> assert ok()\nE assert False\ntest_cart.py:9: AssertionError";
  const FailurePair pairs[] = {
      {"a timeout and an assertion", MakeJvmStack("TimeoutException", 10),
       MakeJvmStack("AssertionError: total was 0", 10)},
      {"bare assertions at two lines", MakeJvmStack("AssertionError", 10),
       MakeJvmStack("AssertionError", 11)},
      {"boolean assertions at two lines",
       MakeJavaScriptStack("AssertionError: expected false to be true // Object.is equality", 10),
       MakeJavaScriptStack("AssertionError: expected false to be true // Object.is equality", 11)},
      {"two calls of one helper", MakeJvmHelperStack(5, 10), MakeJvmHelperStack(5, 13)},
      {"two functions that threw", MakeJvmStack("NullPointerException", 10, "shop.Cart.add"),
       MakeJvmStack("NullPointerException", 10, "shop.Cart.remove")},
      {"two causes", MakeJvmStack("IOException: cannot start", 10) + "\nCaused by: BindException",
       MakeJvmStack("IOException: cannot start", 10) + "\nCaused by: ParseException"},
      {"two HTTP statuses", MakeJavaScriptStack("Error: expected 503 to be 200", 10),
       MakeJavaScriptStack("Error: expected 404 to be 200", 10)},
      {"two strings", MakeJavaScriptStack("Error: expected 'pending' to be 'paid'", 10),
       MakeJavaScriptStack("Error: expected 'declined' to be 'paid'", 10)},
      {"two locators", MakeJavaScriptStack(call_log + "- waiting for getByText('Pay')", 10),
       MakeJavaScriptStack(call_log + "- waiting for getByText('Add')", 10)},
      {"a second soft assertion", soft_error,
       soft_error + MakeJavaScriptStack("Error: expected 1 to be 2", 11)},
      {"a second Go error", "a_test.go:5: got 1, want 2",
       "a_test.go:5: got 1, want 2\na_test.go:9: cart is stale"},
      {"a second GoogleTest failure", "a_test.cc:5\nFailed",
       "a_test.cc:5\nFailed\na_test.cc:9\nFailed"},
      {"two data races", "WARNING: DATA RACE\nshop.Add()\ntesting.go:1: race detected",
       "WARNING: DATA RACE\nshop.Remove()\ntesting.go:1: race detected"},
      {"identical pytest statements", "def total():\n" + pytest_end,
       "def total():\nassert ok()\n" + pytest_end},
      {"two exit codes", "migration: exit status 137", "migration: exit status 1"},
      {"assertions without a location", "assert 4 == 3", "assert 41 == 42"},
      {"an unknown format", "Starting\nthe cart is stale", "Starting\nthe price is negative"},
  };
  for (const auto& [description, first, second] : pairs) {
    EXPECT_FALSE(IsSameFailureMode(DeriveModeOfStack(first), DeriveModeOfStack(second)))
        << description;
  }
}

TEST(FailureModeTest, FailureWithoutEvidenceMatchesNothing) {
  for (const Failure& failure :
       {Failure(), Failure{.message = "Failed"}, Failure{.type = "AssertionError"},
        Failure{.message = "exited with error code 1"},
        Failure{.type = "failure", .message = "test failed"}}) {
    const FailureMode mode = DeriveFailureMode(failure, {.title = "total"});
    EXPECT_FALSE(IsSameFailureMode(mode, mode)) << failure.type << failure.message;
    EXPECT_NE(mode.id, DeriveFailureMode(failure, {.title = "count"}).id);
  }
}

TEST(FailureModeTest, InformativeCauseHasOneIdAcrossTests) {
  const FailurePair pairs[] = {
      {"a refused connection",
       R"(a_test.go:5: Get "http://127.0.0.1:4100/cart": connect: connection refused)",
       R"(b_test.go:9: Post "http://127.0.0.1:4200/user": connect: connection refused)"},
      {"an application error", MakeJvmStack("SQLException: database is locked", 10),
       MakeJvmStack("SQLException: database is locked", 20, "shop.Users.add")},
  };
  for (const auto& [description, first, second] : pairs) {
    const FailureMode mode = DeriveModeOfStack(first);
    EXPECT_TRUE(mode.has_informative_message) << description;
    EXPECT_EQ(mode.id, DeriveModeOfStack(second, "count").id) << description;
    EXPECT_EQ(mode.error_key, DeriveModeOfStack(second, "count").error_key) << description;
  }
}

TEST(FailureModeTest, SeparatesFlakeFromFlakeWithFurtherError) {
  const std::string javascript = "Error: server not ready\n    at /app/cart.test.js:5:9\n";
  const std::string jvm = MakeJvmStack("java.io.IOException: server not ready", 10) + "\n";
  const std::string thread_dump =
      "TimeoutException: no leader\n\"main\" prio=5 tid=1\n\tat shop.Pool.take(Pool.java:3)\n";
  const std::string call_log = "Error: click failed\nCall log:\n- waiting for locator('#pay')\n";
  const std::pair<std::string, std::string> flakes_and_errors[] = {
      {javascript, "'cart is empty'"},
      {javascript, "thrown: \"cart is empty\"\n    at /app/cart.test.js:5:9"},
      {jvm, "cart is empty"},
      {thread_dump, MakeJvmStack("java.lang.IllegalStateException: cart is empty", 12)},
      {call_log, "Error: cart is empty\n    at /app/cart.test.js:5:9"},
  };
  for (const auto& [flake, error] : flakes_and_errors) {
    const FailureMode both = DeriveModeOfStack(flake + error);
    EXPECT_FALSE(IsSameFailureMode(DeriveModeOfStack(flake), both)) << flake << error;
    EXPECT_TRUE(IsSameFailureMode(both, both)) << flake << error;
  }
}

TEST(FailureModeTest, IgnoresAttachmentsAndElidedFramesAfterStack) {
  const std::string flake = "Error: server not ready\n    at /app/cart.test.js:5:9\n";
  for (const char* suffix : {"    at async Promise.all (index 0)", "... 12 more",
                             "attachment #1: trace\ntest-results/cart/trace.zip",
                             "Error Context: test-results/cart/error-context.md"}) {
    EXPECT_TRUE(IsSameFailureMode(DeriveModeOfStack(flake), DeriveModeOfStack(flake + suffix)))
        << suffix;
  }
}

TEST(FailureModeTest, SeparatesGenericCausesByFunction) {
  const auto derive_mode = [](std::string_view function) {
    return DeriveModeOfStack(
        MakeJvmStack("java.lang.RuntimeException: task failed", 10, "shop.Pool.join") + "\n" +
        MakeJvmStack("Caused by: java.lang.NullPointerException", 10, function));
  };
  EXPECT_TRUE(IsSameFailureMode(derive_mode("shop.Price.round"), derive_mode("shop.Price.round")));
  EXPECT_FALSE(IsSameFailureMode(derive_mode("shop.Price.round"), derive_mode("shop.Tax.apply")));
}

TEST(FailureModeTest, SeparatesAssertionsBeforeSameTeardownError) {
  const auto derive_mode = [](std::string_view statement) {
    return DeriveModeOfStack(
        Format("def total():\n> {}\nE assert 4 == 3\ntest_cart.py:9: AssertionError\n"
               "def database():\n> close()\nE OSError: still open\ntest_cart.py:3: OSError",
               statement));
  };
  EXPECT_TRUE(
      IsSameFailureMode(derive_mode("assert count == 3"), derive_mode("assert count == 3")));
  EXPECT_FALSE(IsSameFailureMode(derive_mode("assert count == 3"), derive_mode("assert tax == 3")));
}

TEST(FailureModeTest, ClassifiesMessagesAndSignaturesAlike) {
  const std::pair<const char*, bool> messages[] = {
      {"connect ECONNREFUSED 127.0.0.1:5432", true},
      {"cart_test.go:12: dial tcp 10.0.0.1:80: connection refused", true},
      {"No space left on device", true},
      {"OperationalError: database is locked", true},
      {"", false},
      {"Failed", false},
      {"assert 4 == 3", false},
      {"AssertionError: total was 0", false},
      {"expected:<1> but was:<0>", false},
      {"cart_test.go:12: wrong cart total", false},
      {"/app/tests/cart_test.cc:12", false},
      {"Test timeout of 30000ms exceeded.", false},
      {"Cannot read properties of undefined (reading 'id')", false},
      {"expected 'ok' to be 'connection refused'", false},
  };
  for (const auto& [message, is_informative] : messages) {
    EXPECT_EQ(DeriveFailureMode({.message = message}, {}).has_informative_message, is_informative)
        << message;
    EXPECT_EQ(IsInformativeSignature(ComputeSignature(message)), is_informative) << message;
  }
}

}  // namespace
}  // namespace testscope::analysis
