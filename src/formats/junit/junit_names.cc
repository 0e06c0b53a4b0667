#include "formats/junit/junit_names.h"

#include <re2/re2.h>

#include "base/text.h"
#include "formats/naming.h"

namespace testscope::formats {
namespace {

// Detects pytest and unittest when the suite has a custom name. A JVM package can be named like a
// test module, so a `dotted_name` with a class also requires `file` or `has_python_title`.
bool IsPythonModule(std::string_view dotted_name, std::string_view file, bool has_python_title) {
  static const RE2 kModule(R"((?:[\w-]+\.)*(?:test_\w+|[a-z]\w*_test)((?:\.[A-Z]\w*)*))");
  std::string classes;
  return (file.empty() || file.ends_with(".py")) && dotted_name.contains('.') &&
         RE2::FullMatch({dotted_name.data(), dotted_name.size()}, kModule, &classes) &&
         (classes.empty() || !file.empty() || has_python_title);
}

bool IsGoPackage(std::string_view name) {
  static const RE2 kImportPath(R"([a-z0-9-]+(?:\.[a-z0-9-]+)+(?:/[\w.~-]+)+)");
  return RE2::FullMatch({name.data(), name.size()}, kImportPath);
}

}  // namespace

JunitNameBuilder::JunitNameBuilder(const JunitScope& scope)
    : scope_(scope), suite_file_(scope.file) {
  if (IsSourcePath(scope.suite)) {
    if (suite_file_.empty()) suite_file_ = scope.suite;
  } else if (scope.suite != "undefined" && scope.suite != "Root Suite") {
    suite_name_ = scope.suite;
  }
}

void JunitNameBuilder::ResolveClass(std::string_view class_name, std::string_view file,
                                    bool has_python_title) {
  if (is_cache_valid_ && class_name == class_name_ && file == file_ &&
      has_python_title == has_python_title_)
    return;
  has_python_title_ = has_python_title;
  is_cache_valid_ = true;
  class_name_ = class_name;
  file_ = file;
  cached_name_ = {.file_path = std::string(file.empty() ? suite_file_ : file)};
  dialect_ = scope_.dialect;
  title_contains_suite_ = IsSourcePath(class_name);
  if (title_contains_suite_) {
    if (file.empty()) cached_name_.file_path = class_name;
  } else if (dialect_ == JunitDialect::kGo || IsGoPackage(scope_.suite)) {
    dialect_ = JunitDialect::kGo;
    cached_name_.file_path = scope_.suite;
  } else if (class_name.empty()) {
    if (dialect_ != JunitDialect::kPytest) SetNameFromClass(suite_name_, cached_name_);
  } else if (dialect_ == JunitDialect::kPytest ||
             IsPythonModule(class_name, file, has_python_title)) {
    dialect_ = JunitDialect::kPytest;
    SetNameFromPythonModule(class_name, cached_name_);
  } else if (class_name == "test") {  // Node.js writes this class name for every case.
    cached_name_.suite = scope_.suite_path;
  } else {
    SetNameFromClass(class_name, cached_name_);
  }
}

// Splits `title` into the suite and title of `name`. Vitest and Playwright prefix the title with
// the enclosing `describe` blocks.
void JunitNameBuilder::SplitTitle(std::string_view title, TestName& name) const {
  const std::string_view separator = dialect_ == JunitDialect::kPlaywright ? " › " : " > ";
  if (const std::string project = "[" + std::string(scope_.project) + "] ";
      !scope_.project.empty() && title.starts_with(project)) {
    title.remove_prefix(project.size());
  }
  for (size_t end = title.find(separator); end != std::string_view::npos;
       end = title.find(separator)) {
    name.suite = JoinSuiteLevel(name.suite, title.substr(0, end));
    title.remove_prefix(end + separator.size());
  }
  name.title = title;
}

TestName JunitNameBuilder::BuildName(std::string_view class_name, std::string_view name,
                                     std::string_view file, bool has_status) {
  class_name = TruncateName(Trim(class_name));
  name = TruncateName(Trim(name));
  file = TruncateName(file);
  if (name.empty()) name = class_name.empty() ? scope_.suite : class_name;

  // Jest, Mocha and CTest use the test name as the class name, and Jest and Mocha prefix the name
  // with the suite name. CTest names the suite after the host.
  const bool has_prefix = !suite_name_.empty() && name.starts_with(suite_name_) &&
                          name.substr(suite_name_.size()).starts_with(' ');
  const bool ends_with_class = !class_name.empty() && name.ends_with(class_name);
  const std::string_view name_prefix = name.substr(0, name.size() - class_name.size());
  const bool is_mocha = ends_with_class && !suite_name_.empty() && name_prefix.ends_with(' ') &&
                        Trim(name_prefix).ends_with(suite_name_);
  if (is_mocha || (ends_with_class && name_prefix.empty() && !IsSourcePath(name))) {
    dialect_ = JunitDialect::kOther;
    is_cache_valid_ = false;
    TestName test{.file_path = std::string(file.empty() ? suite_file_ : file)};
    if (!has_status) test.suite = is_mocha ? Trim(name_prefix) : suite_name_;
    test.title = is_mocha ? class_name : name.substr(has_prefix ? suite_name_.size() + 1 : 0);
    return test;
  }

  // Maven and Gradle use the class name as the suite name.
  ResolveClass(class_name, file, name.starts_with("test_") && class_name != scope_.suite);
  TestName test = cached_name_;
  if (title_contains_suite_) {
    SplitTitle(name, test);
    return test;
  }
  test.title = name;
  if (dialect_ == JunitDialect::kPytest && name.ends_with(']') && name.contains('[')) {
    const size_t bracket_offset = name.find('[');
    SetParameters(name.substr(bracket_offset + 1, name.size() - bracket_offset - 2), test);
  }
  return test;
}

}  // namespace testscope::formats
