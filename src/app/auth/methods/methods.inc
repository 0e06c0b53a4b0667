// One line for each `MakeNameMethod()` that a file in this directory defines, in order of precedence.
METHOD(BearerToken)
METHOD(SessionCookie)
