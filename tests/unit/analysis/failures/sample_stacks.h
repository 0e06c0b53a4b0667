#pragma once

#include <absl/strings/str_replace.h>

#include <array>
#include <cstdint>
#include <string>

#include "model/execution.h"
#include "model/test_name.h"

namespace testscope::analysis {

// A failed equality check in the format of one test framework.
struct SampleStack {
  const char* name;
  const char* title;
  const char* test_file;
  const char* message;
  const char* stack;
};

// The values of the placeholders of a SampleStack.
struct SampleValues {
  uint32_t line = 12;
  int actual = 4;
  int expected = 3;
  std::string directory = "/home/ci/shop";
};

inline Failure MakeSampleFailure(const SampleStack& sample, const SampleValues& values) {
  const auto substitute = [&](const char* text) {
    return absl::StrReplaceAll(text, {{"$LINE", std::to_string(values.line)},
                                      {"$ACTUAL", std::to_string(values.actual)},
                                      {"$EXPECTED", std::to_string(values.expected)},
                                      {"$DIR", values.directory}});
  };
  return {.message = substitute(sample.message), .stack = substitute(sample.stack)};
}

inline constexpr auto kSampleStacks = std::to_array<SampleStack>({
    {"JUnit", "total", "CartTest.java", "expected: <$EXPECTED> but was: <$ACTUAL>", R"(
org.opentest4j.AssertionFailedError: expected: <$EXPECTED> but was: <$ACTUAL>
	at org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:531)
	at app//shop.CartTest.total(CartTest.java:$LINE)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580))"},
    {"Traceback", "test_total", "test_cart.py", "$ACTUAL != $EXPECTED", R"(
Traceback (most recent call last):
  File "/usr/lib/python3.15/unittest/case.py", line 58, in testPartExecutor
    yield
  File "$DIR/test_cart.py", line $LINE, in test_total
    self.assertEqual(total(), $EXPECTED)
    ~~~~~~~~~~~~~~~~^^^^^^^^^^^^
AssertionError: $ACTUAL != $EXPECTED)"},
    {"PytestLong", "test_total", "test_cart.py", "assert $ACTUAL == $EXPECTED", R"(
    def test_total():
>       assert total() == $EXPECTED
E       assert $ACTUAL == $EXPECTED
E        +  where $ACTUAL = total()

tests/test_cart.py:$LINE: AssertionError)"},
    {"PytestShort", "test_total", "test_cart.py", "assert $ACTUAL == $EXPECTED", R"(
tests/test_cart.py:$LINE: in test_total
    check_total(cart, $EXPECTED)
tests/checks.py:5: in check_total
    assert cart.total == total
E   assert $ACTUAL == $EXPECTED)"},
    {"Jest", "total", "cart.test.js", "expect(received).toBe(expected)", R"(
Error: expect(received).toBe(expected) // Object.is equality

Expected: $EXPECTED
Received: $ACTUAL
    at Object.<anonymous> ($DIR/cart.test.js:$LINE:19)
    at new Promise (<anonymous>)
    at run ($DIR/node_modules/jest-circus/build/run.js:316:40)
    at process.processTicksAndRejections (node:internal/process/task_queues:105:5))"},
    {"Vitest", "total", "cart.test.ts", "expected $ACTUAL to be $EXPECTED", R"(
AssertionError: expected $ACTUAL to be $EXPECTED // Object.is equality
 ❯ tests/cart.test.ts:$LINE:19)"},
    {"PlaywrightJUnit", "total", "cart.spec.ts", "cart.spec.ts:3:1 total", R"(
  [chromium] › cart.spec.ts:3:1 › total ─────

    Error: expect(locator).toHaveCount(expected) failed

    Expected: $EXPECTED
    Received: $ACTUAL

    > $LINE |   await expect(rows).toHaveCount($EXPECTED);
         |                      ^
        at $DIR/cart.spec.ts:$LINE:22

    attachment #1: screenshot (image/png) ─────)"},
    {"GoError", "TestTotal", "cart_test.go", "", R"(
=== RUN   TestTotal
    cart_test.go:3: starting the server
    cart_test.go:$LINE: Total() = $ACTUAL, want $EXPECTED
--- FAIL: TestTotal (0.01s))"},
    {"Testify", "TestTotal", "cart_test.go", "", R"(
    cart_test.go:$LINE:
        	Error Trace:	$DIR/cart_test.go:$LINE
        	Error:      	Not equal:
        	            	expected: $EXPECTED
        	            	actual  : $ACTUAL
        	Test:       	TestTotal)"},
    {"GoPanic", "TestTotal", "cart_test.go", "", R"(
panic: runtime error: index out of range [$ACTUAL] with length $EXPECTED [recovered, repanicked]

goroutine 7 [running]:
testing.tRunner.func1.2({0x5a3e20, 0xc000018150})
	/usr/local/go/src/testing/testing.go:1872 +0x237
panic({0x5a3e20?, 0xc000018150?})
	/usr/local/go/src/runtime/panic.go:783 +0x132
example.com/shop.TestTotal(0xc000003340?)
	$DIR/cart_test.go:$LINE +0x1d
created by testing.(*T).Run in goroutine 1
	/usr/local/go/src/testing/testing.go:1997 +0x465)"},
    {"Dotnet", "Total", "CartTests.cs",
     "Assert.Equal() Failure\nExpected: $EXPECTED\nActual: $ACTUAL", R"(
   at Shop.CartTests.Total() in $DIR/CartTests.cs:line $LINE
   at System.RuntimeMethodHandle.InvokeMethod(Object target, Void** arguments))"},
    {"Rust", "cart::total", "lib.rs", "", R"(
thread 'cart::total' (4711) panicked at src/lib.rs:$LINE:5:
assertion `left == right` failed
  left: $ACTUAL
 right: $EXPECTED
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace)"},
    {"RustBefore173", "cart::total", "lib.rs", "", R"(
thread 'cart::total' panicked at 'assertion failed: `(left == right)`
  left: `$ACTUAL`,
 right: `$EXPECTED`', src/lib.rs:$LINE:5)"},
    {"RSpec", "has a total", "cart_spec.rb", "expected: $EXPECTED", R"(
Failure/Error: expect(total).to eq($EXPECTED)
  expected: $EXPECTED
       got: $ACTUAL
./spec/cart_spec.rb:$LINE:in 'block (2 levels) in <top (required)>'
/usr/lib/ruby/gems/rspec-core/lib/rspec/core/example.rb:263:in 'instance_exec')"},
    {"Minitest", "test_total", "cart_test.rb",
     "Failure:\nCartTest#test_total [test/cart_test.rb:$LINE]:\nExpected: $EXPECTED\nActual: "
     "$ACTUAL",
     "test/cart_test.rb:$LINE:in `test_total'"},
    {"PHPUnit", "testTotal", "CartTest.php", "CartTest::testTotal", R"(
CartTest::testTotal
Failed asserting that $ACTUAL matches expected $EXPECTED.

$DIR/vendor/phpunit/phpunit/src/Framework/Assert.php:99
$DIR/tests/CartTest.php:$LINE)"},
    {"GoogleTest", "Total", "cart_test.cc", "", R"(
$DIR/cart_test.cc:$LINE
Expected equality of these values:
  Total()
    Which is: $ACTUAL
  $EXPECTED)"},
    {"Catch2", "total", "cart_test.cpp", "Total() == $EXPECTED", R"(
FAILED:
  REQUIRE( Total() == $EXPECTED )
with expansion:
  $ACTUAL == $EXPECTED
at $DIR/cart_test.cpp:$LINE)"},
    {"BoostTestJUnit", "total", "cart_test.cpp", "failure", R"(
ASSERTION FAILURE:
- file   : cart_test.cpp
- line   : $LINE
- message: check Total() == $EXPECTED has failed [$ACTUAL != $EXPECTED])"},
    {"BoostTestConsole", "total", "cart_test.cpp", "Running 1 test case...", R"(
Running 1 test case...
$DIR/cart_test.cpp($LINE): error: in "total": check Total() == $EXPECTED has failed [$ACTUAL != $EXPECTED]
*** 1 failure is detected in the test module "cart")"},
    {"Doctest", "total", "cart_test.cpp", "$ACTUAL == $EXPECTED", R"(
$DIR/cart_test.cpp:$LINE:
CHECK( Total() == $EXPECTED ) is NOT correct!
  values: CHECK( $ACTUAL == $EXPECTED ))"},
});

}  // namespace testscope::analysis
