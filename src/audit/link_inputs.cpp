#include "link_inputs.hpp"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>

#include <algorithm>

#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "phase.hpp"

namespace pgoloop::audit {
namespace {

bool is_runtime_part(const fs::path& file) {
  static const Strings prefixes = {"crt1.",
                                   "crti.",
                                   "crtn.",
                                   "Scrt1.",
                                   "rcrt1.",
                                   "crtbegin",
                                   "crtend",
                                   "crtfastmath",
                                   "libgcc.",
                                   "libgcc_",
                                   "libc.a",
                                   "libc_nonshared.",
                                   "libm.a",
                                   "libm-2.",
                                   "libstdc++.",
                                   "libstdc++fs.",
                                   "libc++.",
                                   "libc++abi.",
                                   "libunwind.a",
                                   "libclang_rt.",
                                   "clang_rt.",
                                   "pgoloop-support.",
                                   "libpgoloop-counts."};
  const std::string name = file.filename();
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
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
  const auto buffer = load_file(file);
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
  for (const fs::path& spelled : shim::input_files(linker_arguments, directory)) {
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
