#include "input.hpp"
#include "rewrite.hpp"

void pgoloop::fuzz(std::string_view input) {
  using namespace shim;
  static const TemporaryDirectory scratch;
  static const TreeLayout tree{scratch.path()};
  static const ShimConfig config{.record_inlines = true,
                                 .clang = "clang",
                                 .cache = "cache",
                                 .project = "/project",
                                 .checkout = "/",
                                 .default_level = "-O2",
                                 .compile_flags = {"-flto=thin", "-fprofile-use=profile"},
                                 .front_flags = {"-flto=thin"},
                                 .link_flags = {"-flto=thin"},
                                 .conflicting_flags = {"-flto", "-fprofile-"}};
  parse_depfile(input);
  // No argument can hold a NUL, and a response file would be one of this machine's.
  if (input.find_first_of({"\0@", 2}) != std::string_view::npos) return;
  const Rewriter rewriter(tree, config, tree.build(), {"clang"}, split_command_line(input), "1");
  if (rewriter.is_check()) return require(!rewriter.check().record.argv.empty());
  for (const Unit& unit : rewriter.units()) {
    for (const Treatment treatment : {Treatment::Full, Treatment::NoLto, Treatment::Plain})
      require(rewriter.compile(unit, treatment).record.argv.front() == "clang");
  }
  if (!rewriter.links()) return;
  require(rewriter.plain_link().record.argv.front() == "clang");
  require(rewriter.changed_link({}, {}).record.argv.front() == "clang");
}
