// The bundle's PREFIX/bin/testscope. An ELF file names its loader by an absolute path, so this
// statically linked program replaces itself with the loader in PREFIX/lib/testscope. execv keeps
// the process ID, and so signals and the exit status need no forwarding.
#define _GNU_SOURCE
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "saved_variables.h"

// As in a shell, for a command that cannot be started.
static constexpr int kLaunchFailureStatus = 127;

// Returns the directory of this executable, with symbolic links resolved.
static const char* FindLauncherDirectory() {
  char* path = realpath("/proc/self/exe", nullptr);
  // A chroot may have no /proc.
  if (path == nullptr) path = realpath((const char*)getauxval(AT_EXECFN), nullptr);
  if (path == nullptr) err(kLaunchFailureStatus, "cannot resolve the path of the executable");
  return dirname(path);
}

static char* MakeBundlePath(const char* launcher_directory, const char* name) {
  char* path;
  if (asprintf(&path, "%s/../lib/testscope/%s", launcher_directory, name) < 0) {
    err(kLaunchFailureStatus, "cannot allocate the path of %s", name);
  }
  return path;
}

int main(int argc, char** argv) {
  if (argc < 1) errx(kLaunchFailureStatus, "argv[0] is missing");
  const char* directory = FindLauncherDirectory();
  // The loader expands $ORIGIN after it splits the path list, so the prefix may contain any
  // character. --library-path overrides LD_LIBRARY_PATH and is not inherited by child processes.
  char* const loader_arguments[] = {
      MakeBundlePath(directory, LOADER_NAME),
      "--inhibit-cache",
      "--library-path",
      "$ORIGIN",
      "--preload",
      "libtestscope_runtime.so",
      "--argv0",
      argv[0],
      MakeBundlePath(directory, "testscope"),
  };
  constexpr size_t kLoaderArgumentCount = sizeof loader_arguments / sizeof *loader_arguments;
  char** arguments = calloc(kLoaderArgumentCount + argc, sizeof *arguments);
  if (arguments == nullptr) err(kLaunchFailureStatus, "cannot allocate %d arguments", argc);
  memcpy(arguments, loader_arguments, sizeof loader_arguments);
  memcpy(arguments + kLoaderArgumentCount, argv + 1, (argc - 1) * sizeof *argv);

  for (size_t i = 0; i < kSavedVariableCount; ++i) {
    RenameVariable(kSavedVariables[i].name, kSavedVariables[i].saved_name);
  }
  execv(arguments[0], arguments);
  err(kLaunchFailureStatus, "cannot execute %s", arguments[0]);
}
