#include "pgoloop/profile/staleness.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PseudoProbe.h>

#include <algorithm>

#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/DataExtractor.h>
#include "pgoloop/profile/newer_llvm.hpp"
#include "pgoloop/profile/samples.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::size_t max_worst = 10;

enum class Fit { Matches, Changed, Gone };

// Every name is bare, so that a profile from another checkout's build is judged by its code.
class CodeFacts {
 public:
  explicit CodeFacts(const BuiltCode& code) : code_(code) {
    for (const fs::path& object : code.objects) read_object(object);
    for_each_line(code.log, [&](std::string_view line) { read_log_line(line); });
    if (!code.decisions) return;
    code.decisions([&](const InlineDecision& decision) {
      const std::string callee = bare_name(decision.callee);
      if (decision.inlined) definitions_.try_emplace(callee, 1);
      call_lines_[{bare_name(decision.site.function), callee}].insert(decision.site.line);
    });
  }

  Fit of_counted(const std::string& profile_name) const {
    const std::size_t separator = profile_name.rfind(';');
    const bool is_static = separator != std::string::npos;
    if (is_static && !code_.sources.contains(profile_name.substr(0, separator))) return Fit::Gone;
    const std::string name = bare_name(profile_name.substr(separator + 1));
    const auto defined = definitions_.find(name);
    // Two programs may each have a function of this name, and the profile fit only one.
    const auto warned = mismatches_.find(name);
    if (warned != mismatches_.end() && (defined == definitions_.end() || warned->second >= defined->second))
      return Fit::Changed;
    return defined != definitions_.end() || may_be_inlined_away(profile_name, is_static) ? Fit::Matches
                                                                                         : Fit::Gone;
  }

  Fit of_sampled(const SampledContext& context, ProfileKind kind) const {
    const std::string name = bare_name(context.function.name);
    if (kind == ProfileKind::Probe) {
      const auto found = checksums_.find(name);
      if (found == checksums_.end()) return Fit::Gone;
      // A context that only leads to others has no checksum.
      return context.function.checksum == 0 || found->second.contains(context.function.checksum)
                 ? Fit::Matches
                 : Fit::Changed;
    }
    if (!definitions_.contains(name) && !may_be_inlined_away(context.function.name, false)) return Fit::Gone;
    // A line profile has no checksums, but a call that has moved shows that the lines have.
    const bool moved = std::ranges::any_of(context.calls, [&](const SampledCall& call) {
      const auto lines = call_lines_.find({name, bare_name(call.callee)});
      return lines != call_lines_.end() && !lines->second.contains(static_cast<int>(call.location));
    });
    return moved ? Fit::Changed : Fit::Matches;
  }

  double salvaged_share() const { return all_samples_ > 0 ? recovered_samples_ / all_samples_ : 0; }

 private:
  // Without decisions, a static or inline function that no object has may just have been inlined.
  bool may_be_inlined_away(const std::string& name, bool is_static) const {
    return !code_.decisions && (is_static || name.starts_with("_Z"));
  }

