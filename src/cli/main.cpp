#include "pgoloop/cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace pgoloop::cli;
  return run_command_line({argv + 1, argv + argc}, [](Command& root) { (void)root; });
}
