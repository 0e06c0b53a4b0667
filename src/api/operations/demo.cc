#include "api/operations/demo.h"

#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/demo/demo.h"

namespace testscope::api {
namespace {

Result<DemoSummary> LoadDemo(RequestContext& context, NoParameters /*request*/) {
  const app::DemoReceipt receipt =
      TRY(app::LoadDemo(context.app.database(), context.app.projects(), context.app.result_writer(),
                        context.project(), context.now));
  context.audit = {std::string(kLoadDemo.endpoint.summary), receipt.project};
  return DemoSummary{receipt.project, receipt.run_count, receipt.result_count};
}

}  // namespace

void RegisterDemoOperations(Registry& registry) { registry.Add(kLoadDemo, LoadDemo); }

}  // namespace testscope::api
