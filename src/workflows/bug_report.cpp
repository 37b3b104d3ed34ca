#include "bug_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/profile/bitcode.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::workflows {
namespace {

using shim::CommandRecord;

// An inline function is defined in every file that uses it.
constexpr std::size_t max_compiles = 4;

bool defines_any(const fs::path& object, const std::set<std::string>& functions) {
  const profile::LazyModule module(object);
  return module.get() != nullptr && std::ranges::any_of(*module.get(), [&](const llvm::Function& function) {
           return !function.isDeclaration() && functions.contains(demangled(function.getName()));
         });
}

std::vector<CommandRecord> compiles_of(const std::vector<Culprit>& culprits, const shim::TreeLayout& tree,
                                       const std::vector<CommandRecord>& commands) {
  std::set<std::string> functions;
  std::set<std::string> units;
  for (const Culprit& culprit : culprits) {
    if (culprit.kind == CulpritKind::Function) functions.insert(culprit.name);
    if (!culprit.call) continue;
    units.insert(culprit.call->unit);
    if (culprit.call->phase == name_of(LtoPhase::Postlink))
      functions.insert({culprit.call->caller, culprit.call->callee});
  }
  std::vector<CommandRecord> compiles;
  for (const CommandRecord& command : commands) {
    if (command.kind != shim::CommandKind::Compile || compiles.size() == max_compiles) continue;
    if (units.contains(unit_of(tree, command)) ||
        (!functions.empty() && defines_any(tree.kept_object_of(command), functions)))
      compiles.push_back(command);
  }
  return compiles;
}

class Writer {
 public:
  Writer(const Subject& bad, const fs::path& folder) : bad_(bad), folder_(folder) {
    remove_tree(folder);
    fs::create_directories(folder);
    if (bad.profile) write_file(folder / "profile", read_file(bad.profile->file));
  }

  const std::string& script() const { return script_; }

  // The front end's bitcode, and the command that optimizes it.
  void add_compile(const CommandRecord& compile) {
    const std::string name = fmt::format("{}-{}", ++files_, fs::path(compile.source).stem().string());
    run_again(compile,
              {"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists", "-MF",
               "/dev/null", "-foptimization-record-file=/dev/null", "-w", "-o", folder_ / (name + ".bc")});
    Strings words;
    for (std::size_t i = 1; i < compile.argv.size(); ++i) {
      const std::string& word = compile.argv[i];
      const bool is_about_code = shim::starts_with_any(word, {"-O", "-f", "-m", "-g", "--target="}) &&
                                 !contains(word, "optimization-record") && !contains(word, "prefix-map");
      if (is_about_code || compile.argv[i - 1] == "-mllvm") words.push_back(portable(word, compile));
    }
    script_ += fmt::format("\n# Prelink of {}\n\"$CLANG\" -Qunused-arguments {} -c {} -o {}\n",
                           printable(compile.source), shell_join(words), shell_quote(name + ".bc"),
                           shell_quote(name + ".o"));
  }

  // lld packs all its inputs and options itself.
  void add_link(const CommandRecord& link) {
    const TemporaryDirectory scratch;
    const fs::path output = scratch.path() / fs::path(link.output).filename();
    run_again(link, {"-o", output, "-Xlinker", "--reproduce=" + (folder_ / "link.tar").string(), "-Xlinker",
                     "--thinlto-cache-dir=", "-Xlinker", "--opt-remarks-filename", "-Xlinker", "", "-Xlinker",
                     "--dependency-file="});
    script_ += fmt::format("\n# Postlink, which makes link/{}\ntar -xf link.tar\n",
                           printable(output.filename().string()));
    script_ += R"sh(cd link && "$("$CLANG" -print-prog-name=ld.lld)" @response.txt)sh";
    // It leaves out an instrumented profile, and the files that LLVM options name.
    if (bad_.profile && !is_sampled(bad_.profile->kind)) script_ += " --lto-cs-profile-file=../profile";
    for (const std::string& word : link.argv) {
      if (contains(word, "-inline-replay="))
        script_ += " -mllvm " + shell_quote(replace_all(portable(word, link), "=", "=../"));
    }
    script_ += "\n";
  }

 private:
  // Later options win, which keeps all that it writes out of the build's tree.
  static void run_again(const CommandRecord& command, const Strings& more) {
    Strings argv = command.argv;
    append(argv, more);
    const Captured done = capture({.argv = argv, .directory = command.directory});
    if (!done.exit.ok())
      throw failure(
          fmt::format("cannot repeat the command for {}: {}", command.output, done.output.substr(0, 1000)));
  }

  std::string portable(const std::string& word, const CommandRecord& command) {
    const std::string option = word.substr(0, word.find('=') + 1);
    if (!option.ends_with("-inline-replay="))
      return bad_.profile ? replace_all(word, bad_.profile->file.string(), "profile") : word;
    const std::string name = fmt::format("{}.replay", ++files_);
    const fs::path file = command.directory / fs::path(word.substr(option.size()));
    // The shim's pipe is still there if the compile came from the cache.
    write_file(folder_ / name, read_file(fs::is_fifo(file) ? fs::path(file.string() + ".later") : file));
    return option + name;
  }

  const Subject& bad_;
  fs::path folder_;
  std::string script_;
  int files_ = 0;
};

}  // namespace

bool write_bug_report(const store::Store& store, const Subject& bad, const std::vector<Culprit>& culprits,
                      const std::string& test, const fs::path& folder) {
  const shim::TreeLayout tree{store.stage_directory(*bad.generation->products.build_stage)};
  if (!fs::exists(tree.config())) return false;
  const std::vector<CommandRecord> commands = shim::read_commands(tree.commands());
  const std::vector<CommandRecord> compiles = compiles_of(culprits, tree, commands);
  if (compiles.empty()) return false;

  Writer writer(bad, folder);
  for (const CommandRecord& compile : compiles) writer.add_compile(compile);
  const auto link = std::ranges::find_if(commands, [&](const CommandRecord& command) {
    return command.kind == shim::CommandKind::Link && has_lto(command.treatment) &&
           std::ranges::count(objects_of(tree, command), compiles.front().output_hash,
                              &shim::ObjectId::hash) > 0;
  });
  if (link != commands.end()) writer.add_link(*link);

  const store::ToolchainRecord& toolchain = bad.generation->origin.toolchain;
  std::string head = fmt::format("#!/bin/sh\n# With clang {}, this makes a program that fails: {}\n",
                                 toolchain.version, printable(test));
  for (const Culprit& culprit : culprits)
    head += fmt::format("# {}: {}\n", printable(culprit.name), printable(culprit.detail));
  head += fmt::format("set -e\ncd \"$(dirname \"$0\")\"\n[ -n \"$CLANG\" ] || CLANG={}\n",
                      shell_quote(toolchain.clang));
  write_file(folder / "reproduce.sh", head + writer.script());
  fs::permissions(folder / "reproduce.sh", fs::perms::owner_exec, fs::perm_options::add);
  return true;
}

}  // namespace pgoloop::workflows
