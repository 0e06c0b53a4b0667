#pragma once

#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

// External names of enumerations that BOOST_DESCRIBE_ENUM describes. The enumerator kProductBug has
// the name "product_bug".
namespace testscope {

template <class Enum>
concept DescribedEnum = boost::describe::has_describe_enumerators<Enum>::value;

struct Enumerator {
  int64_t value = 0;
  std::string name;
};

// Returns "product_bug" for the identifier "kProductBug".
std::string ToEnumeratorName(std::string_view identifier);

// Returns the value whose name is `text` in any letter case. The error starts with `parameter` and
// lists the valid names.
Result<int64_t> ParseEnumerator(std::span<const Enumerator> enumerators, std::string_view parameter,
                                std::string_view text);

template <DescribedEnum Enum>
std::span<const Enumerator> GetEnumerators() {
  static const auto enumerators = []<template <class...> class List, class... Item>(List<Item...>) {
    return std::vector<Enumerator>{
        {std::to_underlying(Item::value), ToEnumeratorName(Item::name)}...};
  }(boost::describe::describe_enumerators<Enum>());
  return enumerators;
}

// `value` must be one of the enumerators.
template <DescribedEnum Enum>
std::string_view GetEnumName(Enum value) {
  const int64_t number = std::to_underlying(value);
  return std::ranges::find(GetEnumerators<Enum>(), number, &Enumerator::value)->name;
}

template <DescribedEnum Enum>
Result<Enum> ParseEnum(std::string_view parameter, std::string_view text) {
  return static_cast<Enum>(TRY(ParseEnumerator(GetEnumerators<Enum>(), parameter, text)));
}

}  // namespace testscope
