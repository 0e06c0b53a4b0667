#pragma once

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include <optional>
#include <string_view>
#include <vector>

#include "api/core/codec.h"
#include "export/id_queue.h"
#include "model/ids.h"

namespace testscope::site {

// The runs and tests that the rows of some responses are about, in order of first occurrence.
struct ReferencedIds {
  // Adds the members called `test_id` and `run_id` at any depth of `value`. Secondary references,
  // such as `history_run_ids`, are ignored, because they would exhaust the limit on exported runs.
  template <class T>
  void Collect(const T& value) {
    if constexpr (api::DescribedStruct<T>) {
      namespace describe = boost::describe;
      using Members = describe::describe_members<T, describe::mod_public | describe::mod_inherited>;
      boost::mp11::mp_for_each<Members>([&]<class Member>(Member) {
        constexpr std::string_view kName = Member::name;
        if constexpr (kName == "test_id" || kName == "run_id") {
          AddId(value.*Member::pointer);
        } else {
          Collect(value.*Member::pointer);
        }
      });
    } else if constexpr (requires { value.has_value(); }) {
      if (value) Collect(*value);
    }
  }

  template <class T>
  void Collect(const std::vector<T>& items) {
    for (const T& item : items) Collect(item);
  }

  void AddId(std::optional<RunId> id) {
    if (id) runs.Add(*id);
  }
  void AddId(TestId id) { tests.Add(id); }

  IdQueue<RunId> runs;
  IdQueue<TestId> tests;
};

}  // namespace testscope::site
