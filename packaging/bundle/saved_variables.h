// Loader variables that apply to the commands that Testscope starts, but not to Testscope: they
// name libraries built for the system's C library. The launcher renames them before the bundled
// loader runs, and runtime.c restores them before main.
#pragma once

#include <stdlib.h>

static const struct {
  const char* name;
  const char* saved_name;
} kSavedVariables[] = {
    {"LD_AUDIT", "TESTSCOPE_SAVED_LD_AUDIT"},
    {"LD_PRELOAD", "TESTSCOPE_SAVED_LD_PRELOAD"},
};

static constexpr size_t kSavedVariableCount = sizeof kSavedVariables / sizeof *kSavedVariables;

// Does nothing if `old_name` is not set.
static inline void RenameVariable(const char* old_name, const char* new_name) {
  const char* value = getenv(old_name);
  if (value != nullptr && setenv(new_name, value, 1) == 0) unsetenv(old_name);
}
