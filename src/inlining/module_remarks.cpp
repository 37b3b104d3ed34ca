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
#include "module_remarks.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Remarks/Remark.h>
#include <llvm/Remarks/RemarkParser.h>

#include <deque>

#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::inlining {
namespace {

constexpr std::string_view end_of_remark = "\n...\n";
constexpr std::size_t max_remark_bytes = 16 << 20;
constexpr std::size_t piece_bytes = 256 << 10;

std::optional<std::int64_t> integer(llvm::StringRef text) {
  std::int64_t value = 0;
  return text.getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

const char* reason_for(llvm::StringRef remark_name, const Remark& remark, std::string_view detail) {
  static constexpr std::pair<std::string_view, const char*> by_detail[] = {
      {"preinliner", "preinliner"},     {"benefit", "cost-benefit"},     {"always inline", "always-inline"},
      {"previously inlined", "replay"}, {"noinline", "noinline"},        {"optnone", "noinline"},
      {"recursive", "recursive"},       {"interposable", "interposable"}};
  if (remark_name == "NoDefinition") return "no-definition";
  if (remark_name == "NotInline") return "not-repeated";
  for (const auto& [part, reason] : by_detail) {
    if (contains(detail, part)) return reason;
  }
  if (remark.threshold) return "cost";
  return remark.inlined ? "always-inline" : "not-possible";
}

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

bool is_of_known_kind(llvm::StringRef remark) {
  static const Strings kinds = {"--- !Passed", "--- !Missed", "--- !Analysis"};
  return std::ranges::count(kinds, remark.split('\n').first) > 0;
}

std::string without_new_keys(std::string_view remark) {
  static const Strings keys = {"Pass", "Name", "DebugLoc", "Function", "Hotness", "Args"};
  std::string known;
  bool keeps_key = true;
  for (const std::string& line : split(remark, '\n')) {
    if (!line.starts_with(' ')) {
      const llvm::StringRef word = llvm::StringRef(line).take_while(llvm::isAlpha);
      const bool is_key = !word.empty() && line[word.size()] == ':';
      keeps_key = !is_key || std::ranges::count(keys, word) > 0;
    }
    if (keeps_key) known += line + '\n';
  }
  return known;
}

// LLVM's parser refuses a key or a kind of remark that a newer LLVM has added, and no tool writes an older
// form. A remark about a call stays whatever its kind, so that a lost decision is reported.
std::string without_novelties(llvm::StringRef yaml) {
  std::string known;
  for (const llvm::StringRef remark : llvm::split(yaml, end_of_remark)) {
    const bool is_new_kind = remark.starts_with("--- !") && !is_of_known_kind(remark);
    if (remark.empty() || (is_new_kind && !remark.contains("- Callee:"))) continue;
    known += without_new_keys(remark) + "...\n";
  }
  return known;
}

class Parser {
 public:
  explicit Parser(ModuleRemarks& module) : module_(module) { ids_[""] = 0; }

  // Takes whole remarks. False if they are damaged.
  bool add(const std::string& yaml) {
    const std::size_t taken = module_.remarks.size();
    if (parse(yaml)) return true;
    module_.remarks.resize(taken);
    const std::string known = without_novelties(yaml);
    return known.empty() || parse(known);
  }

 private:
  bool parse(std::string yaml) {
    std::deque<std::uint64_t> capped = cap_hotness(yaml);
    const auto parser = llvm::cantFail(llvm::remarks::createRemarkParser(llvm::remarks::Format::YAML, yaml));
    // LLVM's parser takes broken YAML for the end, of a remark and of the file.
    for (std::size_t left = llvm::StringRef(yaml).count(end_of_remark);; --left) {
      llvm::Expected<std::unique_ptr<llvm::remarks::Remark>> remark = parser->next();
      if (!remark) {
        const bool is_whole = remark.errorIsA<llvm::remarks::EndOfFileError>();
        llvm::consumeError(remark.takeError());
        return is_whole && left == 0;
      }
      if ((*remark)->Args.empty()) return false;
      if ((*remark)->Hotness == UINT32_MAX && !capped.empty()) {
        (*remark)->Hotness = capped.front();
        capped.pop_front();
      }
      take(**remark);
    }
  }

  // LLVM's parser leaves YAML's double quotes, and its doubled single ones, in a value.
  TextId id_of(llvm::StringRef value) {
    const auto [entry, is_new] = ids_.try_emplace(value, module_.texts.size());
    if (!is_new) return entry->second;
    if (value.size() > 1 && value.front() == '"') value = value.drop_front().drop_back();
    module_.texts.push_back(replace_all(value.str(), "''", "'"));
    return entry->second;
  }

  SourcePlace place_of(const std::optional<llvm::remarks::RemarkLocation>& location) {
    if (!location) return {};
    return {id_of(location->SourceFilePath), static_cast<int>(location->SourceLine),
            static_cast<int>(location->SourceColumn)};
  }

  void take(const llvm::remarks::Remark& parsed) {
    // An attempt is followed by its outcome.
    if (parsed.RemarkName == "InlineAttempt" || !parsed.PassName.ends_with("inline")) return;
    Remark remark{.inlined = parsed.RemarkType == llvm::remarks::Type::Passed,
                  .caller = id_of(parsed.FunctionName),
                  .call = place_of(parsed.Loc),
                  .first_frame = static_cast<std::uint32_t>(module_.frames.size()),
                  .hotness = parsed.Hotness};
    read_arguments(parsed, remark);
    if (remark.callee == 0) return;
    if (parsed.PassName.contains("cgscc")) remark.inliner = Inliner::Cgscc;
    if (parsed.PassName.contains("early")) remark.inliner = Inliner::Early;
    if (parsed.PassName.contains("sample")) remark.inliner = Inliner::Loader;
    remark.reason = id_of(reason_for(parsed.RemarkName, remark, module_.texts[remark.detail]));
    module_.remarks.push_back(remark);
  }

  void read_arguments(const llvm::remarks::Remark& parsed, Remark& remark) {
    bool frame_follows = false;
    for (const llvm::remarks::Argument& argument : parsed.Args) {
      const llvm::StringRef key = argument.Key;
      if (std::exchange(frame_follows, false) && argument.Val != ";") {
        module_.frames.push_back({id_of(argument.Val)});
        ++remark.frame_count;
      } else if (key == "String") {
        frame_follows = argument.Val == " at callsite " || argument.Val == " @ ";
      } else if (key == "Callee") {
        remark.callee = id_of(argument.Val);
        remark.callee_start = place_of(argument.Loc);
      } else if (key == "Caller") {
        remark.caller_start = place_of(argument.Loc);
      } else if (key == "Reason") {
        remark.detail = id_of(argument.Val);
      } else if (key == "Cost") {
        remark.cost = integer(argument.Val);
      } else if (key == "Threshold") {
        remark.threshold = integer(argument.Val);
      } else if (remark.frame_count > 0) {
        // LLVM prints a line before the function's first as a huge unsigned number.
        const auto number = static_cast<int>(integer(argument.Val).value_or(0));
        RemarkFrame& frame = module_.frames.back();
        if (key == "Line") frame.line = number;
        if (key == "Column") frame.column = number;
        if (key == "Disc") frame.discriminator = number;
      }
    }
  }

  ModuleRemarks& module_;
  llvm::StringMap<TextId> ids_;
};

}  // namespace

ModuleRemarks parse_remarks(const fs::path& file) {
  if (!fs::exists(file)) return {.fault = "are missing"};
  ModuleRemarks module;
  Parser parser(module);
  std::string pending;
  bool damaged = false;
  const auto parse_pending = [&] {
    const std::size_t last = pending.rfind(end_of_remark);
    if (last == std::string::npos) return;
    damaged = !parser.add(pending.substr(0, last + end_of_remark.size()));
    pending.erase(0, last + end_of_remark.size());
  };
  for_each_block(file, [&](std::string_view block) {
    throw_if_interrupted();
    if (damaged) return;
    pending += block;
    if (pending.size() >= piece_bytes) parse_pending();
    if (pending.size() > max_remark_bytes) damaged = true;
  });
  if (!damaged) parse_pending();
  if (!pending.empty()) module.fault = "are truncated";
  if (damaged) module.fault = "are damaged";
  return module;
}

}  // namespace pgoloop::inlining
