// Preloaded by the launcher. It overrides the paths that Debian compiles into the bundled glibc and
// libcurl, and leaves the environment as the caller set it, because test commands inherit it.
#define _GNU_SOURCE
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <iconv.h>
#include <nss.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "saved_variables.h"

// In order: Debian, Alpine and Arch; Fedora and RHEL (two); openSUSE; Alpine's minimal image.
static const char* const kCaBundlePaths[] = {
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    nullptr,
};

// This library does not link libcurl, because the executable loads it on first use.
static void SetDefaultCaBundle(CURL* curl) {
  typeof(curl_easy_setopt)* set_option = dlsym(RTLD_NEXT, "curl_easy_setopt");
  for (const char* const* path = kCaBundlePaths; *path != nullptr; ++path) {
    if (access(*path, R_OK) != 0) continue;
    set_option(curl, CURLOPT_CAINFO, *path);
    set_option(curl, CURLOPT_PROXY_CAINFO, *path);
    return;
  }
}

// These two interpose the libcurl functions that set a handle's options to their defaults.
CURL* curl_easy_init() {
  typeof(curl_easy_init)* original = dlsym(RTLD_NEXT, "curl_easy_init");
  CURL* curl = original();
  if (curl != nullptr) SetDefaultCaBundle(curl);
  return curl;
}

void curl_easy_reset(CURL* curl) {
  typeof(curl_easy_reset)* original = dlsym(RTLD_NEXT, "curl_easy_reset");
  original(curl);
  SetDefaultCaBundle(curl);
}

// glibc reads GCONV_PATH once, in the first iconv_open. That call is made here, while there is one
// thread and the environment can be changed safely.
static void LoadGconvConfiguration() {
  Dl_info library;
  if (dladdr(kCaBundlePaths, &library) == 0) return;
  const int directory_length = strrchr(library.dli_fname, '/') - library.dli_fname;
  char* gconv_directory;
  if (asprintf(&gconv_directory, "%.*s/gconv", directory_length, library.dli_fname) < 0) return;

  const char* caller_value = getenv("GCONV_PATH");
  setenv("GCONV_PATH", gconv_directory, 1);
  free(gconv_directory);
  iconv_t converter = iconv_open("UTF-8", "ASCII");
  if (converter != (iconv_t)-1) iconv_close(converter);
  if (caller_value != nullptr) {
    setenv("GCONV_PATH", caller_value, 1);
  } else {
    unsetenv("GCONV_PATH");
  }
}

[[gnu::constructor]] static void InitializeRuntime() {
  for (size_t i = 0; i < kSavedVariableCount; ++i) {
    RenameVariable(kSavedVariables[i].saved_name, kSavedVariables[i].name);
  }
  LoadGconvConfiguration();
  // These services are part of libc.so. Any other in /etc/nsswitch.conf would load a module that
  // was built for the system's glibc.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
  // Otherwise ps and pgrep show the loader's name.
  prctl(PR_SET_NAME, program_invocation_short_name);
}
