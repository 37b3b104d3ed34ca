#include "pgoloop/coverage/code_map.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PseudoProbe.h>

#include <unordered_map>

#include "pgoloop/profile/bitcode.hpp"
#include "pgoloop/profile/newer_llvm.hpp"
#include "pgoloop/reference/link_graph.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::coverage {
namespace {

std::string symbol_of(const llvm::DISubprogram* function) {
  return (function->getLinkageName().empty() ? function->getName() : function->getLinkageName()).str();
}

class CodeReader {
 public:
  explicit CodeReader(const profile::Profile& profile) : has_counters_(!is_sampled(profile.kind)) {
    for_each_function(profile,
                      [&](const FunctionRecord& function) { ran_[function.name] |= function.total > 0; });
  }

  void add(const shim::TreeLayout& tree, const shim::CommandRecord& compile, std::size_t position) {
    compile_ = position;
    source_ = compile.source;
    entries_.clear();
    const fs::path object = tree.kept_object_of(compile);
    const profile::LazyModule module(object);
    if (module.get() == nullptr) {
      if (const auto outline = profile::outline_by_toolchain(object)) {
        source_ = outline->source;
        for (const std::string& symbol : outline->functions) entry_for(symbol, unit_of(tree, compile), 0);
        return;
      }
      for (const FunctionSymbol& symbol : functions_in(object))
        entry_for(symbol.name, unit_of(tree, compile), 0).stands_alone = true;
      return;
    }
    source_ = module.get()->getSourceFileName();
    for (llvm::Function& function : *module.get()) {
      if (!function.isDeclarationForLinker()) add_function(function, unit_of(tree, compile));
    }
    add_checksums(*module.get());
  }

  CodeMap& map() { return map_; }

 private:
  CodeFunction& entry_for(std::string_view symbol, const std::string& file, int line) {
    const std::string name = common_name(symbol);
    CodeFunction& entry = map_.functions[{name, file}];
    if (entry.name.empty()) entry = {.name = name, .file = file, .line = line};
    entry.compiles.insert(compile_);
    map_.files[std::string(symbol)].insert(file);
    // An instrumented profile has a static function under its source's name.
    auto record = ran_.find(source_ + ";" + std::string(symbol));
    if (record == ran_.end()) record = ran_.find(std::string(symbol));
    // The sampled binary may not have had unique names.
    if (record == ran_.end() && !has_counters_) record = ran_.find(name);
    if (record == ran_.end()) return entry;
    entry.stands_alone = true;
    entry.ran |= record->second;
    return entry;
  }

  CodeFunction& entry_for(const llvm::DISubprogram* function) {
    CodeFunction*& entry = entries_[function];
    if (entry != nullptr) return *entry;
    entry = &entry_for(symbol_of(function), fs::path(function->getFilename().str()).lexically_normal(),
                       static_cast<int>(function->getLine()));
    return *entry;
  }

  void add_function(llvm::Function& function, const std::string& unit) {
    // Each file that uses an inline function has a copy, with the same counts.
    CodeFunction** first_copy =
        function.hasLinkOnceODRLinkage() ? &inline_functions_[function.getName().str()] : nullptr;
    if (first_copy != nullptr && *first_copy != nullptr) {
      (*first_copy)->compiles.insert(compile_);
      return;
    }
    if (llvm::errorToBool(function.materialize())) return;
    const llvm::DISubprogram* description = function.getSubprogram();
    CodeFunction& entry =
        description != nullptr ? entry_for(description) : entry_for(function.getName(), unit, 0);
    entry.stands_alone = true;
    if (first_copy != nullptr) *first_copy = &entry;
    add_lines(function);
    function.deleteBody();
  }