  void read_object(const fs::path& object) {
    const auto buffer = load_file(object);
    if (!buffer) return;
    llvm::LLVMContext context;
    const auto module = llvm::expectedToOptional(llvm::getLazyBitcodeModule(**buffer, context));
    if (!module) {
      const std::optional<ModuleOutline> outline = outline_by_toolchain(object);
      return outline ? take_outline(*outline) : read_machine_code(object, **buffer);
    }
    for (const llvm::Function& function : **module) {
      if (!function.isDeclaration()) ++definitions_[bare_name(function.getName())];
    }
    const llvm::NamedMDNode* probed = (*module)->getNamedMetadata(llvm::PseudoProbeDescMetadataName);
    if (probed == nullptr) return;
    // Each is (GUID, checksum, name).
    for (const llvm::MDNode* node : probed->operands()) {
      checksums_[bare_name(llvm::cast<llvm::MDString>(node->getOperand(2))->getString())].insert(
          llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(1))->getZExtValue());
    }
  }

  void take_outline(const ModuleOutline& outline) {
    for (const std::string& function : outline.functions) ++definitions_[bare_name(function)];
    for (const auto& [function, checksum] : outline.probe_checksums)
      checksums_[bare_name(function)].insert(checksum);
  }

  // A fat object, or one without LTO.
  void read_machine_code(const fs::path& object, llvm::MemoryBufferRef bytes) {
    for (const auto& [symbol, size] : function_sizes(object))
      definitions_[bare_name(symbol)] += size > 0 ? 1 : 0;
    const auto file = llvm::expectedToOptional(llvm::object::ObjectFile::createObjectFile(bytes));
    if (!file) return;
    for (const llvm::object::SectionRef& section : (*file)->sections()) {
      if (llvm::expectedToOptional(section.getName()) != ".pseudo_probe_desc") continue;
      // Each is a GUID, a checksum, and a name with its length.
      const llvm::DataExtractor data(llvm::expectedToOptional(section.getContents()).value_or(""), true, 8);
      for (std::uint64_t at = 8; data.isValidOffsetForDataOfSize(at, 9); at += 8) {
        const std::uint64_t checksum = data.getU64(&at);
        const std::uint64_t length = data.getULEB128(&at);
        checksums_[bare_name(data.getBytes(&at, length))].insert(checksum);
      }
    }
  }

  //   warning: a.c: function control flow change detected (hash mismatch) work Hash = 742 up to ...
  //   (1/2) of callsites and (300/850) of samples are recovered by stale profile matching.
  void read_log_line(std::string_view line) {
    constexpr std::string_view mismatch = "(hash mismatch) ";
    if (const std::size_t at = line.find(mismatch); at != std::string_view::npos) {
      const std::string_view rest = line.substr(at + mismatch.size());
      ++mismatches_[bare_name(rest.substr(0, rest.find(' ')))];
    } else if (contains(line, "of samples are discarded due to callsite location")) {
      all_samples_ += std::strtod(std::string(line.substr(line.rfind('/') + 1)).c_str(), nullptr);
    } else if (contains(line, "of callsites and") && contains(line, "of samples are recovered")) {
      recovered_samples_ += std::strtod(std::string(line.substr(line.rfind('(') + 1)).c_str(), nullptr);
    }
  }

  const BuiltCode& code_;
  std::map<std::string, std::size_t> definitions_;
  std::map<std::string, std::size_t> mismatches_;
  std::map<std::string, std::set<std::uint64_t>> checksums_;
  std::map<std::pair<std::string, std::string>, std::set<int>> call_lines_;
  double all_samples_ = 0;
  double recovered_samples_ = 0;
};

}  // namespace

Staleness measure_staleness(const Profile& profile, const BuiltCode& code) {
  const CodeFacts facts(code);
  std::map<std::string, StaleFunction> stale;
  double total = 0;
  const auto add = [&](const FunctionRecord& function, Fit fit) {
    if (function.context_sensitive || function.total == 0) return;
    total += static_cast<double>(function.total);
    if (fit == Fit::Matches) return;
    StaleFunction& entry = stale[function.name];
    entry = {function.name, entry.share + static_cast<double>(function.total), fit == Fit::Gone};
  };
  if (is_sampled(profile.kind)) {
    for_each_context(profile, [&](const SampledContext& context) {
      add(context.function, facts.of_sampled(context, profile.kind));
    });
  } else {
    for_each_function(
        profile, [&](const FunctionRecord& function) { add(function, facts.of_counted(function.name)); });
  }
  Staleness result;
  for (auto& [name, function] : stale) {
    function.share /= total;
    result.share += function.share;
    result.gone_share += function.gone ? function.share : 0;
    result.worst.push_back(function);
  }
  result.salvaged_share = std::min(facts.salvaged_share(), result.share);
  std::ranges::sort(result.worst, std::greater<>(), &StaleFunction::share);
  result.worst.resize(std::min(result.worst.size(), max_worst));
  return result;
}

}  // namespace pgoloop::profile
