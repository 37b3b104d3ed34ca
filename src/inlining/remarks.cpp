#include "pgoloop/inlining/remarks.hpp"

#include <fmt/core.h>

#include <deque>
#include <future>
#include <map>
#include <set>

#include "first_lines.hpp"
#include "hotness.hpp"
#include "obstacles.hpp"
#include "site_locator.hpp"

namespace pgoloop::inlining {
namespace {

// Reading a module takes longer than storing it, so other threads read the next ones meanwhile.
constexpr std::size_t modules_ahead = 2;

struct RemarksFile {
  fs::path file;
  LtoPhase phase = LtoPhase::Prelink;
  std::string unit;
  fs::path output;
};

struct Module {
  ModuleRemarks remarks;
  ObjectCounts counts;
};

// A link writes BASE.thin.N.yaml for each module. Gives those by BASE, in order.
std::map<std::string, std::set<std::pair<long, fs::path>>> files_of_links(const fs::path& folder) {
  constexpr std::string_view mark = ".thin.";
  std::map<std::string, std::set<std::pair<long, fs::path>>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const std::size_t at = name.find(mark);
    if (at == std::string::npos) continue;
    const long number = std::strtol(name.c_str() + at + mark.size(), nullptr, 10);
    files[folder / name.substr(0, at)].emplace(number, entry.path());
  }
  return files;
}

std::vector<RemarksFile> files_of(const shim::TreeLayout& tree, std::vector<shim::CommandRecord> commands,
                                  Strings& holes) {
  std::erase_if(commands, [](const shim::CommandRecord& command) { return command.remarks.empty(); });
  auto of_links = files_of_links(tree.remarks());
  std::vector<RemarksFile> prelink;
  std::vector<RemarksFile> postlink;
  for (const shim::CommandRecord& command : commands) {
    const std::string unit = unit_of(tree, command);
    if (command.kind == shim::CommandKind::Compile) {
      prelink.push_back({command.remarks, LtoPhase::Prelink, unit, tree.kept_object_of(command)});
      continue;
    }
    // A link of native objects has no postlink.
    if (command.kind != shim::CommandKind::Link || fs::exists(command.remarks))
      postlink.push_back({command.remarks, LtoPhase::Postlink, unit, command.output});
    for (const auto& [number, file] : of_links[command.remarks])
      postlink.push_back({file, LtoPhase::Postlink, unit, command.output});
    if (contains(join(command.argv, " "), "thinlto-distributor="))
      holes.push_back(fmt::format("distributed ThinLTO gives no postlink remarks for {}", unit));
  }
  prelink.insert(prelink.end(), postlink.begin(), postlink.end());
  return prelink;
}

// Turns remarks into decisions.
class Teller {
 public:
  Teller(const shim::TreeLayout& tree, const DecisionVisitor& visit) : visit_(visit), obstacles_(tree) {}

  void tell(const ModuleRemarks& module, const RemarksFile& source) {
    const Strings& texts = module.texts;
    locator_.next_module();
    decision_.phase = source.phase;
    decision_.unit = source.unit;
    for (const Remark& remark : module.remarks) {
      fill_in(module, remark);
      locator_.locate(decision_, {texts[remark.caller_start.file], remark.caller_start.line},
                      {texts[remark.callee_start.file], remark.callee_start.line});
      obstacles_.explain(decision_, source.output.native());
      visit_(decision_);
    }
  }

 private:
  void fill_in(const ModuleRemarks& module, const Remark& remark) {
    const Strings& texts = module.texts;
    decision_.inliner = *remark.inliner;
    decision_.inlined = remark.inlined;
    decision_.caller = texts[remark.caller];
    decision_.callee = texts[remark.callee];
    decision_.file = texts[remark.call.file];
    decision_.line = remark.call.line;
    decision_.site = {.column = remark.call.column};
    decision_.chain.clear();
    for (const RemarkFrame& frame : module.chain_of(remark))
      decision_.chain.push_back({texts[frame.function], frame.line, frame.column, frame.discriminator});
    decision_.cost = remark.cost;
    decision_.threshold = remark.threshold;
    decision_.hotness = remark.hotness;
    decision_.reason = texts[remark.reason];
    decision_.detail = texts[remark.detail];
  }

  const DecisionVisitor& visit_;
  Obstacles obstacles_;
  // One for all remarks, so that its strings keep their room.
  InlineDecision decision_;
  SiteLocator locator_;
};

}  // namespace

Strings read_remarks(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands,
                     const RemarksProfile& profile, const DecisionVisitor& visit) {
  std::unordered_set<NameKey> counted;
  for (const std::string& function : profile.counted_functions) counted.insert(key_of_name(function));
  const auto read = [&](const RemarksFile& source) {
    Module module{parse_remarks(source.file)};
    name_inliners(module.remarks, source.phase == LtoPhase::Prelink && has_early_inliner(profile.kind));
    if (source.phase == LtoPhase::Prelink) module.counts = read_counts(source.output, counted);
    return module;
  };

  Strings holes;
  const std::vector<RemarksFile> files = files_of(tree, commands, holes);
  FirstLines first_lines;
  Hotness hotness(counted);
  Teller teller(tree, visit);
  std::deque<std::future<Module>> ahead;
  auto unread = files.begin();
  for (const RemarksFile& source : files) {
    while (unread != files.end() && ahead.size() < modules_ahead)
      ahead.push_back(std::async(std::launch::async, read, *unread++));
    Module module = ahead.front().get();
    ahead.pop_front();
    if (!module.remarks.fault.empty())
      holes.push_back(
          fmt::format("the {} remarks of {} {}", name_of(source.phase), source.unit, module.remarks.fault));
    first_lines.add(module.counts.heads);
    first_lines.correct(module.remarks);
    if (profile.kind && source.phase == LtoPhase::Prelink)
      hotness.of_prelink(module.remarks, std::move(module.counts));
    if (profile.kind && source.phase == LtoPhase::Postlink) hotness.of_postlink(module.remarks);
    teller.tell(module.remarks, source);
  }
  return holes;
}

}  // namespace pgoloop::inlining
