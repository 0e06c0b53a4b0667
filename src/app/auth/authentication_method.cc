#include "app/auth/authentication_method.h"

#include <array>

namespace testscope::app {

#define METHOD(Name) std::unique_ptr<AuthenticationMethod> Make##Name##Method();
#include "app/auth/methods/methods.inc"
#undef METHOD

std::span<const std::unique_ptr<AuthenticationMethod>> GetAuthenticationMethods() {
  static const std::array methods = {
#define METHOD(Name) Make##Name##Method(),
#include "app/auth/methods/methods.inc"
#undef METHOD
  };
  return methods;
}

}  // namespace testscope::app
