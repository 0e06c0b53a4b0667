
#include "app/maintenance/store_maintenance.h"
#include "base/format.h"
#include "cli/client/backend.h"
#include "cli/client/store_checks.h"
#include "cli/framework/terminal.h"

namespace testscope::cli {
namespace {

Options MakeBackupOptions(std::string_view file_help) {
  return Options{{.name = "FILE", .help = file_help, .required = true},
                 {"--json", "", "Print JSON"}} +
         MakeStoreOptions();
}

int PrintBackupResult(const Arguments& arguments, std::string_view verb) {
  const std::string file = arguments.GetString("FILE");
  if (arguments.Has("--json")) {
    PrintJson(json::object{{"file", file}});
  } else {
    Print(Format("{} {}.\n", verb, file));
  }
  return kExitSuccess;
}

Result<int> RunBackup(const Arguments& arguments) {
  TRY(RequireNoServer(arguments));
  TRY(app::BackUpStore(TRY(ResolveStoreLocation(arguments)), arguments.GetString("FILE")));
  return PrintBackupResult(arguments, "Wrote");
}

Result<int> RunRestore(const Arguments& arguments) {
  TRY(RequireNoServer(arguments));
  TRY(app::RestoreStore(arguments.GetString("FILE"), TRY(ResolveStoreLocation(arguments))));
  return PrintBackupResult(arguments, "Restored");
}

}  // namespace

Command BackupCommand() {
  return {"backup", "Copy the whole store into one file, while it is in use",
          "testscope backup history.backup", MakeBackupOptions("The file to write"), RunBackup};
}

Command RestoreCommand() {
  return {"restore", "Fill an empty store from a backup",
          "testscope restore history.backup --data restored\n"
          "testscope restore history.backup --database postgresql://localhost/testscope",
          MakeBackupOptions("A file that `backup` wrote"), RunRestore};
}

}  // namespace testscope::cli
