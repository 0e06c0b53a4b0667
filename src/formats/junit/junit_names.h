#pragma once

#include <string>
#include <string_view>

#include "model/test_name.h"

namespace testscope::formats {

// The JUnit XML producers that need special handling.
enum class JunitDialect { kOther, kPytest, kGo, kPlaywright };

// The context that a <testcase> inherits from its enclosing elements.
struct JunitScope {
  JunitDialect dialect = JunitDialect::kOther;
  std::string_view suite;  // The name of the innermost suite.
  std::string suite_path;  // The joined names of all enclosing suites.
  std::string_view file;
  std::string_view project;  // The Playwright project name.
};

// Builds the test names for the cases of one suite. `scope` and all string views passed in must
// outlive the builder.
class JunitNameBuilder {
 public:
  explicit JunitNameBuilder(const JunitScope& scope);

  // Returns the test name for a case's attributes. `has_status` is true if the case has a `status`
  // attribute, as C and C++ tools write.
  TestName BuildName(std::string_view class_name, std::string_view name, std::string_view file,
                     bool has_status);

  // Returns the dialect detected by the last BuildName call.
  JunitDialect dialect() const { return dialect_; }

 private:
  void ResolveClass(std::string_view class_name, std::string_view file, bool has_python_title);
  void SplitTitle(std::string_view title, TestName& name) const;

  const JunitScope& scope_;
  // The suite's `name` attribute is used as `suite_file_` if it is a source path, and otherwise as
  // `suite_name_`.
  std::string_view suite_file_;
  std::string_view suite_name_;

  // Consecutive cases usually share a class, so its path and suite are cached.
  bool is_cache_valid_ = false;
  std::string_view class_name_;
  std::string_view file_;
  bool has_python_title_ = false;
  TestName cached_name_;
  JunitDialect dialect_ = JunitDialect::kOther;
  bool title_contains_suite_ = false;
};

}  // namespace testscope::formats
