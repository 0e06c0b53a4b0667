#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>

#include "otlp/common.h"

namespace testscope::otlp {

// Owns a request body and all data decoded from it.
class Arena {
 public:
  explicit Arena(std::string body) : body_(std::move(body)) {}

  std::string& body() { return body_; }

  template <class T>
  List<T> Copy(std::span<const T> items) {
    if (items.empty()) return {};
    T* storage = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), storage);
    return {storage, items.size()};
  }

  std::string_view Copy(std::string_view text) {
    return {Copy(std::span(text)).items, text.size()};
  }

 private:
  std::string body_;
  std::pmr::monotonic_buffer_resource memory_{16 << 10};
};

}  // namespace testscope::otlp
