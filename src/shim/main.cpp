// The compiler that a wrapped build sees. It starts once per compile, so it is small and static.
#include <sys/auxv.h>

#include <chrono>
#include <cstdio>

#include "pgoloop/actions/nodes.hpp"
#include "pgoloop/support/error.hpp"
#include "treatments.hpp"

namespace pgoloop::shim {
namespace {

// The link in bin/ that was run, also through links that the build made to it.
fs::path invoked_link() {
  fs::path link = fs::absolute(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)));
  while (!fs::exists(TreeLayout{link.parent_path() / ".."}.config())) {
    if (!fs::is_symlink(link)) throw failure("this program only works inside a build that pgoloop runs");
    link = link.parent_path() / fs::read_symlink(link);
  }
  return link;
}

int run_shim(const Strings& arguments) {
  if (!arguments.empty() && arguments.front() == actions::observe_flag) {
    actions::observe_and_report({arguments.begin() + 1, arguments.end()});
    return 0;
  }
  const fs::path link = invoked_link();
  const TreeLayout tree{fs::canonical(link.parent_path()).parent_path()};
  const ShimConfig config = read_config(tree.config());
  // A wrapper script that calls "clang" must not come back here.
  ::setenv("PATH", replace_all(environment_value("PATH"), tree.bin().string() + ":", "").c_str(), 1);
  const std::string call_id = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()) +
                              "-" + std::to_string(::getpid());
  if (link.filename() == "ld") return run_linker(tree, config, arguments, call_id);
  Strings driver = {config.clang};
  if (contains(link.filename().string(), "++")) driver.emplace_back("--driver-mode=g++");
  return run_compiler(tree, config, driver, arguments, call_id);
}

}  // namespace
}  // namespace pgoloop::shim

int main(int argc, char** argv) {
  try {
    return pgoloop::shim::run_shim({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pgoloop-shim: error: %s\n", error.what());
    return 1;
  }
}
