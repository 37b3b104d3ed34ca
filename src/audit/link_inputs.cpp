#include "link_inputs.hpp"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>

#include <algorithm>

#include "pgoloop/support/hash.hpp"
#include "phase.hpp"

namespace pgoloop::audit {
namespace {

bool is_runtime_part(const fs::path& file) {
  static const Strings prefixes = {
      "crt1.",       "crti.",        "crtn.",      "Scrt1.",          "rcrt1.",  "crtbegin",
      "crtend",      "crtfastmath",  "libgcc.",    "libgcc_",         "libc.a",  "libc_nonshared.",
      "libm.a",      "libm-2.",      "libstdc++.", "libstdc++fs.",    "libc++.", "libc++abi.",
      "libunwind.a", "libclang_rt.", "clang_rt.",  "pgoloop-support."};
  const std::string name = file.filename();
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

std::vector<fs::path> input_files(Strings arguments, const fs::path& directory) {
  for (std::string& word : arguments)
    word = replace_all(replace_all(word, "--library-path=", "-L"), "--library=", "-l");
  static const std::set<std::string> with_value = {
      "-o",      "-m", "-z", "-T", "-e", "-u", "-mllvm", "-rpath", "-soname", "-dynamic-linker",
      "-plugin", "-L", "-l"};
  std::vector<fs::path> search;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == "-L") search.push_back(directory / arguments[i]);
    if (arguments[i].starts_with("-L") && arguments[i] != "-L")
      search.push_back(directory / arguments[i].substr(2));
  }
  std::vector<fs::path> files;
  bool prefer_shared = true;
  const auto add_library = [&](const std::string& name) {
    for (const fs::path& place : search) {
      if (prefer_shared && fs::exists(place / ("lib" + name + ".so"))) return;
      const fs::path file = place / (name.starts_with(':') ? name.substr(1) : "lib" + name + ".a");
      if (fs::exists(file)) return files.push_back(file.lexically_normal());
    }
  };
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-Bstatic" || word == "-static" || word == "-Bdynamic") prefer_shared = word == "-Bdynamic";
    if (with_value.contains(word)) {
      if (++i < arguments.size() && word == "-l") add_library(arguments[i]);
    } else if (word.starts_with("-l")) {
      add_library(word.substr(2));
    } else if (!word.starts_with('-')) {
      files.push_back((directory / word).lexically_normal());
    }
  }
  return files;
}

}  // namespace

void LinkTracer::add_object(const shim::CommandRecord& command, std::optional<std::size_t> compile) {
  if (!command.output_hash.empty()) by_hash_[command.output_hash] = compile;
  by_path_[fs::weakly_canonical(command.output)] = {compile, command.output_hash};
}

void LinkTracer::identify(std::string_view bytes, const fs::path& file, LinkInputs& inputs) const {
  const llvm::file_magic magic = llvm::identify_magic(bytes);
  if (magic != llvm::file_magic::bitcode && magic != llvm::file_magic::elf_relocatable) return;
  const auto made = by_hash_.find(hash_bytes(bytes).hex);
  if (made == by_hash_.end()) {
    ++inputs.unknown[file];
  } else if (made->second) {
    inputs.compiles.insert(*made->second);
  }
}

const LinkInputs& LinkTracer::contents(const fs::path& file) {
  const auto [entry, is_new] = contents_.try_emplace(version_of(file));
  LinkInputs& inputs = entry->second;
  if (!is_new || !fs::is_regular_file(file)) return inputs;
  const auto buffer = llvm::MemoryBuffer::getFile(file.string(), false, false);
  if (!buffer) return inputs;
  const auto archive = llvm::expectedToOptional(llvm::object::Archive::create(**buffer));
  if (!archive) {
    identify((*buffer)->getBuffer(), file, inputs);
    return inputs;
  }
  llvm::Error damaged = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : (*archive)->children(damaged)) {
    identify(llvm::expectedToOptional(member.getBuffer()).value_or(""), file, inputs);
  }
  if (llvm::errorToBool(std::move(damaged))) ++inputs.unknown[file];
  return inputs;
}

bool LinkTracer::is_replaced(const fs::path& file, const std::string& hash) const {
  if (hash.empty() || !fs::is_regular_file(file)) return false;
  const std::string now = hash_file(file).hex;
  return now != hash && by_hash_.contains(now);
}

LinkInputs LinkTracer::trace(const Strings& linker_arguments, const fs::path& directory) {
  LinkInputs all;
  for (const fs::path& spelled : input_files(linker_arguments, directory)) {
    if (is_runtime_part(spelled)) continue;
    std::error_code unresolved;
    const fs::path file = fs::weakly_canonical(spelled, unresolved);
    // By path where possible: the file may since have been deleted, or compiled again.
    const auto made = by_path_.find(file);
    if (made != by_path_.end() && !is_replaced(file, made->second.hash)) {
      if (made->second.compile) all.compiles.insert(*made->second.compile);
      continue;
    }
    const LinkInputs& inside = contents(file);
    all.compiles.insert(inside.compiles.begin(), inside.compiles.end());
    all.unknown.insert(inside.unknown.begin(), inside.unknown.end());
  }
  return all;
}

}  // namespace pgoloop::audit
