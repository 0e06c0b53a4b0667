#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace testscope {

// A heap-allocated std::optional for large values that are usually absent. It has the size of a
// pointer.
template <class T>
class BoxedOptional {
 public:
  BoxedOptional() = default;
  BoxedOptional(T value) : value_(std::make_unique<T>(std::move(value))) {}
  BoxedOptional(std::optional<T> optional_value)
      : BoxedOptional(optional_value ? BoxedOptional(*std::move(optional_value))
                                     : BoxedOptional()) {}
  BoxedOptional(const BoxedOptional& other)
      : BoxedOptional(other ? BoxedOptional(*other) : BoxedOptional()) {}
  BoxedOptional(BoxedOptional&&) = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies `other` before assigning.
  BoxedOptional& operator=(const BoxedOptional& other) { return *this = BoxedOptional(other); }
  BoxedOptional& operator=(BoxedOptional&&) = default;

  explicit operator bool() const { return value_ != nullptr; }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  T value_or(T default_value) const { return value_ ? *value_ : std::move(default_value); }

  T& emplace() { return *(value_ = std::make_unique<T>()); }
  void reset() { value_.reset(); }

  friend bool operator==(const BoxedOptional& a, const BoxedOptional& b) {
    return a && b ? *a == *b : !a && !b;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace testscope
