#include "cli/framework/command.h"

int main(int argc, char** argv) { return testscope::cli::RunCommandLine(argc, argv); }