  void add_lines(llvm::Function& function) {
    const auto entry_count = function.getEntryCount();
    const double entries = has_counters_ && entry_count ? static_cast<double>(entry_count->getCount()) : 0;
    profile::BlockRates rates;
    if (entries > 0) rates = profile::block_rates(function, llvm::LoopInfo(llvm::DominatorTree(function)));

    // A line's count is that of its hottest instruction, in each inlined copy.
    using Copy = std::tuple<const llvm::DISubprogram*, const llvm::DILocation*, unsigned>;
    llvm::DenseMap<Copy, double> counts;
    for (const llvm::BasicBlock& block : function) {
      const double count = entries * rates.lookup(&block);
      for (const llvm::Instruction& instruction : block) {
        const llvm::DILocation* place = instruction.getDebugLoc();
        if (place == nullptr || place->getLine() == 0 || llvm::isa<llvm::PHINode>(instruction)) continue;
        const llvm::DISubprogram* owner = place->getScope()->getSubprogram();
        double& highest = counts[{owner, place->getInlinedAt(), place->getLine()}];
        highest = std::max(highest, count);
        if (const auto* probe = llvm::dyn_cast<llvm::PseudoProbeInst>(&instruction)) {
          const CodeFunction& entry = entry_for(owner);
          map_.probes[symbol_of(owner)].by_id[probe->getIndex()->getZExtValue()] =
              static_cast<int>(place->getLine()) - entry.line;
        }
      }
    }
    for (const auto& [copy, count] : counts) {
      CodeFunction& entry = entry_for(std::get<0>(copy));
      if (has_counters_) entry.lines[static_cast<int>(std::get<2>(copy)) - entry.line] += count;
    }
  }

  void add_checksums(llvm::Module& module) {
    if (llvm::errorToBool(module.materializeMetadata())) return;
    const llvm::NamedMDNode* probed = module.getNamedMetadata(llvm::PseudoProbeDescMetadataName);
    if (probed == nullptr) return;
    // Each is (GUID, checksum, name).
    for (const llvm::MDNode* node : probed->operands()) {
      const auto probes =
          map_.probes.find(llvm::cast<llvm::MDString>(node->getOperand(2))->getString().str());
      if (probes != map_.probes.end())
        probes->second.checksum =
            llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(1))->getZExtValue();
    }
  }

  bool has_counters_;
  std::unordered_map<std::string, bool> ran_;
  std::unordered_map<std::string, CodeFunction*> inline_functions_;
  CodeMap map_;

  // Of the object that is being read.
  std::size_t compile_ = 0;
  std::string source_;
  llvm::DenseMap<const llvm::DISubprogram*, CodeFunction*> entries_;
};

}  // namespace

std::string common_name(std::string_view name) {
  const std::string bare = bare_name(name.substr(name.rfind(';') + 1));
  // Such as "f.cold.1" and "f.specialized.2".
  return bare.substr(0, bare.find('.', 1));
}

std::vector<const CodeFunction*> CodeMap::named(const std::string& name) const {
  std::vector<const CodeFunction*> found;
  for (auto each = functions.lower_bound({name, ""}); each != functions.end() && each->second.name == name;
       ++each)
    found.push_back(&each->second);
  return found;
}

CodeMap read_code(const shim::TreeLayout& tree, const profile::Profile& profile) {
  if (!fs::exists(tree.commands())) return {};
  const reference::LinkGraph graph(tree);
  CodeReader reader(profile);
  for (std::size_t position = 0; position < graph.commands().size(); ++position) {
    throw_if_interrupted();
    const shim::CommandRecord& command = graph.commands()[position];
    if (command.kind == shim::CommandKind::Compile && command.exit_status == 0)
      reader.add(tree, command, position);
  }
  CodeMap& map = reader.map();
  for (const auto& [position, link] : graph.links()) {
    const shim::CommandRecord& command = graph.commands()[position];
    for (const std::string& key : {command.output, command.fingerprint}) {
      if (!key.empty() && !link.compiles.empty()) map.compiles_by_link[key] = link.compiles;
    }
  }
  return std::move(map);
}

}  // namespace pgoloop::coverage
