// A remark, as clang and lld write it:
//
//   --- !Passed
//   Pass:     postlink-cgscc-inline
//   Name:     Inlined
//   DebugLoc: { File: main.c, Line: 12, Column: 11 }
//   Function: main
//   Hotness:  200000
//   Args:
//     - Callee: leaf
//       DebugLoc: { File: leaf.c, Line: 2, Column: 0 }
//     - Cost: '385'
//     - String: ' at callsite '
//     - String: main        (then ':', Line, ':', Column, perhaps '.', Disc; ' @ ' before the next)
//   ...
#include "pgoloop/inlining/remarks.hpp"

#include <fmt/core.h>
#include <llvm/Remarks/Remark.h>
#include <llvm/Remarks/RemarkParser.h>

#include <algorithm>
#include <map>

#include <deque>
#include <future>
#include "pgoloop/support/interrupt.hpp"
#include "site_locator.hpp"

namespace pgoloop::inlining {
namespace {

using llvm::remarks::Remark;

constexpr std::string_view end_of_remark = "\n...\n";
constexpr std::size_t max_remark_bytes = 16 << 20;
// Parsing takes longer than storing, so other threads parse the next pieces meanwhile.
constexpr std::size_t piece_bytes = 256 << 10;
constexpr std::size_t pieces_ahead = 3;

// LLVM's parser leaves YAML's double quotes, and its doubled single ones, in a value.
void assign_unquoted(std::string& target, llvm::StringRef value) {
  if (value.size() > 1 && value.front() == '"') value = value.drop_front().drop_back();
  target = value;
  if (value.contains("''")) target = replace_all(target, "''", "'");
}

std::optional<std::int64_t> integer(llvm::StringRef text) {
  std::int64_t value = 0;
  return text.getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

const char* reason_for(llvm::StringRef remark_name, const InlineDecision& decision) {
  static constexpr std::pair<std::string_view, const char*> by_detail[] = {
      {"preinliner", "preinliner"},     {"benefit", "cost-benefit"},     {"always inline", "always-inline"},
      {"previously inlined", "replay"}, {"noinline", "noinline"},        {"optnone", "noinline"},
      {"recursive", "recursive"},       {"interposable", "interposable"}};
  if (remark_name == "NoDefinition") return "no-definition";
  if (remark_name == "NotInline") return "not-repeated";
  for (const auto& [part, reason] : by_detail) {
    if (contains(decision.detail, part)) return reason;
  }
  if (decision.threshold) return "cost";
  return decision.inlined ? "always-inline" : "not-possible";
}

// Remarks point into their text and their parser.
struct Piece {
  std::unique_ptr<std::string> yaml;
  std::unique_ptr<llvm::remarks::RemarkParser> parser;
  std::vector<std::unique_ptr<Remark>> remarks;
  bool is_whole = false;
};

// LLVM writes a hotness of 64 bits, but its parser refuses more than 32. Gives those that it
// replaced with the most that fits, in order.
std::deque<std::uint64_t> cap_hotness(std::string& yaml) {
  constexpr std::string_view key = "\nHotness:";
  std::deque<std::uint64_t> replaced;
  for (std::size_t at = yaml.find(key); at != std::string::npos; at = yaml.find(key, at)) {
    at += key.size();
    char* end = nullptr;
    const std::uint64_t hotness = std::strtoull(&yaml[at], &end, 10);
    if (hotness < UINT32_MAX) continue;
    replaced.push_back(hotness);
    const std::size_t width = end - &yaml[at];
    yaml.replace(at, width, fmt::format("{:>{}}", UINT32_MAX, width));
  }
  return replaced;
}

Piece parse(std::unique_ptr<std::string> yaml) {
  std::deque<std::uint64_t> capped = cap_hotness(*yaml);
  Piece piece{std::move(yaml)};
  piece.parser = llvm::cantFail(llvm::remarks::createRemarkParser(llvm::remarks::Format::YAML, *piece.yaml));
  while (true) {
    llvm::Expected<std::unique_ptr<Remark>> remark = piece.parser->next();
    if (!remark) {
      piece.is_whole = remark.errorIsA<llvm::remarks::EndOfFileError>();
      llvm::consumeError(remark.takeError());
      return piece;
    }
    if ((*remark)->Hotness == UINT32_MAX && !capped.empty()) {
      (*remark)->Hotness = capped.front();
      capped.pop_front();
    }
    piece.remarks.push_back(std::move(*remark));
  }
}

class Reader {
 public:
  Reader(bool has_early_inliner, const DecisionVisitor& visit)
      : has_early_inliner_(has_early_inliner), visit_(visit) {}

  // Gives what is wrong with the file, or nothing. It is parsed in pieces, so its size does not matter.
  std::optional<std::string> read(const fs::path& file, LtoPhase phase, const std::string& unit) {
    if (!fs::exists(file)) return "are missing";
    decision_.phase = phase;
    decision_.unit = unit;
    early_ = has_early_inliner_ && phase == LtoPhase::Prelink;
    locator_.next_module();
    std::string pending;
    bool damaged = false;
    std::deque<std::future<Piece>> ahead;
    const auto take_all_but = [&](std::size_t left) {
      for (; ahead.size() > left && !damaged; ahead.pop_front()) {
        const Piece piece = ahead.front().get();
        for (const auto& remark : piece.remarks) take(*remark);
        damaged = !piece.is_whole;
      }
    };
    const auto cut_piece = [&](std::launch when) {
      const std::size_t last = pending.rfind(end_of_remark);
      if (last == std::string::npos) return;
      ahead.push_back(
          std::async(when, parse, std::make_unique<std::string>(pending, 0, last + end_of_remark.size())));
      pending.erase(0, last + end_of_remark.size());
    };
    for_each_block(file, [&](std::string_view block) {
      throw_if_interrupted();
      if (damaged || pending.size() > max_remark_bytes) return;
      pending += block;
      if (pending.size() >= piece_bytes) cut_piece(std::launch::async);
      take_all_but(pieces_ahead);
    });
    cut_piece(std::launch::deferred);
    take_all_but(0);
    if (damaged || pending.size() > max_remark_bytes) return "are damaged";
    return pending.empty() ? std::nullopt : std::optional("are truncated");
  }

 private:
  void take(const Remark& remark) {
    // An attempt is followed by its outcome.
    if (remark.RemarkName == "InlineAttempt" || !remark.PassName.ends_with("inline")) return;
    InlineDecision& decision = decision_;
    read_arguments(remark);
    if (decision.callee.empty()) return;
    // Refusals do not say which run of the inliner made them, but counts exist only after the early one.
    if (remark.Hotness || remark.PassName.contains("cgscc")) early_ = false;
    decision.inliner = early_ || remark.PassName.contains("early") ? Inliner::Early : Inliner::Cgscc;
    if (remark.PassName.contains("sample")) decision.inliner = Inliner::Loader;
    decision.inlined = remark.RemarkType == llvm::remarks::Type::Passed;
    assign_unquoted(decision.caller, remark.FunctionName);
    const llvm::remarks::RemarkLocation where = remark.Loc.value_or(llvm::remarks::RemarkLocation());
    assign_unquoted(decision.file, where.SourceFilePath);
    decision.line = static_cast<int>(where.SourceLine);
    decision.site = {.column = static_cast<int>(where.SourceColumn)};
    decision.hotness = remark.Hotness;
    decision.reason = reason_for(remark.RemarkName, decision);
    locator_.locate(decision, caller_, callee_);
    visit_(decision);
  }

  void read_arguments(const Remark& remark) {
    InlineDecision& decision = decision_;
    decision.callee.clear();
    decision.detail.clear();
    decision.chain.clear();
    decision.cost = decision.threshold = std::nullopt;
    bool frame_follows = false;
    for (const llvm::remarks::Argument& argument : remark.Args) {
      const llvm::StringRef key = argument.Key;
      if (std::exchange(frame_follows, false) && argument.Val != ";") {
        assign_unquoted(decision.chain.emplace_back().function, argument.Val);
      } else if (key == "String") {
        frame_follows = argument.Val == " at callsite " || argument.Val == " @ ";
      } else if (key == "Callee" || key == "Caller") {
        Definition& definition = key == "Callee" ? callee_ : caller_;
        assign_unquoted(definition.file, argument.Loc ? argument.Loc->SourceFilePath : "");
        definition.line = argument.Loc ? static_cast<int>(argument.Loc->SourceLine) : 0;
        if (key == "Callee") assign_unquoted(decision.callee, argument.Val);
      } else if (key == "Reason") {
        assign_unquoted(decision.detail, argument.Val);
      } else if (key == "Cost" || key == "Threshold") {
        (key == "Cost" ? decision.cost : decision.threshold) = integer(argument.Val);
      } else if (!decision.chain.empty()) {
        // LLVM prints a line before the function's first as a huge unsigned number.
        Frame& frame = decision.chain.back();
        const auto number = static_cast<int>(integer(argument.Val).value_or(0));
        if (key == "Line") frame.line = number;
        if (key == "Column") frame.column = number;
        if (key == "Disc") frame.discriminator = number;
      }
    }
  }

  bool has_early_inliner_;
  const DecisionVisitor& visit_;
  bool early_ = false;
  InlineDecision decision_;
  Definition caller_;
  Definition callee_;
  SiteLocator locator_;
};

}  // namespace

Strings read_remarks(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands,
                     bool has_early_inliner, const DecisionVisitor& visit) {
  // A link writes BASE.thin.N.yaml for each module.
  std::map<std::string, std::map<long, fs::path>> modules;
  for (const fs::directory_entry& entry : fs::directory_iterator(tree.remarks())) {
    const std::string name = entry.path().filename();
    if (const std::size_t thin = name.find(".thin."); thin != std::string::npos) {
      modules[tree.remarks() / name.substr(0, thin)][std::strtol(name.c_str() + thin + 6, nullptr, 10)] =
          entry.path();
    }
  }
  Reader reader(has_early_inliner, visit);
  Strings holes;
  for (const LtoPhase phase : {LtoPhase::Prelink, LtoPhase::Postlink}) {
    for (const shim::CommandRecord& command : commands) {
      if (command.remarks.empty() ||
          (command.kind == shim::CommandKind::Compile) != (phase == LtoPhase::Prelink))
        continue;
      const std::string unit = unit_of(tree, command);
      std::map<long, fs::path>& files = modules[command.remarks];
      // A link of native objects has no postlink.
      if (command.kind != shim::CommandKind::Link || fs::exists(command.remarks)) files[0] = command.remarks;
      for (const auto& [number, file] : files) {
        if (const auto fault = reader.read(file, phase, unit))
          holes.push_back(fmt::format("the {} remarks of {} {}", name_of(phase), unit, *fault));
      }
      if (phase == LtoPhase::Postlink && contains(join(command.argv, " "), "thinlto-distributor=")) {
        holes.push_back(fmt::format("distributed ThinLTO gives no postlink remarks for {}", unit));
      }
    }
  }
  return holes;
}

}  // namespace pgoloop::inlining
